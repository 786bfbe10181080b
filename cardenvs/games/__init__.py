"""The games: one folder each, with the same file roles."""

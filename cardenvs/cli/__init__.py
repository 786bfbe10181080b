"""The `cardenvs` command, and play in the terminal."""

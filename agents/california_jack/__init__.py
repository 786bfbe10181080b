"""Agents for California Jack."""

RULES = ("heuristic",)
STRONG = ("search", "champion")

"""Agents for California Jack."""

RULES = ("heuristic",)

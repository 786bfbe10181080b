"""Agents for ThreeFour War."""

RULES = ("folder", "caller", "heuristic")

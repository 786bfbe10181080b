"""Agents for ThreeFour War."""

RULES = ("folder", "caller", "heuristic")
STRONG = ("search", "champion")

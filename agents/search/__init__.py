"""Agents that search."""

from cardenvs.agents.search.monte_carlo import SearchAgent

__all__ = ["SearchAgent"]

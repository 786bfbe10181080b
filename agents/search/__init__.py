"""Agents that search, and the parts from which to make another."""

from cardenvs.agents.search.beliefs import belief_of
from cardenvs.agents.search.monte_carlo import SearchAgent

__all__ = ["SearchAgent", "belief_of"]

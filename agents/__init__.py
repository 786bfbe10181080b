"""Scripted, search and neural agents. Each plays from its observation and mask alone."""

from cardenvs.agents.base import Agent
from cardenvs.agents.catalogue import baselines, names, yardstick
from cardenvs.agents.kit import Guidance, Kit
from cardenvs.agents.loading import AgentLike, listed, load, name_of, player_for, seat_at

__all__ = [
    "Agent",
    "AgentLike",
    "Guidance",
    "Kit",
    "baselines",
    "listed",
    "load",
    "name_of",
    "names",
    "player_for",
    "seat_at",
    "yardstick",
]

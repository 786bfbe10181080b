"""California Jack's kit."""

from pathlib import Path

from cardenvs.agents.california_jack import (
    baseline,
    belief,
    critic,
    features,
    flat,
    heuristic,
    places,
    play_statistics,
    rollouts,
    value_function,
)
from cardenvs.agents.kit import Kit

KIT = Kit(
    rules={"heuristic": heuristic},
    features=features,
    flat=flat,
    places=places,
    belief=belief,
    baseline=baseline,
    value_function=value_function,
    search=rollouts,
    statistics=play_statistics,
    critic=critic,
    champion=Path(__file__).with_name("champion.json"),
)

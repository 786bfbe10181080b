"""Seven Up's kit."""

from cardenvs.agents.kit import Kit
from cardenvs.agents.seven_up import (
    baseline,
    features,
    flat,
    heuristic,
    places,
    play_statistics,
    rollouts,
    unseen,
)

KIT = Kit(
    rules={"heuristic": heuristic},
    features=features,
    flat=flat,
    places=places,
    baseline=baseline,
    unseen=unseen,
    search=rollouts,
    statistics=play_statistics,
)

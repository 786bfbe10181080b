"""ThreeFour War's kit."""

from pathlib import Path

from cardenvs.agents.kit import Kit
from cardenvs.agents.threefour_war import (
    baseline,
    caller,
    features,
    flat,
    folder,
    heuristic,
    play_statistics,
    rollouts,
    unseen,
)

KIT = Kit(
    rules={"folder": folder, "caller": caller, "heuristic": heuristic},
    features=features,
    flat=flat,
    baseline=baseline,
    unseen=unseen,
    search=rollouts,
    statistics=play_statistics,
    champion=Path(__file__).with_name("champion.json"),
)

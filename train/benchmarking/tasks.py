"""The benchmark's tasks, and the terms on which every algorithm meets them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cardenvs.configs.training import Config
from cardenvs.core.errors import one_of
from cardenvs.train.studies.plan import Plan

OPPONENT = "heuristic"
SEEDS = [1, 2, 3, 4, 5]
LAYERS = [64, 64]
PLAIN = {
    "layers": LAYERS,
    "history": 0,
    "variants": [],
    "opponent": None,
    "partner": None,
    "start_from": None,
    "baseline": False,
    "control_variate": False,
    "optimizer": "adam",
    "averaging": 0.0,
    "temperature": 1.0,
}
"""Self-play from scratch with one small network, none of our aids, and no sharpening."""
_ON_RAW: dict[str, Any] = {"network": None, "network_args": {}}
# Named so, our network is the same stack of layers, and reads the flat features as a user's does.
_ON_FEATURES = {
    "network": "cardenvs.agents.neural.networks:CardNetwork",
    "network_args": {"layers": LAYERS},
}


@dataclass(frozen=True)
class Task:
    """A game with its options, a budget, and a measure.

    Attributes:
        name: The task's.
        version: It rises when anything here changes, and results of different versions never mix.
        game: The game.
        options: Those of its options that differ from the defaults.
        encoding: What the learner is shown.
        steps: The decisions that each run trains on.
        measure: The study's measure that is the result.
        games: Those played against `heuristic` at each check.
        best: The agent whose normalised score is 1, as `random`'s is 0.
    """

    name: str
    version: int
    game: str
    options: dict[str, Any]
    encoding: str
    steps: int
    measure: str = "exploitability"
    games: int = 100
    best: str = "equilibrium"

    @property
    def versioned_name(self) -> str:
        """The name as it is cited, such as `leduc-v1`."""
        return f"{self.name}-v{self.version}"

    @property
    def is_exact(self) -> bool:
        return self.measure == "exploitability"

    def terms(self) -> dict[str, Any]:
        """The config keys that it fixes."""
        own = {"game": self.game, "options": self.options, "encoding": self.encoding}
        return own | PLAIN | (_ON_RAW if self.encoding == "raw" else _ON_FEATURES)

    def study(self, base: Mapping[str, Any], arms: Mapping[str, Any]) -> dict[str, Any]:
        """The keys of a study that trains these arms, and measures them as the task does."""
        measuring = {"checks": 4, "against": [OPPONENT], "games": self.games, "deals": "final"}
        return {"base": dict(base), "arms": arms, "seeds": SEEDS, "steps": self.steps, **measuring}

    def differences(self, plan: Plan, config: Config) -> list[str]:
        """The keys in which a study, and the config of one of its runs, depart from the task."""
        fixed = Plan.check(self.study(self.terms(), plan.arms), "study key")
        keys = ("steps", "seeds", "games", "deals")
        changed = [key for key in keys if getattr(plan, key) != getattr(fixed, key)]
        changed += ["options"] * (config.spec().options != fixed.shared().spec().options)
        terms = {key: value for key, value in self.terms().items() if key != "options"}
        return changed + [key for key, value in terms.items() if getattr(config, key) != value]


_BIG = {"ranks": "23456789TJQK", "max_raises": 6}
_MINI = {"ranks": "2TJA", "suits": 2, "hand_size": 2, "episode": "hand"}
_HAND = {"episode": "hand"}
_BY_REWARD = f"reward v {OPPONENT}", 4000, "champion_v0"
_BY_WINS = f"win rate v {OPPONENT}", 2000, "champion_v0"

TASKS = {
    task.name: task
    for task in (
        Task("leduc", 1, "leduc", {}, "raw", 50_000_000),
        Task("big_leduc", 0, "leduc", _BIG, "raw", 2_000_000),
        Task("mini", 0, "california_jack", _MINI, "raw", 1_000_000),
        Task("california_jack", 1, "california_jack", _HAND, "features", 8_000_000, *_BY_REWARD),
        Task("threefour_war", 1, "threefour_war", {}, "features", 4_000_000, *_BY_WINS),
        Task("seven_up", 1, "seven_up", _HAND, "features", 4_000_000, *_BY_REWARD),
    )
}


def task_named(name: str) -> Task:
    known = TASKS | {task.versioned_name: task for task in TASKS.values()}
    return known[one_of("task", name, known)]

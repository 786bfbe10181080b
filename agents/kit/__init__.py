"""A game's kit: the optional parts that give it agents and help its training.

Our own games' kits are in the folders here. An outside game's is `KIT` in its `agents` package.
"""

import importlib
import importlib.util
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any

from cardenvs.agents.kit.features import Features
from cardenvs.agents.kit.parts import Hidden, Rule, Statistics, Value
from cardenvs.core.errors import InputError
from cardenvs.core.members import check_members, with_defaults
from cardenvs.registry import GAMES, registered

_PROTOCOLS = {"features": Features, "value": Value, "hidden": Hidden, "statistics": Statistics}
_NEEDS = (  # In each row, an optional member is of no use without the next.
    ("ACTION", "action_features", "ACTION"),
    ("most_cards", "sort_key", "most_cards"),
    ("DETAILED_STATE", "detailed_state", "DETAILED_STATE"),
    ("DETAILED_ACTION", "detailed_action", "DETAILED_ACTION"),
    ("BELIEF", "BELIEF_STATE", "belief_state", "BELIEF"),
    ("BELIEF_ACTION", "belief_action", "BELIEF_ACTION"),
    ("close_value", "covered"),
    ("distance", "exact_value", "distance"),
    ("swap", "redeal"),
    ("rewind", "next_action", "rewind"),
    ("LEARNT_BELIEF", "describe", "SIZE"),
)
_OTHER_AGENTS = re.compile(r"random|search|(champion|guided)(_v\d+)?")


@dataclass(frozen=True, kw_only=True)
class Guidance:
    """How the searchers spend their time in one game. All but the first three are for `guided`."""

    search_budget: int = 1000
    """The default for the most rollouts that a move of `search` may take."""
    search_tries: int = 2
    """Even draws for each world that the learnt belief gives to `search`."""
    analysis_worlds: int = 1024
    """In how many worlds an analysis values a move that it may mark."""
    budget: int = 512
    """The default for the most evaluations that a move may take."""
    round_size: int = 32
    tries: int = 16
    """Even draws for each world that the learnt belief gives."""
    depth: int = 1000
    """The most moves in a rollout by the policy, which never goes far into the next hand."""
    ends_with_hand: bool = False
    """Whether the value baseline judges a finished hand, and not the policy the next one's deal."""
    anchor: float = 0.008
    """What a unit of logit is worth, on the value baseline's scale."""
    caution: float = 0.08
    gap: float = 6.0
    """Short of the ending, actions whose logits are further than this behind are not tried."""
    control_variate: bool = True
    """Whether to take the luck of the cards that turn up off each rollout by the policy."""
    playout_share: float = 0.55
    """The weight of rollouts by the rule, if the kit has a close value to end them in."""
    policy_every: int = 8
    """With those, the policy plays on in only one of so many worlds."""
    reach: int = 0
    """So many moves from an ending that can be solved, the policy plays every rollout to there."""
    ending_share: float = 1.0
    """The part of the budget for those moves."""


@dataclass(frozen=True, kw_only=True)
class Kit:
    """Each part is a module, and is checked against the protocol that declares its members."""

    rules: Mapping[str, Rule] = field(default_factory=dict)
    """Scripted agents by name, weakest first. The last plays on in rollouts, or else `random`."""
    features: Features | ModuleType | None = None
    """Without them, networks see the raw observation."""
    value: Value | ModuleType | None = None
    """Without it, rollouts go on to the end of the episode, and training has no value baseline."""
    hidden: Hidden | ModuleType | None = None
    """Without it, every search draws the hidden cards evenly, by the game's `imagine`."""
    statistics: Statistics | None = None
    """The play statistics that tournaments show."""
    guidance: Guidance = Guidance()
    champion: Path | None = None
    """The policy file of the `champion` agent."""
    former_champions: tuple[Path, ...] = ()
    """Those that it has replaced, oldest first: `champion_v0` and so on."""

    def __post_init__(self) -> None:
        if not isinstance(self.rules, Mapping):
            raise InputError(f"a kit's rules must map names to modules, not be {self.rules!r}")
        for name, rule in self.rules.items():
            if not isinstance(name, str) or _OTHER_AGENTS.fullmatch(name):
                raise InputError(f"a kit's rule cannot be named {name!r}")
            check_members(rule, Rule, f"a kit's rule {name}")
        for role, protocol in _PROTOCOLS.items():
            if (part := getattr(self, role)) is not None:
                object.__setattr__(self, role, _checked(role, part, protocol))
        if not isinstance(self.guidance, Guidance):
            raise InputError(f"a kit's guidance must be a Guidance, not {self.guidance!r}")
        formers = self.former_champions
        if not isinstance(formers, tuple) or None in formers or (formers and not self.champion):
            raise InputError("a kit's former_champions must be a tuple of Paths, beside a champion")
        for role, kind, path in (
            ("champion", "policy", self.champion),
            ("LEARNT_BELIEF", "weights", self.hidden and self.hidden.LEARNT_BELIEF),
            *(("former champion", "policy", path) for path in formers),
        ):
            if path is not None and not (isinstance(path, Path) and path.is_file()):
                raise InputError(f"a kit's {role} must be a {kind} file's Path, not {path!r}")


def kit(game: str) -> Kit:
    """The game's kit, which is empty if it has no `agents` package."""
    home = GAMES[registered(game)]
    ours = home.startswith("cardenvs.games.")
    return _kit_in(home.replace(".games.", ".agents.") if ours else f"{home}.agents")


@cache
def _kit_in(package: str) -> Kit:
    parent = importlib.import_module(package.rpartition(".")[0])
    if not hasattr(parent, "__path__") or not importlib.util.find_spec(package):
        return Kit()
    declared = getattr(importlib.import_module(package), "KIT", None)
    if not isinstance(declared, Kit):
        raise InputError(
            f"{package} must declare its parts, which are not found by file name: in its"
            ' __init__.py, set KIT = cardenvs.agents.Kit(rules={"name": module}, features=...)'
        )
    return declared


def _checked(role: str, part: Any, protocol: type) -> Any:
    """The part, with a default for each attribute that it leaves out."""
    check_members(part, protocol, f"a kit's {role}")
    whole = with_defaults(part, protocol)
    for name, needed in (pair for row in _NEEDS for pair in pairwise(row)):
        if hasattr(protocol, name) and vars(whole).get(name) and not vars(whole).get(needed):
            raise InputError(f"{part.__name__}, as a kit's {role}, has {name}, so needs {needed}")
    for name in ("CONSTANTS", "BELIEF_CONSTANTS"):
        if hasattr(protocol, name) and not _is_named_numbers(getattr(whole, name)):
            raise InputError(f"{part.__name__}.{name} must be a NamedTuple of floats, or ()")
    return whole


def _is_named_numbers(constants: Any) -> bool:
    def is_numbers(entry: object) -> bool:
        return all(map(is_numbers, entry)) if isinstance(entry, tuple) else type(entry) is float

    return is_numbers(constants) and (not constants or hasattr(constants, "_fields"))

"""From whatever stands for an agent (a name, a path, a factory or a model) to the agent itself."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from cardenvs.agents.base import Agent, AgentLike, Player, name_of
from cardenvs.agents.catalogue import champions, every_name
from cardenvs.agents.chat import ChatAgent
from cardenvs.agents.kit import kit
from cardenvs.agents.learner_runs import load_learner
from cardenvs.agents.neural.policy_files import (
    LearnerDescription,
    description_path,
    read_description,
)
from cardenvs.agents.references import (
    BuiltInAgent,
    Chat,
    Factory,
    Guided,
    Reference,
    Saved,
    SB3Zip,
    is_name,
    parse,
)
from cardenvs.agents.scripted import ScriptedAgent
from cardenvs.agents.search.guided import guided_by
from cardenvs.agents.search.rule_search import RuleSearch
from cardenvs.agents.seating import as_agent, as_player
from cardenvs.agents.text_player import refuse_text
from cardenvs.agents.trained_for import with_training
from cardenvs.agents.uniform import RandomAgent
from cardenvs.core.errors import InputError, needs_extra, unknown
from cardenvs.core.importing import import_object
from cardenvs.core.stream import check_seed
from cardenvs.specs import Spec

_OTHER_KINDS = (
    "a run folder",
    "a policy file",
    "module:factory",
    "sb3:model.zip",
    "guided:POLICY",
    "chat:MODEL",
)


def load(
    name: str | PathLike[str],
    game: str,
    seed: int | None = None,
    *,
    budget: int | None = None,
    **options: Any,
) -> Any:
    """Load an agent.

    Args:
        name: A built-in agent's name, a run folder, a policy file, `module:factory`,
            `sb3:model.zip`, `guided:` and any of those, or `chat:MODEL`.
        game: The game that it is to play.
        seed: For its random choices. By default they differ every time.
        budget: For `search` and `guided`, the most rollouts in a move. Names such as `search:5000`
            and `guided:500` give it too.
        **options: The game's options.
    """
    if not is_name(name):
        raise InputError(f"an agent's name must be a string or a path, not {name!r}")
    spec = Spec(game, options)
    check_seed(seed)
    given = _load(reference := parse(name, game), spec, seed, options, budget)
    return as_agent(given, reference.name, spec, seed, options, loaded=True)


def _load(
    reference: Reference,
    spec: Spec,
    seed: int | None,
    options: dict[str, Any],
    budget: int | None = None,
) -> Any:
    """An agent or a factory, which has yet to be seated."""
    name = reference.name
    if isinstance(reference, BuiltInAgent | Guided) and reference.budget is not None:
        if budget is not None:
            raise InputError(f"{name} names its budget, so it cannot also take budget={budget}")
        budget = reference.budget
    match reference:
        case BuiltInAgent(kind="search"):
            return RuleSearch(name, spec, seed, budget)
        case Guided(guide=guide):
            given = _load(guide, spec, own := int(check_seed(seed)) % 2**31, options)
            policy = as_player(given, guide.name, spec, own, options, loaded=True)
            searcher = guided_by(refuse_text(policy, "as a guide"), name, spec, seed, budget)
            return with_training(searcher, getattr(policy.agent, "trained_for", None))
        case _ if budget is not None:
            raise InputError(f"only search and guided take a budget, and {name} does not")
        case BuiltInAgent(kind="random"):
            return RandomAgent(name, spec, seed)
        case BuiltInAgent(kind="equilibrium"):
            from cardenvs.agents.equilibrium import EquilibriumAgent  # SciPy is slow to import.

            return EquilibriumAgent(name, spec, seed)
        case BuiltInAgent(kind="champion", version=version):
            path = champions(spec.name)[-1 if version is None else version]
            return _load_saved(name, path, spec, seed)
        case BuiltInAgent(kind=rule):
            return ScriptedAgent(name, spec, seed, kit(spec.name).rules[rule].__name__)
        case Factory():
            return import_object(name)
        case Chat():
            return ChatAgent(reference)
        case SB3Zip():
            with needs_extra("train"):
                from cardenvs.agents.neural.sb3 import load_zip

            return load_zip(reference, spec, seed)
        case Saved() if name.endswith(".zip"):
            raise InputError(
                f"loading an SB3 zip runs code from it; if you trust it, say sb3:{name}"
            )
        case Saved(path=path) if reference.exists():
            return _load_saved(name, path, spec, seed)
        case Saved(path=path) if len(path.parts) > 1:
            raise InputError(f"there is no run folder or policy file at {path.absolute()}")
    raise unknown(f"{spec.name} agent", name, every_name(spec.name) + _OTHER_KINDS)


def _load_saved(name: str, path: Path, spec: Spec, seed: int | None) -> Agent:
    description = read_description(path := description_path(path))
    description.require_versions(path, spec)
    with needs_extra("train"):
        if isinstance(description, LearnerDescription) and not description.is_psro:
            agent = load_learner(path, description, seed)
        else:
            from cardenvs.agents.neural.policies import load_policy

            agent = policy = load_policy(name, path, description, spec)
            policy.name = name  # A mixture is made without one.
    (training := description.training()).check(name, spec)
    return with_training(agent, training)


@dataclass(frozen=True, eq=False)
class Loaded:
    """A name whose files have been read, and so stands for one version whatever becomes of them."""

    name: str
    agent: Any


def read_once(agent: AgentLike, game: str, **options: Any) -> AgentLike:
    """What to keep in place of an agent that is to be seated more than once with these options."""
    if not (is_name(agent) and parse(agent, game).files()):
        return agent
    return Loaded(str(agent), load(agent, game, 0, **options))  # type: ignore[return-value]


def player_for(agent: AgentLike, game: str, seed: int, **options: Any) -> Player:
    """The agent, ready to play at many tables at once."""
    spec, given = Spec(game, options), agent.agent if isinstance(agent, Loaded) else agent
    if is_name(agent):
        given = _load(parse(agent, game), spec, seed, options)
    return as_player(given, name_of(agent), spec, seed, options, loaded=given is not agent)


def champion_fits(spec: Spec) -> bool:
    """Whether the game has a champion that can run here, and was trained for these options."""
    if not (champions(spec.name) and find_spec("torch")):
        return False
    return not read_description(champions(spec.name)[-1]).training().lacks(spec)


def is_same(agent: AgentLike, other: AgentLike) -> bool:
    return agent is other or (is_name(agent) and agent == other)


def listed(name: str, given: Iterable[AgentLike] | AgentLike) -> list[AgentLike]:
    """One agent or several, as a list that is not empty."""
    try:
        players: list[Any] = [given] if isinstance(given, str) else list(given)  # type: ignore[arg-type]
    except TypeError:
        players = [given]
    if players:
        return players
    raise InputError(f"{name} must name at least one agent")


def distinct_names(given: Iterable[AgentLike]) -> list[str]:
    """What reports call them, with a number after each name that several share."""
    names = list(map(name_of, given))
    return [
        f"{name} ({names[: i + 1].count(name)})" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]

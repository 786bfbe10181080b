"""A training run's settings, from a TOML file and changes to it."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cardenvs import configs
from cardenvs.core.errors import InputError, unknown
from cardenvs.core.files import as_path, read_text
from cardenvs.core.settings import Settings
from cardenvs.registry import GAMES
from cardenvs.seeds import TRAINING_SEEDS
from cardenvs.specs import Spec

MAX_STEPS = 10**13
MAX_ROLLOUT = 1 << 22
LOWEST_TEMPERATURE = 0.0001
ALGORITHMS = {
    "ppo": "cardenvs.train.algorithms.ppo:SelfPlayPPO",
    "mmd": "cardenvs.train.algorithms.mmd:MagneticMirrorDescent",
    "dqn": "cardenvs.train.algorithms.dqn:MaskedDQN",
    "foresight": "cardenvs.train.algorithms.foresight:Foresight",
}
Width = Annotated[int, Field(ge=1, le=8192)]


class Config(Settings):
    game: str = Field(description="The game")
    options: dict[str, Any] = Field({}, description="Its options")
    variants: list[dict[str, Any]] = Field(
        [], description="Changes to `options`. The games are shared out equally among them"
    )
    algorithm: str = Field("ppo", description="`ppo`, `mmd`, `dqn`, `foresight`, or `module:Class`")
    opponent: str | None = Field(
        None, description="If given, this agent takes the other seats, in place of self-play"
    )
    seed: int = Field(0, ge=0, le=TRAINING_SEEDS - 1, description="For deals, weights and moves")
    steps: int = Field(
        5_000_000, ge=1, le=MAX_STEPS, description="Decisions to train on, rounded up to a rollout"
    )
    minutes: float | None = Field(
        None, gt=0, le=10**7, description="If given, the length in place of `steps`"
    )
    clock: Literal["wall", "cpu"] = Field(
        "wall", description="What `minutes` counts. `cpu` leaves out checks and saving"
    )
    start_from: str | None = Field(
        None, description="`champion`, a run folder or a policy file. It sets the network's shape"
    )

    layers: list[Width] = Field([128, 128], min_length=1, max_length=16, description="Their widths")
    move_width: Width = Field(32, description="The width of the layer that reads each move, if any")
    reads_play: bool = Field(
        False, description="California Jack: also infer hidden cards from the opponent's choices"
    )
    temperature: float = Field(
        0.25,
        ge=LOWEST_TEMPERATURE,
        le=10,
        description="Below 1, the saved policy favours its best moves more",
    )

    games: int = Field(1024, ge=1, le=65_536, description="Games played at once")
    rollout: int = Field(
        32,
        ge=2,
        le=4096,
        description="Moves in each game between updates. `foresight` updates after every trick",
    )
    batch_size: int = Field(2048, ge=2, le=MAX_ROLLOUT, description="Decisions in a gradient step")
    epochs: int = Field(1, ge=1, le=100, description="Passes over each rollout")
    learning_rate: float = Field(0.008, ge=0, le=1, description="At the start")
    weight_decay: float = Field(0.05, ge=0, le=10, description="Per unit of learning rate")
    entropy: float = Field(
        0.1,
        ge=0,
        le=10,
        description="The entropy bonus, or for `mmd` the magnet's pull, at the start",
    )
    decay_steps: int = Field(
        2_000_000,
        ge=1,
        le=MAX_STEPS,
        description="The learning rate and bonus shrink as `1 / sqrt(1 + step / decay_steps)`",
    )
    averaging: float = Field(
        0.15, ge=0, le=1, description="The saved policy averages about this last part of the run"
    )
    gae_lambda: float = Field(0.8, ge=0, le=1, description="Per decision of the same seat")
    clip_range: float = Field(
        0.2, ge=0.001, le=10, description="`ppo`: the clip on the probability ratio"
    )
    value_weight: float = Field(0.3, ge=0, le=1000, description="Of the value loss")
    proximity: float = Field(
        0.5, ge=0, le=1000, description="`mmd`: the cost of leaving the last policy"
    )
    magnet_rate: float = Field(
        0.01,
        ge=0,
        le=1,
        description="`mmd`: how far the magnet follows the policy after each rollout",
    )
    exploration: float = Field(0.2, ge=0, le=1, description="`dqn`: the chance of a random move")
    replay: int = Field(4, ge=1, le=4096, description="`dqn`: rollouts kept")
    critic_layers: list[Width] = Field(
        [128, 64], min_length=1, max_length=16, description="`foresight`: the critic's widths"
    )
    extras: dict[str, Any] = Field({}, description="Settings for an algorithm of your own")

    check_every: int = Field(
        1_000_000, ge=1, le=MAX_STEPS, description="Steps between strength checks and checkpoints"
    )
    check_games: int = Field(1000, ge=1, le=1_000_000, description="Games in a strength check")
    device: str = Field("auto", description="`cpu`, `cuda`, `cuda:N`, or `auto` for a GPU if any")
    bfloat16: bool = Field(
        False, description="Train in it: faster for wide layers, if the processor has it built in"
    )
    threads: int = Field(2, ge=1, le=256, description="For torch, up to the cores that there are")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.games * self.rollout > MAX_ROLLOUT:
            raise ValueError(f"games times rollout must be at most {MAX_ROLLOUT:,}")
        if self.algorithm not in ALGORITHMS and ":" not in self.algorithm:
            raise unknown("algorithm", self.algorithm, [*ALGORITHMS, "module:Class"])
        if self.algorithm == "dqn" and self.games * self.rollout * self.replay > MAX_ROLLOUT:
            raise ValueError(f"games times rollout times replay must be at most {MAX_ROLLOUT:,}")
        if len(self.variants) > self.games:
            raise ValueError("games must be at least the number of variants")
        for variant in [{}, *self.variants]:
            Spec(self.game, self.options | variant)
        return self

    def spec(self) -> Spec:
        return Spec(self.game, self.options)

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        """A game option may be given as `options.NAME`, in `options`, or by its name alone."""
        values = self.model_dump()
        options = Spec(self.game, {}).options
        for key, value in changes.items():
            if key in options or key.startswith("options."):
                values["options"][key.removeprefix("options.")] = value
            elif key == "options":
                if not isinstance(value, Mapping):
                    raise InputError(f"options must be a table of game options, not {value!r}")
                values["options"].update(value)
            elif key in values:
                values[key] = value
            else:
                raise unknown("config key", key, [*values, *options])
        if "steps" in changes:
            if "minutes" in changes:
                raise InputError("give a run's length in steps or in minutes, not both")
            values["minutes"] = None
        return Config.check(values, "config key")


def read_config(source: str | PathLike[str]) -> Config:
    """From a shipped config's name, a TOML file's path, or the name of a game that has neither."""
    if isinstance(source, str) and source in GAMES.keys() - configs.shipped().keys():
        return Config.check({"game": source}, "config key")
    return Config.check(read_toml("config", source, configs.shipped()), "config key")


def read_toml(kind: str, source: str | PathLike[str], shipped: dict[str, Path]) -> dict[str, Any]:
    path = shipped.get(str(source), as_path(kind, source))
    if not path.is_file():
        raise unknown(kind, str(source), [*shipped, "a TOML file"])
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None

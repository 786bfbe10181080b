"""A training run's settings, from a TOML file and changes to it."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from cardenvs import configs
from cardenvs.core.errors import InputError, unknown
from cardenvs.core.files import read_text
from cardenvs.core.settings import Settings
from cardenvs.seeds import TRAINING_SEEDS
from cardenvs.specs import Spec

MAX_ROLLOUT = 1 << 22
Width = Annotated[int, Field(ge=1, le=8192)]


class Config(Settings):
    game: str = Field(description="The game")
    options: dict[str, Any] = Field({}, description="Its options")
    variants: list[dict[str, Any]] = Field(
        [], description="Changes to `options`. The games are shared out equally among them"
    )
    seed: int = Field(0, ge=0, le=TRAINING_SEEDS - 1, description="For deals, weights and moves")
    steps: int = Field(
        5_000_000, ge=1, le=10**13, description="Decisions to train on, rounded up to a rollout"
    )
    minutes: float | None = Field(
        None, gt=0, description="If given, the length in place of `steps`"
    )
    start_from: str | None = Field(
        None, description="`champion`, a run folder or a policy file. It sets the network's size"
    )

    layers: list[Width] = Field([128, 128], min_length=1, max_length=16, description="Their widths")
    move_width: Width = Field(32, description="The width of the layer that reads each move, if any")
    temperature: float = Field(
        0.25, ge=0.01, le=10, description="Below 1, the saved policy favours its best moves more"
    )

    games: int = Field(1024, ge=1, le=65_536, description="Games played at once")
    rollout: int = Field(32, ge=2, le=4096, description="Moves in each game between updates")
    batch_size: int = Field(2048, ge=2, le=MAX_ROLLOUT, description="Decisions in a gradient step")
    epochs: int = Field(1, ge=1, le=100, description="Passes over each rollout")
    learning_rate: float = Field(0.008, ge=0, le=1, description="At the start")
    weight_decay: float = Field(0.05, ge=0, le=10, description="Per unit of learning rate")
    entropy: float = Field(0.1, ge=0, le=10, description="The entropy bonus, at the start")
    decay_steps: int = Field(
        2_000_000,
        ge=1,
        le=10**13,
        description="The learning rate and bonus shrink as `1 / sqrt(1 + step / decay_steps)`",
    )
    averaging: float = Field(
        0.15, ge=0, le=1, description="The saved policy averages about this last part of the run"
    )
    gae_lambda: float = Field(0.8, ge=0, le=1, description="Per decision of the same seat")
    clip_range: float = Field(0.2, ge=0.001, le=10, description="PPO's")
    value_weight: float = Field(0.3, ge=0, le=1000, description="Of the value loss")

    check_every: int = Field(
        1_000_000, ge=1, le=10**13, description="Steps between strength checks and checkpoints"
    )
    check_games: int = Field(1000, ge=1, le=1_000_000, description="Games in a strength check")
    device: str = Field("auto", description="`cpu`, `cuda`, `cuda:N`, or `auto` for a GPU if any")
    threads: int = Field(2, ge=1, le=256, description="For torch, up to the cores that there are")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.games * self.rollout > MAX_ROLLOUT:
            raise ValueError(f"games times rollout must be at most {MAX_ROLLOUT:,}")
        if len(self.variants) > self.games:
            raise ValueError("games must be at least the number of variants")
        for variant in [{}, *self.variants]:
            Spec(self.game, self.options | variant)
        return self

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
    """From the name of a shipped config, or the path of a TOML file."""
    shipped = configs.shipped()
    path = shipped.get(str(source), Path(source))
    if not path.is_file():
        raise unknown("config", str(source), [*shipped, "a TOML file"])
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return Config.check(values, "config key")

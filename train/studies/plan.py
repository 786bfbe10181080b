"""A study's settings, and the runs that follow from them."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from cardenvs import agents, configs
from cardenvs.core.errors import InputError
from cardenvs.core.settings import Settings
from cardenvs.seeds import TRAINING_SEEDS, evaluation_seed
from cardenvs.train.config import MAX_STEPS, Config, read_config, read_toml

Seed = Annotated[int, Field(ge=0, le=TRAINING_SEEDS - 1)]
_SET_BY_THE_STUDY = ("game", "seed", "steps", "minutes", "clock", "threads", "check_every")


class Plan(Settings):
    base: str = Field(description="The training config to start from: a shipped name or a file")
    common: dict[str, Any] = Field({}, description="Changes to it, for every arm")
    arms: dict[str, dict[str, Any]] = Field(
        min_length=1, max_length=256, description="Each arm's name, and its own changes"
    )
    seeds: list[Seed] = Field(
        [0, 1, 2], min_length=1, max_length=1000, description="Each arm is trained on each"
    )
    steps: int | None = Field(
        None, ge=1, le=MAX_STEPS, description="Each run's budget in decisions"
    )
    minutes: float | None = Field(None, gt=0, le=10**7, description="Or its budget in CPU-minutes")
    checks: int = Field(10, ge=1, le=10_000, description="Points on each learning curve")
    against: list[str] | None = Field(
        None, description="Opponents at each check. By default, each scripted baseline"
    )
    games: int = Field(2000, ge=1, le=1_000_000, description="Games against each, at each check")
    deals: str | int = Field("dev", description="For the checks: `dev`, `final` or a number")

    @field_validator("arms")
    @classmethod
    def _name_folders(cls, arms: dict[str, Any]) -> dict[str, Any]:
        for name in arms:
            if not re.fullmatch(r"\w([\w .,=+-]{0,60}\w)?", name):
                raise ValueError(f"{name!r} must be a plain name for a folder, such as lr=0.01")
        if len({name.casefold() for name in arms}) < len(arms):
            raise ValueError("names must differ by more than their case")
        return arms

    @model_validator(mode="after")
    def _is_fair(self) -> Self:
        if (self.steps is None) == (self.minutes is None):
            raise ValueError("a study needs one budget for all its runs: give steps or minutes")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds must all differ")
        for changes in (self.common, *self.arms.values()):
            for key in changes.keys() & _SET_BY_THE_STUDY:
                raise ValueError(f"{key} is the study's to set, and cannot be in common or an arm")
        evaluation_seed(self.deals)
        return self

    def shared(self) -> Config:
        """What the arms start from. All are measured at its table, whatever they train on."""
        # The study makes its own checks, so the run's can be brief.
        return read_config(self.base).changed({"check_games": 100, **self.common})

    def config(self, arm: str, seed: int) -> Config:
        budget = {"minutes": self.minutes} if self.minutes else {"steps": self.steps}
        fixed = {"seed": seed, "clock": "cpu", "threads": 1, "check_every": MAX_STEPS, **budget}
        base = self.shared()
        try:
            return base.changed(self.arms[arm]).changed(fixed)
        except InputError as error:
            raise InputError(f"in the arm {arm}: {error}") from None

    def opponents(self, game: str) -> list[str]:
        return list(dict.fromkeys(self.against or agents.baselines(game)))


def read_plan(source: str | PathLike[str], changes: Mapping[str, Any]) -> Plan:
    """From the name of a shipped study, or the path of a TOML file."""
    values = read_toml("study", source, configs.shipped("studies"))
    base = values.get("base")
    if isinstance(base, str) and base not in configs.shipped():
        beside = Path(source).parent / base
        values["base"] = str(beside) if beside.is_file() else base
    if changes.keys() & {"steps", "minutes"}:
        values |= {"steps": None, "minutes": None}
    return Plan.check({**values, **changes}, "study key")

"""One arm of a study on one seed. Its folder is an ordinary run's, with `checks.json` added."""

from concurrent.futures import Future
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import Field

from cardenvs import agents
from cardenvs.agents import fingerprints
from cardenvs.agents.fingerprints import Fingerprint
from cardenvs.agents.neural.architecture import Architecture
from cardenvs.agents.references import pinned_name
from cardenvs.agents.stored_configs import pinned
from cardenvs.configs.training import Config
from cardenvs.core.errors import InputError
from cardenvs.core.files import read_json, write_files, write_json
from cardenvs.core.settings import Settings
from cardenvs.seeds import evaluation_seed
from cardenvs.train import run_folder
from cardenvs.train.algorithms import versions
from cardenvs.train.checkpoints import drop_old_checkpoints, saved_checkpoints
from cardenvs.train.learners import is_ours
from cardenvs.train.studies.plan import FORMAT, Plan
from cardenvs.train.studies.segments import Check, Files, Measuring, resuming_files, run_segment
from cardenvs.workers.jobs import Pool, Worker

_CHECKSUM = "the checksum of "  # How the terms of formats 1 and 2 noted each agent's files.


class _Progress(Settings):
    format: int
    terms: dict[str, Any]
    """All that must stay the same for the run to go on."""
    checks: list[Check]
    start: Check | None = None
    """The check at step 0."""
    kept: list[str] = Field([])
    """What has changed since it began, and was let pass."""


class Trial:
    def __init__(
        self, plan: Plan, arm: str, seed: int, study_folder: Path, pool: Pool, champion: int
    ) -> None:
        """`champion` is the version that this name means in the study."""
        self.plan, self.arm, self.folder = plan, arm, study_folder / arm / f"seed-{seed}"
        config = self.config = plan.config(arm, seed)
        self.checks: list[Check] = []
        self._start: Check | None = None
        self._pool, self._champion = pool, champion
        self._worker: Worker | None = None
        against = plan.opponents(config.game)
        opponents = {name: pinned_name(name, config.game, champion) for name in against}
        company = [*opponents.values(), *pinned(config, champion).agents()]
        if seed == plan.seeds[0]:  # Slips are refused before anything is trained.
            if is_ours(config) and not config.start_from:
                Architecture.of(config).build()
            for name in (*against, *config.agents()):
                agents.load(name, config.game, **config.options)
        self._fingerprint = versions(config)
        for name in config.classes():
            self._fingerprint |= pool.send_code(name)
        for name in company:
            self._fingerprint |= pool.send_agent(name, config.game)
        self.changed: list[str] = []
        """What the stored run was made with that has changed since."""
        self.outdated: list[str] = []
        """Our algorithms' versions that have risen since a run that has no fingerprint."""
        self.kept: list[str] = []
        self.lacks_fingerprint = False
        # Each seed has deals of its own, so that the intervals across seeds cover their luck too.
        deals, spec = (evaluation_seed(plan.deals) + seed) % 2**63, plan.shared().spec()
        self._measuring = Measuring(spec, opponents, plan.games, deals)
        measuring = plan.model_dump(include={"checks", "games", "deals"}) | {"against": against}
        self._others = {f"the study's {key}": value for key, value in measuring.items()}
        self._others["the study's options"] = spec.options

    def numbered_checks(self) -> dict[int, Check]:
        return {number: c for number, c in enumerate([self._start, *self.checks]) if c}

    def recall(self) -> None:
        path = self.folder / "checks.json"
        if not path.exists():
            return
        saved = _Progress.check(read_json(path, "a study's checks", 1, 2, FORMAT), f"{path} key")
        if not saved.checks and not saved_checkpoints(self.folder):
            return  # Nothing was trained, so the settings may still change.
        old = [key for key in saved.terms if key.startswith(_CHECKSUM)]
        checksums = {key.removeprefix(_CHECKSUM): saved.terms.pop(key) for key in old}
        self._keep_earlier_rules(saved.terms)
        terms = self._terms(self.config)
        # A key that has been added since the run began then had its default.
        for key, value in (
            self._terms(Config.check({"game": self.config.game, "bfloat16": False}, "key"))
            | saved.terms
        ).items():
            if terms.get(key) != value:
                rename = ", or another name for the arm" * (len(self.plan.all_arms()) > 1)
                raise InputError(
                    f"{self.folder} was run with {key} = {value!r}, not {terms.get(key)!r};"
                    f" choose another --out{rename}"
                )
        self.checks, self._start, self.kept = saved.checks, saved.start, saved.kept
        then: Fingerprint | None = run_folder.stored_fingerprint(self.folder)
        self.lacks_fingerprint = then is None
        if then is None:
            then = fingerprints.of_checksums(checksums)
            self.outdated = [name for name, now in versions(self.config).items() if now != "0"]
        self.changed = fingerprints.changes(then, self._fingerprint)

    def accept_changes(self) -> None:
        """Go on with the stored run, under today's code and files."""
        self.kept = list(dict.fromkeys([*self.kept, *self.changed, *self.outdated]))
        self._note_checks()

    def set_aside(self) -> None:
        """Move the stored run to `replaced-N/` in its arm's folder, so as to begin again."""
        places = (self.folder.parent / f"replaced-{n}" / self.folder.name for n in count(1))
        place = next(place for place in places if not place.exists())
        place.parent.mkdir(exist_ok=True)
        self.folder.rename(place)
        self.checks, self._start, self.kept = [], None, []
        self.config = self.plan.config(self.arm, self.config.seed)

    def next_segment(self) -> Future[tuple[Files, Check | None, Check]]:
        """Every segment goes to the same worker, which keeps the learner in between."""
        config = pinned(self.config, self._champion)
        if not self.checks:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._note_checks()  # Before any checkpoint, which is of no use without its terms.
        gpu = config.device.startswith("cuda")  # Under `auto`, every worker would open GPU 0.
        sent = config if gpu else config.changed({"device": "cpu"})
        self._worker = self._worker or self._pool.hold(gpu)
        part = (len(self.checks) + 1) / self.plan.checks
        files = resuming_files(self.folder)
        return self._worker.submit(run_segment, sent, part, files, self._measuring)

    def keep(self, files: Files, start: Check | None, check: Check) -> None:
        write_files(self.folder, files)
        run_folder.describe_run(self.folder, pinned(self.config, self._champion))
        self._start = self._start or start
        self.checks.append(check)
        self._note_checks()
        drop_old_checkpoints(self.folder, kept=1)

    def release(self) -> None:
        if self._worker:
            self._worker.release()

    def _keep_earlier_rules(self, terms: dict[str, Any]) -> None:
        """In format 1, variants won over the options set, and an arm's extras replaced the rest.

        And the temperature once followed the base alone, whatever the algorithm.
        """
        variants, options = terms.get("variants", []), self.plan.options_set(self.arm)
        kept = {}
        if self.config.variants == [_without(variant, options) for variant in variants]:
            kept["variants"] = variants
        if terms.get("extras") == self.plan.all_arms()[self.arm].get("extras", self.config.extras):
            kept["extras"] = terms["extras"]
        former = self.plan.base_config().changed({"algorithm": "ppo"}).temperature
        if "temperature" not in self.config.model_fields_set and terms["temperature"] == former:
            kept["temperature"] = former
        self.config = Config.check(self.config.model_dump() | kept, "key")

    def _terms(self, config: Config) -> dict[str, Any]:
        return config.model_dump(mode="json", exclude={"device", "keep_policies"}) | self._others

    def _note_checks(self) -> None:
        progress = {"checks": self.checks, "start": self._start, "kept": self.kept}
        saved = _Progress(format=FORMAT, terms=self._terms(self.config), **progress)  # type: ignore[arg-type]
        write_json(self.folder / "checks.json", saved.model_dump())
        run_folder.note_fingerprint(self.folder, self._fingerprint)


def _without(variant: dict[str, Any], options: set[str]) -> dict[str, Any]:
    return {key: value for key, value in variant.items() if key not in options}

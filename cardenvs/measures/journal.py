"""What agents have answered in an evaluation, so that it can go on after it has stopped.

A run that resumes plays every game again from the start, by the same seeds. The journal answers in
place of the agents for as long as it can, so that the result is that of a run that never stopped.
"""

import json
import shutil
import threading
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from cardenvs.agents.base import BaseAgent, Player
from cardenvs.agents.copies import Copies
from cardenvs.agents.fingerprints import Fingerprint, changes
from cardenvs.agents.scripted import ScriptedAgent
from cardenvs.agents.text_player import Reply, TextPlayer
from cardenvs.agents.uniform import RandomAgent
from cardenvs.batch import integers
from cardenvs.core import folders
from cardenvs.core.copying import generators, parts_of
from cardenvs.core.errors import ChangedCodeWarning, InputError
from cardenvs.core.records import Array
from cardenvs.history import History

FORMAT = 1
FILE = ".journal.jsonl"


def require_folder(folder: Path, resume: bool) -> None:
    if resume and not (folder / FILE).is_file():
        raise InputError(f"{folder} holds no evaluation to resume")
    if not resume and folder.exists() and not folders.is_blank(folder):
        raise InputError(
            f"{folder} already exists: give a new folder for the records, or add --resume"
        )


def discard_if_unused(folder: Path) -> None:
    """Leave the folder blank, if it holds no answer and no game."""
    path, tables = folder / FILE, list(folder.glob("opponent-*"))
    only_heading = path.is_file() and path.read_bytes().count(b"\n") <= 1
    if only_heading and all(map(folders.is_blank, tables)):
        path.unlink()
        for table in tables:
            shutil.rmtree(table)


@contextmanager
def journal_in(
    folder: Path, plan: Mapping[str, Any], fingerprint: Fingerprint, resume: bool
) -> Iterator["Journal"]:
    """`plan` has all the settings that the results depend on."""
    heading = json.loads(json.dumps({"format": FORMAT, "plan": plan, "fingerprint": fingerprint}))
    with folders.claimed(folder):
        require_folder(folder, resume)  # It may have been used since we looked.
        with (folder / FILE).open("a+b") as file:
            yield Journal(file, heading)


class Journal:
    """A file of JSON lines: a heading, then a key, a checksum of the question, and the answer."""

    def __init__(self, file: BinaryIO, heading: dict[str, Any]) -> None:
        self._file, self._lock = file, threading.Lock()
        file.seek(0)
        whole = file.read().rpartition(b"\n")[0]  # A kill may have cut the last line short.
        try:
            stored, *entries = [*map(json.loads, whole.splitlines())] or [heading]
            self._kept = {key: (checksum, answer) for key, checksum, answer in entries}
            if stored["format"] != FORMAT:
                raise InputError(f"its format is {stored['format']}, not {FORMAT}")
            plan, fingerprint = dict(stored["plan"]), dict(stored["fingerprint"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{file.name} is not an evaluation's journal: {error}") from None
        self._require_same(plan, fingerprint, heading)
        file.truncate(len(whole) + bool(whole))
        if not whole:
            self._write(heading)

    def follow(self, table: int, players: Sequence[Player]) -> list[Player]:
        """The players to seat in place of these."""
        seated = []
        for number, player in enumerate(players):
            if isinstance(player, TextPlayer):
                player.keeper = partial(self._reply, f"{table}.{number}")
            elif type(player.agent) not in (RandomAgent, ScriptedAgent):  # These are never asked.
                player = _Followed(player, self, f"{table}.{number}")
            seated.append(player)
        return seated

    def replies_kept(self) -> int:
        return sum(isinstance(answer, list) for _, answer in self._kept.values())

    def recall(self, key: str, checksum: int) -> Any:
        """The answer, or None if it has not been given yet."""
        then, answer = self._kept.pop(key, (checksum, None))
        if then != checksum:
            raise InputError(
                f"the games are no longer those of {self._file.name}, so it cannot be resumed:"
                " the game or an agent has changed"
            )
        return answer

    def note(self, key: str, checksum: int, answer: object) -> None:
        self._write([key, checksum, answer])

    def _reply(self, player: str, number: str, prompt: str, call: Callable[[], Reply]) -> Reply:
        key, checksum = f"{player}.{number}", zlib.crc32(prompt.encode())
        if kept := self.recall(key, checksum):
            return Reply(*kept)
        self.note(key, checksum, reply := call())
        return reply

    def _write(self, entry: object) -> None:
        with self._lock:
            self._file.write(f"{json.dumps(entry, separators=(',', ':'))}\n".encode())
            self._file.flush()

    def _require_same(self, plan: dict[str, Any], then: Fingerprint, now: dict[str, Any]) -> None:
        began = f"the evaluation in {Path(self._file.name).parent} began"
        for name, value in now["plan"].items():
            if plan.get(name) != value:
                raise InputError(f"{began} with {name} = {plan.get(name)}, not {value}")
        for thing in changes(then, now["fingerprint"]):
            if not thing.startswith("the code"):
                raise InputError(f"{thing} have changed since {began}")
            # Mending the code is the usual way to get past a failure.
            warnings.warn(f"{thing} has changed since {began}", ChangedCodeWarning, stacklevel=1)


class _Followed(Player):
    """Its kept moves always stand. It is asked for them again only to rebuild what no file holds.

    That is the memory or the generators of a user's agent. A seat's own copy can wait until it is
    next needed, which for one whose games are all over is never.
    """

    def __init__(self, inner: Player, journal: Journal, key: str) -> None:
        super().__init__(inner.agent, inner.name)
        self._inner, self._journal, self._key, self._asks = inner, journal, key, 0
        self.remembers, agent = inner.remembers, inner.agent
        self._stream = agent.stream if isinstance(agent, BaseAgent) else np.zeros(0, np.uint64)
        self._has_state = inner.remembers or (
            not isinstance(agent, BaseAgent)
            and (hasattr(agent, "seeded") or bool(generators(parts_of(agent, code=True))))
        )
        self._owed = defaultdict[int, list[tuple[Any, ...]]](list)

    def begin(self, slots: Array, sides: Array | None = None) -> None:
        self._catch_up(slots)
        self._inner.begin(slots, sides)

    def act(self, observations: Array, masks: Array, slots: Array, *history: History) -> Any:
        self._asks += 1
        key, checksum, legal = f"{self._key}.{self._asks}", zlib.crc32(masks.data), masks != 0
        if kept := self._journal.recall(key, checksum):
            self._go_over(observations, masks, slots, *history)
            self._stream[:] = kept["stream"]
            return np.array(kept["actions"])
        self._catch_up(slots)
        given = self._inner.act(observations, masks, slots, *history)
        actions = integers(f"the actions of {self.name}", given, len(slots))
        if (legal & (actions[:, None] == np.arange(legal.shape[1]))).any(axis=1).all():
            answer = {"actions": actions.tolist(), "stream": self._stream.tolist()}
            self._journal.note(key, checksum, answer)
        return actions

    def _go_over(self, observations: Array, masks: Array, slots: Array, *history: History) -> None:
        if isinstance(self._inner, Copies):
            for place, slot in enumerate(slots.tolist()):
                own = [place]
                past = (History(events[own], lengths[own]) for events, lengths in history)
                self._owed[slot].append((observations[own], masks[own], slots[own], *past))
        elif self._has_state:
            self._inner.act(observations, masks, slots, *history)

    def _catch_up(self, slots: Array) -> None:
        for slot in slots.tolist() if self._owed else ():
            for question in self._owed.pop(slot, ()):
                self._inner.act(*question)

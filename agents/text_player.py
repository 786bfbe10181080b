"""Playing an agent that has `encoding = "text"`: it reads a prompt, and replies in words."""

import asyncio
import inspect
import os
import queue
import reprlib
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from cardenvs.agents.base import Player
from cardenvs.core.errors import IllegalActionError, InputError, whole_number
from cardenvs.core.raw_actions import NO_ACTION
from cardenvs.records import Replies
from cardenvs.text.prompts import Transcript

MAX_CONCURRENCY = 1024
_BETWEEN_CALLS = threading.Lock()  # Only the calls themselves overlap.


class Reply(NamedTuple):
    """What a text agent may give in place of a string, to say more of its call.

    Args:
        text: The reply.
        prompt_tokens: How many the model read.
        reply_tokens: How many it wrote.
        cut_short: Whether it was stopped before its end. An unfinished `Move:` line is not taken.
    """

    text: str
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cut_short: bool = False


@dataclass
class Usage:
    """What was asked of a text agent.

    Attributes:
        agent: Its name.
        decisions: Those at which it had a choice. Forced moves are not asked.
        illegal: Those at which neither of two replies named a legal move.
        calls: The replies that it gave.
        cut_short: Those that were stopped before their end, as by `max_tokens`.
        prompt_tokens: All that it read, if it says.
        reply_tokens: All that it wrote, if it says.
    """

    agent: str
    decisions: int = 0
    illegal: int = 0
    calls: int = 0
    cut_short: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0

    @property
    def illegal_rate(self) -> float:
        return self.illegal / max(self.decisions, 1)

    def add(self, replies: Sequence[Reply], illegal: bool) -> None:
        """Count one decision."""
        self.decisions += 1
        self.illegal += illegal
        for reply in replies:
            self.calls += 1
            self.cut_short += reply.cut_short
            self.prompt_tokens += reply.prompt_tokens
            self.reply_tokens += reply.reply_tokens

    def __str__(self) -> str:
        tokens = f"; {self.prompt_tokens:,} tokens read, {self.reply_tokens:,} written"
        return (
            f"{self.agent} named no legal move at {self.illegal_rate:.1%} of {self.decisions:,}"
            f" decisions; {self.calls:,} calls"
            + f", {self.cut_short:,} cut short" * bool(self.cut_short)
            + tokens * bool(self.prompt_tokens or self.reply_tokens)
        )


class TextTurn(NamedTuple):
    """A move that a text agent is to make in one game."""

    legal: int
    transcript: Callable[[], Transcript]
    replies: dict[str, Replies]
    """The game's, by the move's number from 1. Each is added as it comes, having been paid for."""
    random_action: Callable[[], int]


Keeper = Callable[[str, str, Callable[[], Reply]], Reply]
"""Given a call's number, its prompt and the means to make it, gives its reply. Threads share it."""


class TextPlayer(Player):
    """One agent serves every table, and is never copied."""

    def __init__(self, agent: Any, name: str) -> None:
        super().__init__(agent, name)
        self.history, self.usage = 0, Usage(name)
        declared = getattr(agent, "concurrency", 1)
        self.concurrency = whole_number(f"the concurrency of {name}", declared, 1, MAX_CONCURRENCY)
        self.keeper: Keeper = lambda number, prompt, call: call()

    def act(self, *_: Any) -> None:
        refuse_text(self, "where there are only observations")

    def play(self, turns: Sequence[TextTurn]) -> list[int]:
        """Their actions. Forced moves are not asked, and a failure stops new calls."""
        actions = [turn.legal.bit_length() - 1 for turn in turns]
        choices = [place for place, turn in enumerate(turns) if turn.legal.bit_count() > 1]
        waiting, stopping = enumerate(choices, self.usage.decisions), threading.Event()

        def work() -> None:
            while not stopping.is_set() and (taken := next(waiting, None)):
                number, place = taken
                actions[place] = self._decide(number, turns[place], stopping)

        if self.concurrency == 1:  # The agent need not bear being called from another thread.
            work()
        else:
            _in_threads(work, min(self.concurrency, len(choices)), stopping)
        return [turns[i].random_action() if a == NO_ACTION else a for i, a in enumerate(actions)]

    def _decide(self, number: int, turn: TextTurn, stopping: threading.Event) -> int:
        with _BETWEEN_CALLS:
            question = (transcript := turn.transcript()).question()
        prompt, action, replies = question.prompt, None, list[Reply]()
        while action is None and len(replies) < 2 and not stopping.is_set():
            call = partial(self._call, prompt, question.menu.names.copy())
            replies.append(reply := self.keeper(f"{number}.{len(replies)}", prompt, call))
            try:
                # The mark spoils an unfinished line, whose `Move: 1` might have gone on `0h`.
                action = question.menu.parse(reply.text + "…" * reply.cut_short)
            except IllegalActionError as reason:
                prompt = question.again("it was cut short" if reply.cut_short else str(reason))
            texts, illegal = [each.text for each in replies], action is None and len(replies) == 2
            turn.replies[str(transcript.moves + 1)] = Replies(texts=texts, illegal=illegal)
        with _BETWEEN_CALLS:
            self.usage.add(replies, illegal=action is None)
        return NO_ACTION if action is None else action

    def _call(self, prompt: str, moves: list[str]) -> Reply:
        given = self.agent.act(prompt, moves)
        if inspect.isawaitable(given):
            with _BETWEEN_CALLS:
                loop = _event_loop(os.getpid())
            given = asyncio.run_coroutine_threadsafe(asyncio.wait_for(given, None), loop).result()
        reply = given if isinstance(given, Reply) else Reply(given)
        if not isinstance(reply.text, str):
            raise InputError(
                f"the text agent {self.name} must give a string, not {reprlib.repr(reply.text)}"
            )
        # Half of a surrogate pair, as a reply that stops inside an emoji has, fits in no file.
        return reply._replace(text=reply.text.encode(errors="replace").decode())


def refuse_text(player: Player, purpose: str) -> Player:
    """The player, unless it is a text agent's. `purpose` is such as `as a guide`."""
    if isinstance(player, TextPlayer):
        raise InputError(f"{player.name} is a text agent, which cannot be used {purpose}")
    return player


def _in_threads(work: Callable[[], None], number: int, stopping: threading.Event) -> None:
    """After a failure or Ctrl-C, calls in flight have been paid for, and so are waited for."""
    failures: list[BaseException] = []
    started: list[threading.Event] = []
    ended = [threading.Event() for _ in range(number)]  # Ctrl-C in `join` spoils a later `join`.

    def guarded(own: threading.Event) -> None:
        started.append(own)
        try:
            work()
        except BaseException as failure:
            failures.append(failure)
            stopping.set()
        finally:
            own.set()

    try:
        for own in ended:
            _callers(os.getpid()).start(partial(guarded, own))
        for own in ended:
            own.wait()
    except KeyboardInterrupt:
        stopping.set()
        print("Waiting for the calls in flight. Ctrl-C again gives them up.", file=sys.stderr)
        for own in started:
            own.wait()
        raise
    if failures:
        raise failures[0]


class _Callers:
    """Threads that are kept, being slow to start. Unlike an executor's, they hold up no exit."""

    def __init__(self, process: int) -> None:
        """Each process needs its own, since a fork has none of its parent's threads."""
        self._jobs, self._idle = queue.SimpleQueue[Callable[[], None]](), threading.Semaphore(0)

    def start(self, job: Callable[[], None]) -> None:
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, daemon=True).start()
        self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()
            self._idle.release()


_callers = cache(_Callers)


@cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for the process, since async clients keep to theirs, and not the caller's own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop

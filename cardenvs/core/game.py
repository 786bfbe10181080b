"""What a game provides, and the part of its state that the engine knows about."""

from collections.abc import Hashable, Mapping
from typing import Any, Protocol

import numpy as np

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.records import Array, Layout, field
from cardenvs.core.scene import Beat, Scene
from cardenvs.core.settings import Settings
from cardenvs.core.stream import Stream

NOBODY = -1


class Table:
    """The fields that begin every game's state. Options are fields too: variants share code."""

    legal: int = field(np.int64)  # The set of actions open to `seat`.
    shuffles: Stream = field(np.uint64, 1)
    action_stream: Stream = field(np.uint64, 1)  # For random moves, leaving the deals alone.
    hands_played: int = field(np.int32)  # The deals that have ended, in whatever way.
    playing: int = field(np.int16)  # The seats whose episode has not ended.
    seat: int = field(np.int8)  # Who is to act: NOBODY once the hand is over.
    dealer: int = field(np.int8)
    num_players: int = field(np.int8)
    deck_size: int = field(np.int8)
    deck_needed: int = field(np.int8)  # The most cards that a hand can use.
    deck: Array = field(np.int8, NUM_CARDS)


class Game(Hashable, Protocol):
    """A game is a module with these members. `s` is one record of dtype `STATE`.

    It may also have two functions of its checked options. `sides(options)` gives each seat's side,
    numbered from 0, where partners share a reward. `reward_range(options)` gives the least and the
    most that a seat can be paid for an episode from the usual start, to which intervals then keep.
    If some moves are made face down, `is_private(s)` says whether the next one is.

    For `state(seats)` it needs the kernel `reveal_to(s, seat, row)`, which is `reveal` from that
    seat's side. For a history it needs `EVENTS`, which maps the names of kinds 1, 2, ... to their
    meanings, and two kernels that call `events.log_event`: `log_deal(s, log)`, and
    `log_move(before, action, after, log)`.

    For its replays it may have `guide(options)`, which gives a `Guide`, and `sum_up(opening, s)`,
    which gives the `Summary` of a finished hand, given the table as it was before the deal too, or
    None if the cards were thrown in and the same hand is to be dealt again. Records are saved far
    sooner with the kernel `words_key(s)`: a number, under 2**57, that two positions with the same
    options share only if `move_words` says the same in both.
    """

    VERSION: int
    """Changes when the rules or the observation do."""
    Options: type[Settings]
    STATE: np.dtype[Any]
    OBSERVATION: Layout
    TRUTH: Layout
    ACTIONS: tuple[str, ...]

    def set_options(self, s: Any, options: Any) -> None:
        """Write the options, and the seats and deck that follow from them, into a blank record."""

    def set_position(self, s: Any, position: Mapping[str, Any]) -> dict[str, Any]:
        """After `start`, check, apply and give back the game's own keys among `reset`'s options."""

    def scene(self, s: Any) -> Scene:
        """The table, with who can see each card."""

    def tell_deal(self, s: Any) -> Beat:
        """The hand that has just been dealt, in words."""

    def tell_move(self, before: Any, action: int, after: Any) -> list[Beat]:
        """A move in words, then each thing that follows from it, up to the end of the hand."""

    def move_words(self, s: Any, action: int) -> list[str]:
        """What to call an action in this position, then the other ways that people type it."""

    # The rest are kernels.

    def start(self, s: Any) -> None:
        """Set the scores or stacks for a new episode."""

    def deal(self, s: Any) -> None:
        """Begin a hand from `s.deck`, and give somebody the turn.

        A deal may instead end the game, as `play` does, but not the first from the usual start.
        """

    def play(self, s: Any, action: int) -> None:
        """Make a legal move. At the deal's end, set `s.seat` to NOBODY and update `s.playing`.

        While anyone is playing, another deal follows, even if the episode is a single hand.
        """

    def payoff(self, s: Any, seat: int) -> float:
        """The reward of a seat that has left `s.playing`. It never changes afterwards."""

    def observe(self, s: Any, seat: int, row: Array) -> None:
        """Fill `row` with what `seat` knows, laid out as `OBSERVATION`."""

    def reveal(self, s: Any, row: Array) -> None:
        """Fill `row` with the whole truth, laid out as `TRUTH`."""

    def recall(self, row: Array, s: Any) -> bool:
        """Rebuild what an observer knows, as seat 0. False if the observation is impossible."""

    def imagine(self, s: Any, stream: Stream) -> None:
        """Draw afresh every card that seat 0 cannot see, in keeping with all that it knows."""

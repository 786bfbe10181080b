"""The cards that Seven Up's players have not seen, for measuring the luck of a hand."""

from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.sets import has
from cardenvs.games.seven_up.sampling import ALL_CARDS
from cardenvs.games.seven_up.state import DISCARDING, State

WORLDS, STEPS, SLOW = 32, 6, True


@kernel
def unseen(s: State, seats: int) -> int:
    cards: int = ALL_CARDS & ~(s.played | s.turned)
    for seat in range(s.num_players):
        cards &= ~(s.discards[seat] | s.hand[seat] * has(seats, seat))
    return cards


@inlined
def may_draw(s: State) -> bool:
    return s.phase < DISCARDING

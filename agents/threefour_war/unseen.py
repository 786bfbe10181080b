"""The cards that ThreeFour War's players have not seen, for measuring the luck of a hand."""

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.sets import has
from cardenvs.games.threefour_war.state import DUMMY_SIZE, State

WORLDS, STEPS, SLOW = 20, 1, False


@kernel
def unseen(s: State, seats: int) -> int:
    cards = 0
    for place in range(s.drawn, NUM_CARDS):
        cards |= 1 << s.deck[place]
    for half in range(2):
        for place in range(s.flipped[half], DUMMY_SIZE[half]):
            cards |= 1 << s.dummy[half, place]
    for seat in range(s.num_players):
        if s.held[seat] and not has(seats, seat):
            cards |= 1 << s.cards[seat, 0]
    return cards


@inlined
def may_draw(s: State) -> bool:
    """The dummies are turned up last of all."""
    return True

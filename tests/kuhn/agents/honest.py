"""Bets with the king, and only then."""

from cardenvs.core.cards import KING
from cardenvs.core.compiling import inlined
from tests.kuhn import BET, PASS


@inlined
def choose(s, legal):
    return BET if s.deck[s.seat] == KING else PASS

"""ThreeFour War's table."""

from cardenvs.core.records import unpacked
from cardenvs.core.scene import EVERYONE, Card, Pile, Scene, player_name
from cardenvs.core.sets import members

from .state import DUMMY_SIZE, FOUR, HIGH, LOW, PHASE_NAMES, SHOWDOWN, THREE, State

HALF_NAMES = ("3-card", "4-card")


def scene(s: State) -> Scene:
    s = unpacked(s)
    number = s.hands_played + (s.phase != SHOWDOWN)
    pot = Pile("pot", (), (f"next peek ${s.price}",), int(s.pot))
    return Scene(
        title=f"ThreeFour War, hand {number}: {PHASE_NAMES[s.phase]}",
        seats=tuple(_player(s, seat) for seat in range(s.num_players)),
        middle=(_dummy(s, THREE), pot, _dummy(s, FOUR)),
    )


def to_call(s: State, seat: int) -> int:
    return int(s.stake - s.staked[seat]) * int(s.bet)


def _dummy(s: State, half: int) -> Pile:
    cards = s.dummy[half, : DUMMY_SIZE[half]].tolist()
    shown = len(cards) if s.phase == SHOWDOWN else s.flipped[half]
    seen = tuple(Card(card, EVERYONE if place < shown else 0) for place, card in enumerate(cards))
    return Pile(f"{HALF_NAMES[half]} dummy", seen)


def _player(s: State, seat: int) -> Pile:
    cards = [Card(card) for card in s.cards[seat, : s.held[seat]].tolist()]
    in_hand = seat in members(s.in_hand)
    if cards and not (in_hand and s.phase == SHOWDOWN):
        cards[0] = Card(cards[0].number, 1 << seat)
    won = [half for half in (THREE, FOUR) if seat in members(s.winners[half])]
    applies = {
        "dealer": seat == s.dealer,
        "folded": cards and not in_hand,
        f"${to_call(s, seat)} to call": in_hand and to_call(s, seat),
        "called high": seat in members(s.called[HIGH]),
        "called low": seat in members(s.called[LOW]),
        "won": won,
        "out": seat not in members(s.at_table),
    }
    notes = tuple(note for note in applies if applies[note])
    mood = "turn" if seat == s.seat else "winner" if won else "" if in_hand else "idle"
    return Pile(player_name(seat), tuple(cards), notes, int(s.stack[seat]), mood)

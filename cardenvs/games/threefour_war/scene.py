"""ThreeFour War's table, as one seat sees it."""

from cardenvs.core.scene import FACE_DOWN, Pile, Scene, player_name
from cardenvs.core.sets import members

from .state import DUMMY_SIZE, FOUR, HIGH, LOW, PHASE_NAMES, SHOWDOWN, THREE, State

HALF_NAMES = ("3-card", "4-card")


def scene(s: State, seat: int) -> Scene:
    number = s.hands_played + (s.phase != SHOWDOWN)
    return Scene(
        title=f"ThreeFour War, hand {number}: {PHASE_NAMES[s.phase]}",
        seats=tuple(_player(s, player, seat) for player in range(s.num_players)),
        middle=(
            Pile("pot", (), (f"${s.pot}", f"next peek ${s.price}")),
            _dummy(s, THREE),
            _dummy(s, FOUR),
        ),
    )


def _dummy(s: State, half: int) -> Pile:
    cards = s.dummy[half, : DUMMY_SIZE[half]].tolist()
    shown = len(cards) if s.phase == SHOWDOWN else int(s.flipped[half])
    return Pile(f"{HALF_NAMES[half]} dummy", (*cards[:shown], *[FACE_DOWN] * (len(cards) - shown)))


def _player(s: State, player: int, viewer: int) -> Pile:
    cards = s.cards[player, : s.held[player]].tolist()
    in_hand = player in members(s.in_hand)
    if cards and player != viewer and not (in_hand and s.phase == SHOWDOWN):
        cards[0] = FACE_DOWN
    to_call = int(s.stake - s.staked[player]) * int(s.bet)
    notes = {
        f"${s.stack[player]}": True,
        "dealer": player == s.dealer,
        "folded": cards and not in_hand,
        f"${to_call} to call": in_hand and to_call,
        "called high": player in members(s.called[HIGH]),
        "called low": player in members(s.called[LOW]),
        **{f"won the {HALF_NAMES[h]} half": player in members(s.winners[h]) for h in (THREE, FOUR)},
        "out": player not in members(s.at_table),
        "to act": player == s.seat,
    }
    return Pile(player_name(player), tuple(cards), tuple(note for note in notes if notes[note]))

"""What Leduc's players see happen: the table, the moves in words, and a history's events."""

from cardenvs.core.cards import RANK, card_in_words, card_symbol
from cardenvs.core.compiling import inlined, loop
from cardenvs.core.events import log_event
from cardenvs.core.records import Array
from cardenvs.core.scene import (
    EVERYONE,
    NO_SCENE,
    Beat,
    Card,
    Guide,
    Pile,
    Scene,
    Summary,
    counted,
    player_name,
)

from .rules import ACTIONS, BETS, FOLD, Options, State, payoff


def guide(options: Options) -> Guide:
    paragraphs = {
        "The deal": f"The deck has two each of {' '.join(options.ranks)}, from low to high. Both"
        " players ante 1 and get a card face down. Between two rounds of betting, a third card is"
        " turned up as the board. Suits do not matter, and the game is one hand.",
        "Betting": "The dealer's opponent acts first in both rounds. A bet or raise is 2 in the"
        f" first and 4 in the second, and a round allows {options.max_raises} of them in all."
        " You may fold only when facing one. A round ends with a call, or when both check."
        " A raise calls first, and then adds its sum.",
        "Winning": "A fold loses. Otherwise a pair with the board wins, or else the higher card."
        " Equal cards split the pot. The winner gains the chips that the loser put in.",
    }
    return Guide(tuple(paragraphs.items()), "chips")


@loop(brief=True)
def _gain(s: State, seat: int) -> int:
    return 0 if s.playing else int(payoff(s, seat))


def _result(s: State) -> str:
    gain = _gain(s, 0)
    winner = player_name(int(gain < 0))
    return f"{winner} wins {counted(abs(gain), 'chip')}" if gain else "the pot is split"


def scene(s: State) -> Scene:
    showdown = not s.playing and s.stake[0] == s.stake[1]
    seats = (
        Pile(
            player_name(seat),
            (Card(card, EVERYONE if showdown else 1 << seat),),
            notes=(f"has put in {s.stake[seat]}",),
            mood="turn" if seat == s.seat else "winner" if _gain(s, seat) > 0 else "",
            dealer=bool(seat == s.dealer),
        )
        for seat, card in enumerate(s.hole.tolist())
    )
    board = Pile("board", (Card(int(s.board), EVERYONE if s.street else 0),))
    pot = Pile("pot", (), score=sum(s.stake.tolist()))
    return Scene(f"Leduc hold'em, round {s.street + 1}", tuple(seats), (board, pot))


def move_words(s: State, action: int) -> list[str]:
    owed, bet = abs(s.stake[0] - s.stake[1]), BETS[s.street]
    names = ("fold", f"call {owed}", f"raise {bet}") if owed else ("fold", "check", f"bet {bet}")
    return [names[action], ACTIONS[action], *("f", "c k check", "r b bet")[action].split()]


def tell_move(before: State, action: int, after: State) -> list[Beat]:
    return [_told(before, action, after, scene(after))]


def tell_move_to(before: State, action: int, after: State, seat: int) -> str:
    return _told(before, action, after, NO_SCENE).sentence


def _told(before: State, action: int, after: State, table: Scene) -> Beat:
    verb, *chips = move_words(before, action)[0].split()
    deed = " ".join([f"{verb}s", *chips])
    sentence, outcome = f"{player_name(before.seat)} {deed}.", ""
    if after.street > before.street:
        sentence += f" The board is {card_in_words(after.board)}."
        outcome = f"the board is {card_symbol(after.board)}"
    elif not after.playing:
        for seat in range(2) if action != FOLD else ():
            sentence += f" {player_name(seat)} shows {card_in_words(after.hole[seat])}."
        outcome = _result(after)
        sentence += f" So {outcome}."
    return Beat(sentence, table, deed=deed, outcome=outcome)


def sum_up(opening: State, s: State) -> Summary:
    rows = [("Player", "Hand", "Put in", "Change")]
    for seat, card in enumerate(s.hole.tolist()):
        hand = f"{card_symbol(card)}, {'a pair' if RANK[card] == RANK[s.board] else 'no pair'}"
        if s.stake[0] != s.stake[1]:
            hand = "folded" if s.stake[seat] < s.stake[1 - seat] else "not shown"
        rows.append((player_name(seat), hand, str(s.stake[seat]), f"{_gain(s, seat):+}"))
    return Summary(_result(s), tuple(rows), ("A winner gains the chips that the loser put in.",))


EVENTS = {
    "dealt": "The rank of the seat's card, which only it sees. Eldest's comes first",
    "move": "The seat's action: 0 to fold, 1 to check or call, and 2 to bet or raise",
    "board": "The board's rank, as it is turned up. The seat is the dealer",
    "shown": "The rank of the seat's card, at a showdown",
}
DEALT, MOVE, BOARD, SHOWN = range(1, len(EVENTS) + 1)


@inlined
def log_deal(s: State, log: Array) -> None:
    for seat in (s.dealer ^ 1, s.dealer & 1):
        log_event(log, DEALT, seat, RANK[s.hole[seat]], True)


@inlined
def log_move(before: State, action: int, after: State, log: Array) -> None:
    log_event(log, MOVE, before.seat, action, False)
    if after.street > before.street:
        log_event(log, BOARD, after.dealer, RANK[after.board], False)
    for seat in (after.dealer ^ 1, after.dealer & 1):
        if not after.playing and action != FOLD:
            log_event(log, SHOWN, seat, RANK[after.hole[seat]], False)


def events_to_recall(options: Options) -> int:
    return 0  # An observation forgets nothing.

"""ThreeFour War in words: what happened, and what a person may type."""

from cardenvs.core.cards import card_in_words
from cardenvs.core.compiling import loop
from cardenvs.core.game import NOBODY
from cardenvs.core.records import snapshot
from cardenvs.core.scene import Beat, listed, player_name
from cardenvs.core.sets import members

from . import showdown
from .scene import HALF_NAMES, scene, to_call
from .state import (
    ACTIONS,
    CALL,
    DECLARING,
    FOUR,
    FOURTH,
    HIGH,
    PEEK_FOUR,
    PEEK_THREE,
    RAISE,
    TAKE,
    THREE,
    State,
)

_OTHER_WORDS = (
    "f",
    "check,call,c,k",
    "bet,raise,b,r",
    "no,n,pass,decline",
    "peek 3,peek three,p3",
    "peek 4,peek four,p4",
    "stay,stand,s,three",
    "take,t,fourth,four,hit,draw",
    "high,hi,h",
    "low,lo,l",
)


def _names(seats: int) -> str:
    return listed([player_name(seat) for seat in members(seats)])


def tell_deal(s: State) -> Beat:
    sentence = f"{player_name(s.dealer)} deals. The antes bring the pot to ${s.pot}."
    return Beat(f"{sentence} Each player gets a down card, and the dummies theirs.", scene(s))


def tell_move(before: State, action: int, after: State) -> list[Beat]:
    sentence = f"{player_name(before.seat)} {_deed(before, action, after)}."
    if after.seat != NOBODY:
        return [Beat(sentence + _what_follows(before, action, after), scene(after))]

    # The record moves straight to the end, so the steps on the way borrow the earlier money.
    staged = snapshot(after)
    staged.stack, staged.pot, staged.at_table = before.stack, before.pot, before.at_table
    staged.winners[:] = 0
    face_down = snapshot(staged)
    face_down.phase, face_down.hands_played = before.phase, before.hands_played
    beats = [Beat(sentence, scene(face_down))]
    for half in (THREE, FOUR) if after.in_hand else ():
        staged.winners[half] = after.winners[half]
        beats.append(Beat(_contest(before, after, half), scene(staged), reveals=half == THREE))
    return [*beats, Beat(_settlement(before, after), scene(after))]


def _deed(s: State, action: int, after: State) -> str:
    owed = to_call(s, s.seat)
    if action == CALL:
        return f"calls ${owed}" if owed else "checks"
    if action == RAISE:
        return f"calls ${owed} and raises ${s.bet}" if owed else f"bets ${s.bet}"
    if action in (PEEK_THREE, PEEK_FOUR):
        half = action - PEEK_THREE
        card = card_in_words(s.dummy[half, s.flipped[half]])
        return f"pays ${s.price} to peek at the {HALF_NAMES[half]} dummy, which shows {card}"
    if action == TAKE:
        return f"takes a fourth card, {card_in_words(after.cards[s.seat, 3])}"
    verb, _, rest = ACTIONS[action].replace("no peek", "decline to peek").partition(" ")
    return f"{verb}s {rest}".strip()


def _what_follows(before: State, action: int, after: State) -> str:
    dealt = after.drawn - before.drawn > (action == TAKE)
    news = " Each player in the hand gets an up-card." if dealt else ""
    if after.phase == FOURTH != before.phase:
        news += " Those on three cards now fold, stay or take a fourth."
    if after.phase == DECLARING != before.phase:
        news += " Each now calls high or low: one high call sends the whole group high."
    return news


@loop(showdown)
def _totals(s: State, half: int, seat: int) -> tuple[int, int, int, int]:
    """A half's group and direction, its dummy's total, and the total of `seat`."""
    way = showdown.direction(s, half)
    own = showdown.total(s, seat, way)
    return showdown.group(s, half), way, showdown.dummy_total(s, half, way), own


def _contest(before: State, s: State, half: int) -> str:
    name, first_in = HALF_NAMES[half], members(s.in_hand)[0]
    group, way, dummy, _ = _totals(s, half, first_in)
    if not group:
        return f"Nobody plays for the {name} half, so it stays in the pot."
    totals = [f"{player_name(seat)} has {_totals(s, half, seat)[3]}" for seat in members(group)]
    sentence = f"The {name} half goes {'high' if way == HIGH else 'low'}: {listed(totals)},"
    sentence += f" against {dummy} for the dummy's best {3 + half}."
    winners = members(s.winners[half])
    if not winners:
        return f"{sentence} Nobody beats the dummy, so this half stays in the pot."
    share = s.stack[winners[0]] - before.stack[winners[0]]
    prize = f"wins ${share}" if len(winners) == 1 else f"tie, and win ${share} each"
    return f"{sentence} {_names(s.winners[half])} {prize}."


def _settlement(before: State, s: State) -> str:
    paid = (before.stack - s.stack).tolist()
    payments = [f"{player_name(seat)} pays ${sum_}" for seat, sum_ in enumerate(paid) if sum_ > 0]
    news = [] if s.in_hand else ["Everyone has folded."]
    news += [f"Losers match half the pot: {listed(payments)}."] if payments else []
    news += [f"${s.pot} carries."]
    if gone := before.at_table & ~s.at_table:
        news += [f"{_names(gone)} {'is' if len(members(gone)) == 1 else 'are'} out of money."]
    if not s.playing and not s.single_hand:
        news += [f"The match goes to {_names(s.victors)}."]
    return " ".join(news)


def move_words(s: State, action: int) -> list[str]:
    owed = to_call(s, s.seat)
    priced = {
        CALL: f"call ${owed}" if owed else "check",
        RAISE: f"raise ${s.bet}" if owed else f"bet ${s.bet}",
        PEEK_THREE: f"peek 3 (at the 3-card dummy, for ${s.price})",
        PEEK_FOUR: f"peek 4 (at the 4-card dummy, for ${s.price})",
    }
    return [priced.get(action, ACTIONS[action]), ACTIONS[action], *_OTHER_WORDS[action].split(",")]

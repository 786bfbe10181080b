"""Seven Up in words: what happened, and what a person may type."""

from cardenvs.core.cards import (
    JACK,
    NO_CARD,
    NUM_CARDS,
    RANK,
    SUIT,
    SUIT_NAMES,
    card_in_words,
    card_words,
)
from cardenvs.core.game import NOBODY
from cardenvs.core.scene import Beat, listed, player_name
from cardenvs.core.sets import members
from cardenvs.games.tricks import POINT_NAMES

from .scene import scene
from .state import BEG, BUNCHED, COUNTED, DEALT_AGAIN, DISCARDING, GIVE, PACKET, RUN, STAND, State

_CHOICES = {
    STAND: ["stand", "s"],
    BEG: ["beg", "b"],
    GIVE: ["give a point", "give", "gift", "take one", "g"],
    RUN: ["run the cards", "run", "r"],
}


def side_name(s: State, side: int) -> str:
    return "/".join(map(player_name, range(side, s.num_players, s.num_sides)))


def tell_deal(s: State) -> Beat:
    again = s.outcome == DEALT_AGAIN
    sentence = f"{player_name(s.dealer)} deals six cards each{' again' * again}, and turns up"
    sentence += _new_trumps(s, members(s.turned)[0])
    return Beat(sentence + " Nobody may beg." * bool(again and s.playing), scene(s))


def _new_trumps(s: State, turned: int) -> str:
    sentence = f" {card_in_words(turned)}, so {SUIT_NAMES[s.trump]} are trumps."
    if RANK[turned] == JACK:
        sentence += f" The jack scores a point for {side_name(s, s.dealer % s.num_sides)}."
    return sentence + _winning(s)


def _winning(s: State) -> str:
    if s.playing or s.single_hand:
        return ""
    return f" That makes {s.target}, and the match goes to {side_name(s, int(s.score.argmax()))}."


def tell_move(before: State, action: int, after: State) -> list[Beat]:
    mover = player_name(before.seat)
    if action == RUN:
        return [Beat(f"{mover} runs the cards.{_running(before, after)}", scene(after))]
    if action >= NUM_CARDS:
        verb = {STAND: "stands", BEG: "begs", GIVE: "gives a point to every other side"}[action]
        return [Beat(f"{mover} {verb}.", scene(after))]
    if before.phase == DISCARDING:
        return [Beat(f"{mover} discards a card.", scene(after))]

    trumps = before.led != NO_CARD and SUIT[action] == before.trump != SUIT[before.led]
    verb = "leads" if before.led == NO_CARD else "trumps with" if trumps else "plays"
    sentence = f"{mover} {verb} {card_in_words(action)}."
    if after.tricks == before.tricks:
        return [Beat(sentence, scene(after))]
    pips = int(after.pips.sum() - before.pips.sum())
    gain = f", with {pips} card point{'s' * (pips > 1)}" if pips else ""
    sentence += f" {player_name(after.winner)} takes the trick{gain}."
    beats = [Beat(sentence, scene(before, action))]
    return [*beats, Beat(_counting(after), scene(after))] if after.phase == COUNTED else beats


def _running(before: State, after: State) -> str:
    each_run, sentence = PACKET * before.num_players + 1, ""
    for turned in before.deck[before.drawn + each_run - 1 : after.drawn : each_run]:
        sentence += " Each player gets three more, and the next card is"
        same_suit = SUIT[turned] == before.trump
        sentence += (
            f" {card_in_words(turned)}: the same suit." if same_suit else _new_trumps(after, turned)
        )
    if after.phase == BUNCHED:
        sentence += " The stock is too short for a run, so the cards are bunched."
    return sentence


def _counting(s: State) -> str:
    pips = s.pips[: s.num_sides].tolist()
    game = pips.index(max(pips)) if pips.count(max(pips)) == 1 else NOBODY
    points = [
        f"{name} goes to {'nobody' if side == NOBODY else side_name(s, side)}"
        for name, side in zip(POINT_NAMES, [*s.takers.tolist(), game], strict=True)
    ]
    scores = [f"{s.score[side]} for {side_name(s, side)}" for side in range(s.num_sides)]
    return f"The hand is counted. {listed(points)}. The score is {listed(scores)}.{_winning(s)}"


def move_words(s: State, action: int) -> list[str]:
    return _CHOICES[action] if action >= NUM_CARDS else card_words(action)

"""California Jack in words: what happened, and what a person may type."""

from cardenvs.core.cards import NO_CARD, SUIT, SUIT_NAMES, card_in_words, card_words
from cardenvs.core.game import NOBODY
from cardenvs.core.scene import Beat, listed, player_name
from cardenvs.core.sets import members
from cardenvs.games.tricks import POINT_NAMES

from .scene import scene
from .state import State


def tell_deal(s: State) -> Beat:
    return Beat(
        f"{player_name(s.dealer)} deals {s.hand_size} cards each. The stock shows"
        f" {card_in_words(s.deck[s.drawn])}, so {SUIT_NAMES[s.trump]} are trumps."
        " Whoever takes a trick draws the card showing.",
        scene(s),
    )


def tell_move(before: State, card: int, after: State) -> list[Beat]:
    mover = player_name(before.seat)
    if before.led == NO_CARD:
        return [Beat(f"{mover} leads {card_in_words(card)}.", scene(after))]

    winner = after.winner
    trumps = SUIT[card] == before.trump != SUIT[before.led]
    gains = [POINT_NAMES[point] for point in members(after.points[winner] & ~before.points[winner])]
    if pips := after.pips[winner] - before.pips[winner]:
        gains.append(f"{pips} card point{'s' * int(pips > 1)}")
    trick = f"{mover} {'trumps with' if trumps else 'plays'} {card_in_words(card)}."
    trick += f" {player_name(winner)} takes the trick{', with ' + listed(gains) if gains else ''}."
    beats = [Beat(trick, scene(before, card))]
    if after.drawn > before.drawn:
        first, second = map(card_in_words, before.deck[before.drawn : after.drawn])
        second = "a card unseen" if before.top_only else second
        draws = f"{player_name(winner)} draws {first}, and {player_name(1 - winner)} {second}."
        beats.append(Beat(draws, scene(after)))
    if after.seat == NOBODY:
        beats.append(Beat(_counting(after), scene(after)))
    return beats


def _counting(s: State) -> str:
    taken = sorted((point, seat) for seat in range(2) for point in members(s.points[seat]))
    points = listed([f"{POINT_NAMES[point]} goes to {player_name(seat)}" for point, seat in taken])
    game = "nobody" if s.pips[0] == s.pips[1] else player_name(int(s.pips.argmax()))
    sentence = f"The hand is counted. {points}. Game goes to {game}, on card points of"
    sentence += f" {s.pips.max()} to {s.pips.min()}. The score is {s.score[0]} to {s.score[1]}."
    if not s.playing and not s.single_hand:
        winner = player_name(int(s.score.argmax()))
        sentence += f" {winner} reaches {s.target} first, and wins: counting stops there."
    return sentence


def move_words(s: State, card: int) -> list[str]:
    return card_words(card)

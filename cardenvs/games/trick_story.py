"""What the games of the All Fours family share in their scenes, stories and guides."""

from collections.abc import Sequence
from dataclasses import dataclass

from cardenvs.core.cards import NO_CARD, SUIT, SUIT_NAMES, card_in_words, card_symbol
from cardenvs.core.compiling import kernel
from cardenvs.core.game import NOBODY
from cardenvs.core.scene import Card, Pile, Summary, counted, listed, player_name
from cardenvs.games.tricks import GAME, POINT_NAMES, TrickTable


@dataclass(frozen=True)
class Standing:
    """Where each side stands. A side is a player, or partners."""

    names: Sequence[str]
    scores: Sequence[int]
    pips: Sequence[int]
    takers: Sequence[int]
    """The side with each of High, Low and Jack so far, or NOBODY."""
    cards: Sequence[int]
    """The card that makes each of those."""
    victor: int
    """The side that has won the match, or NOBODY."""

    def points(self) -> list[int]:
        """The takers, with that of Game."""
        leaders = [side for side, pips in enumerate(self.pips) if pips == max(self.pips)]
        return [*self.takers, leaders[0] if len(leaders) == 1 else NOBODY]

    def name(self, side: int) -> str:
        return "nobody" if side == NOBODY else self.names[side]

    def runner_up_pips(self) -> int:
        return sorted(self.pips)[-2]


def victor(s: TrickTable) -> int:
    return NOBODY if s.playing or s.single_hand else int(s.score.argmax())


def headline(s: TrickTable, standing: Standing) -> str:
    if standing.victor != NOBODY:
        return f"{standing.names[standing.victor]} wins the match"
    return f"{SUIT_NAMES[s.trump]} are trumps"


def seat_pile(
    s: TrickTable, standing: Standing, seat: int, cards: Sequence[Card], notes: Sequence[str] = ()
) -> Pile:
    side = seat % len(standing.names)
    held = [POINT_NAMES[point] for point, taker in enumerate(standing.takers) if taker == side]
    won = side == standing.victor
    gains = [counted(standing.pips[side], "card point"), *[", ".join(held)] * bool(held)]
    return Pile(
        player_name(seat),
        tuple(cards),
        (*notes, *(["wins the match"] if won else gains)),
        mood="turn" if seat == s.seat else "winner" if won else "",
        score=standing.scores[side],
        dealer=seat == s.dealer,
        in_order=True,
    )


def trick_pile(s: TrickTable, plays: Sequence[tuple[int, int]], winner: int) -> Pile:
    """`plays` are seats and their cards, from the leader on. `winner` has the best so far."""
    cards = (
        Card(int(card), mark="best" * int(seat == winner), played_by=int(seat))
        for seat, card in plays
    )
    notes = (f"taken by {player_name(winner)}",) if len(plays) == s.num_players else ()
    return Pile("trick", tuple(cards), notes, places=int(s.num_players))


def point_piles(standing: Standing) -> tuple[Pile, ...]:
    """The four points, as they are counted."""
    takers = [standing.name(side) for side in standing.points()]
    piles = (
        Pile(name, () if card == NO_CARD else (Card(card),), (taker,), places=1)
        for name, card, taker in zip(POINT_NAMES, standing.cards, takers, strict=False)
    )
    count = f"{max(standing.pips)} to {standing.runner_up_pips()}"
    return *piles, Pile("Game", (), (count, takers[GAME]), score=max(standing.pips))


def tell_card(s: TrickTable, card: int) -> tuple[str, str]:
    """The seat to act plays it: in full, and in short."""
    trumps = s.led != NO_CARD and SUIT[card] == s.trump != SUIT[s.led]
    verb = "leads" if s.led == NO_CARD else "trumps" if trumps else "plays"
    sentence = f"{player_name(s.seat)} {verb}{' with' * int(trumps)} {card_in_words(card)}."
    return sentence, f"{verb} {card_symbol(card)}"


def tell_taking(winner: int, before: Standing, after: Standing) -> str:
    side = winner % len(after.names)
    moved = zip(POINT_NAMES, before.cards, after.cards, after.takers, strict=False)
    gains = [name for name, was, card, taker in moved if card != was and taker == side]
    if pips := after.pips[side] - before.pips[side]:
        gains.append(counted(pips, "card point"))
    return f"{player_name(winner)} takes the trick{', with ' + listed(gains) if gains else ''}."


def tell_count(before: Standing, after: Standing) -> str:
    """The points in order, as far as they are counted."""
    scores = list(before.scores)
    clauses: list[str] = []
    for name, side in zip(POINT_NAMES, after.points(), strict=True):
        if after.victor != NOBODY and scores[after.victor] == after.scores[after.victor]:
            break
        clauses.append(f"{name} {'to' if clauses else 'goes to'} {after.name(side)}")
        if side != NOBODY:
            scores[side] += 1
    sentence = listed(clauses)
    if len(clauses) > GAME:
        sentence += f", on card points of {max(after.pips)} to {after.runner_up_pips()}"
    stop = ", and the count stops there" * (len(clauses) <= GAME)
    return f"{sentence}.{tell_victory(after, stop)} Score: {_scores(after)}."


def tell_victory(standing: Standing, sequel: str = "") -> str:
    if (side := standing.victor) == NOBODY:
        return ""
    return f" With {standing.scores[side]}, {standing.names[side]} wins the match{sequel}."


def _scores(standing: Standing) -> str:
    scores = zip(standing.scores, standing.names, strict=True)
    return ", ".join(f"{score} for {name}" for score, name in scores)


def sum_up_sides(opening: TrickTable, standing: Standing) -> Summary:
    rows, gains = [("Side", "Took", "Card points", "Score")], []
    for side, name in enumerate(standing.names):
        taken = [POINT_NAMES[i] for i, taker in enumerate(standing.points()) if taker == side]
        score, gain = standing.scores[side], standing.scores[side] - int(opening.score[side])
        rows.append((name, ", ".join(taken), str(standing.pips[side]), f"{score} (+{gain})"))
        gains += [f"{name} +{gain}"] * (gain > 0)
    line = ", ".join(gains) or "nobody scores"
    if standing.victor != NOBODY:
        line = f"{standing.names[standing.victor]} wins the match"
    return Summary(line, tuple(rows))


def aim_in_words(episode: str, target: int) -> str:
    if episode == "hand":
        return "One hand is played. Its reward is your points less the other sides' average."
    return f"The first to {counted(target, 'point')} wins the match, even part-way through a count."


def tricks_in_words(follow: str) -> str:
    void = "play anything" if follow == "all_fours" else "must trump if you can"
    return (
        "Follow the suit led or play a trump, as you choose. With none of the suit led, you"
        f" {void}. The highest trump takes the trick, or else the highest card of the suit led."
        " Aces are high, and the winner leads next."
    )


GAME_IN_WORDS = (
    "Game is for the most card points taken: ten 10, ace 4, king 3, queen 2 and jack 1."
    " In a tie nobody scores it."
)


@kernel
def words_key(s: TrickTable) -> int:
    """A move is called the same in every position."""
    return 0

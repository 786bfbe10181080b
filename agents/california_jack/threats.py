"""Ways to sum up two California Jack hands, which the features and the appraisal share."""

from cardenvs.core.cards import EVERY_SUIT, RANK, SUIT_CARDS, TEN
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.intrinsics import put
from cardenvs.core.records import Array
from cardenvs.core.sets import count, highest, lowest
from cardenvs.games.california_jack.rules import beaters, replies
from cardenvs.games.california_jack.state import JACK_POINT, LOW, State

TENS = EVERY_SUIT << TEN


@inlined
def height(cards: int) -> float:
    """The rank of the highest of `cards`, all of one suit, from 0 for none up to 1."""
    return (RANK[highest(cards)] + 1) / 13 if cards else 0.0


@inlined
def small_points(s: State) -> int:
    """Low and Jack: the point cards that their holder can lose."""
    cards: int = s.point_cards[LOW] | s.point_cards[JACK_POINT]
    return cards


@kernel
def threats(s: State, leader: int, follower: int, row: Array, at: int) -> int:
    """Write what the leads from one hand would force upon the other."""
    trumps, points = SUIT_CARDS[s.trump], small_points(s)
    winners = exits = ruffed = catch_point = catch_ten = 0
    leads = leader
    while leads:
        lead, beaten_by = leads & -leads, beaters(s, lowest(leads))
        answers = replies(s, follower, lowest(leads))
        leads ^= lead
        winners |= lead * (not answers & beaten_by)
        exits |= lead * (not answers & ~beaten_by)
        ruffed |= lead * (not answers & ~trumps)
        catch_point |= lead * (not answers & ~points)
        catch_ten |= lead * (not answers & ~TENS)
    cheap, catches = ~(trumps | TENS) * (follower != 0), winners * (follower != 0)
    at = put(row, at, (winners & ~trumps != 0, count(winners & ~trumps) / 2, winners & trumps != 0))
    at = put(row, at, (winners & (TENS | points) != 0, exits & cheap != 0))
    at = put(row, at, (ruffed & cheap != 0, count(ruffed & cheap) / 2, leader & cheap == 0))
    return put(row, at, (catches & catch_point != 0, catches & catch_ten != 0))

"""Seven Up's options and starting positions."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.errors import InputError, whole_numbers
from cardenvs.core.settings import Settings
from cardenvs.games.tricks import MAX_TARGET

from .state import HAND_SIZE, MAX_PLAYERS, PACKET, State

_MOST_POINTS = 5  # In a hand: a turned jack or a gift, and the count. Two turned jacks cost Jack.


class Options(Settings):
    num_players: int = Field(4, ge=2, le=MAX_PLAYERS, description="Seats at the table")
    teams: bool = Field(
        True, description="At four or six seats, the even ones play against the odd ones"
    )
    target: int = Field(7, ge=2, le=MAX_TARGET, description="Points that win a match")
    low: Literal["taker", "holder"] = Field(
        "taker", description="With `holder`, Low goes to the side that played it"
    )
    follow: Literal["all_fours", "suit_or_trump"] = Field(
        "all_fours",
        description="With `suit_or_trump`, a player with none of the suit led must trump if able",
    )
    episode: Literal["match", "hand"] = Field(
        "match", description="`hand` ends when one hand has been played out, and has no target"
    )


def _num_sides(options: Options) -> int:
    return 2 if options.teams and options.num_players % 2 == 0 else options.num_players


def sides(options: Options) -> list[int]:
    return [seat % _num_sides(options) for seat in range(options.num_players)]


def reward_range(options: Options) -> tuple[float, float]:
    rivals = _num_sides(options) - 1
    if options.episode == "match":
        return -1 / rivals, 1.0
    return -(rivals + _MOST_POINTS - 1) / rivals, float(_MOST_POINTS)  # A gift goes to every rival.


def set_options(s: State, options: Options) -> None:
    players = s.num_players = options.num_players
    s.num_sides = _num_sides(options)
    s.deck[:] = range(NUM_CARDS)
    s.deck_size = NUM_CARDS
    s.deck_needed = NUM_CARDS - (NUM_CARDS - HAND_SIZE * players - 1) % (PACKET * players + 1)
    s.target = options.target
    s.low_to_holder = options.low == "holder"
    s.all_fours = options.follow == "all_fours"
    s.single_hand = options.episode == "hand"


def set_position(s: State, position: Mapping[str, Any]) -> dict[str, Any]:
    if position.get("scores") is None:
        return {}
    if s.single_hand:
        raise InputError("scores are for a match: with episode=hand, every side starts at 0")
    scores = whole_numbers("scores", position["scores"], int(s.num_sides), 0, int(s.target) - 1)
    s.score[: len(scores)] = scores
    return {"scores": scores}

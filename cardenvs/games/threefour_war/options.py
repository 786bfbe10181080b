"""ThreeFour War's options and starting positions."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from cardenvs.core.cards import NUM_CARDS
from cardenvs.core.errors import InputError, whole_numbers
from cardenvs.core.settings import Settings

from .state import DUMMY_SIZE, MAX_BETS, MAX_PLAYERS, State

MAX_MONEY = 1_000_000


class Options(Settings):
    num_players: int = Field(4, ge=2, le=MAX_PLAYERS, description="Seats at the table")
    stack: int = Field(50, ge=1, le=MAX_MONEY, description="Each player's money at the start")
    ante: int = Field(5, ge=1, le=MAX_MONEY, description="Paid by everyone, each hand")
    bet: int = Field(5, ge=1, le=MAX_MONEY, description="The size of every bet and raise")
    max_bets: int = Field(3, ge=0, le=MAX_BETS, description="Bets and raises allowed in a round")
    first_peek_price: int = Field(2, ge=1, le=MAX_MONEY, description="The episode's first peek")
    peek_price: int = Field(3, ge=1, le=MAX_MONEY, description="Every later peek")
    peek_limit: Literal["table", "player"] = Field(
        "table", description="Whether an offer sells one peek in all, or one to each player"
    )
    folders_match: bool = Field(False, description="Players who folded pay the matching too")
    starting_pot: int = Field(0, ge=0, le=MAX_MONEY, description="The pot before the first ante")
    max_hands: int = Field(
        200, ge=1, le=100_000, description="After this many hands, the richest player wins"
    )
    episode: Literal["match", "hand"] = Field(
        "match", description="`hand` ends after one hand's matching"
    )


def reward_range(options: Options) -> tuple[float, float]:
    rivals = options.num_players - 1
    if options.episode == "match":
        return -1 / rivals, 1.0
    # Nobody can lose more than their stack and their share of the starting pot.
    most_lost = options.stack + options.starting_pot / options.num_players
    return -most_lost, rivals * most_lost


def set_options(s: State, options: Options) -> None:
    s.num_players = options.num_players
    s.deck[:] = range(NUM_CARDS)
    s.deck_size = NUM_CARDS
    s.deck_needed = 4 * options.num_players + DUMMY_SIZE.sum()
    s.starting_stack = options.stack
    s.ante = options.ante
    s.bet = options.bet
    s.max_bets = options.max_bets
    s.first_peek_price = options.first_peek_price
    s.peek_price = options.peek_price
    s.peek_each = options.peek_limit == "player"
    s.folders_match = options.folders_match
    s.starting_pot = options.starting_pot
    s.max_hands = options.max_hands
    s.single_hand = options.episode == "hand"


def set_position(s: State, position: Mapping[str, Any]) -> dict[str, Any]:
    if position.get("stacks") is None:
        return {}
    most = MAX_PLAYERS * MAX_MONEY
    stacks = whole_numbers("stacks", position["stacks"], int(s.num_players), 0, most)
    funded = [seat for seat, stack in enumerate(stacks) if stack]
    if len(funded) < 2 or sum(stacks) > most:
        raise InputError(f"stacks must give two or more players money, and {most:,} at most in all")
    s.stack[: len(stacks)] = s.opening_stack[: len(stacks)] = stacks
    s.money = sum(stacks) + int(s.pot)
    s.at_table = sum(1 << seat for seat in funded)
    if position.get("dealer") is None:
        s.dealer = next((seat for seat in funded if seat >= s.dealer), funded[0])
    if not s.single_hand:
        s.playing = s.at_table
    return {"stacks": stacks}

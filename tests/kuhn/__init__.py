"""Kuhn poker, written as somebody outside the package would write a game."""

import numpy as np

from cardenvs.core.cards import JACK, card_in_words
from cardenvs.core.compiling import kernel
from cardenvs.core.game import NOBODY, Table
from cardenvs.core.intrinsics import as_record
from cardenvs.core.records import Layout, dtype_of, entry, field
from cardenvs.core.scene import Beat, Card, Pile, Scene, player_name
from cardenvs.core.sets import count, lowest, read_flags, write_flags
from cardenvs.core.settings import Settings
from cardenvs.core.stream import choose

VERSION = 0
ACTIONS = ("pass", "bet")
PASS, BET = range(2)


class Options(Settings):
    pass


class State(Table):
    """Seat `i` holds `deck[i]`."""

    moves = field(np.int8)
    bettors = field(np.int8)


class Observation:
    card = entry("Jack, queen or king", 3)
    bets = entry("Whether you, then your opponent, have bet", 2)
    moves = entry("How many have been made", 4)
    dealer = entry("You dealt")


class Truth(Observation):
    other_card = entry("What `player_1` holds", 3)


STATE, OBSERVATION, TRUTH = dtype_of(State), Layout(Observation), Layout(Truth)
_SEEN, _TRUE = OBSERVATION.dtype, TRUTH.dtype


def set_options(s, options):
    s.num_players, s.deck_size, s.deck_needed = 2, 3, 2
    s.deck[:3] = range(JACK, JACK + 3)


def set_position(s, position):
    return {}


@kernel
def start(s):
    pass


@kernel
def deal(s):
    s.moves = s.bettors = 0
    _pass_the_turn(s)


@kernel
def _pass_the_turn(s):
    if s.moves == 3 or (s.moves == 2 and s.bettors != 1 << s.dealer):
        s.seat, s.legal, s.playing = NOBODY, 0, 0
    else:
        s.seat, s.legal = (s.dealer + 1 + s.moves) & 1, 0b11


@kernel
def play(s, action):
    s.bettors |= action << s.seat
    s.moves += 1
    _pass_the_turn(s)
    s.hands_played += s.seat == NOBODY


@kernel
def payoff(s, seat):
    if count(s.bettors) == 1:
        return 1.0 if s.bettors >> seat & 1 else -1.0
    return (2.0 if s.bettors else 1.0) * (1 if s.deck[seat] > s.deck[1 - seat] else -1)


@kernel
def observe(s, seat, row):
    seen = as_record(row, _SEEN)
    write_flags(1 << s.deck[seat] - JACK, seen.card)
    seen.bets[0], seen.bets[1] = s.bettors >> seat & 1, s.bettors >> 1 - seat & 1
    write_flags(1 << s.moves, seen.moves)
    seen.dealer = s.dealer == seat


@kernel
def reveal(s, row):
    observe(s, 0, row)
    write_flags(1 << s.deck[1] - JACK, as_record(row, _TRUE).other_card)


@kernel
def recall(row, s):
    seen = as_record(row, _SEEN)
    card, moves = read_flags(seen.card), read_flags(seen.moves)
    s.deck[0], s.moves, s.bettors = JACK + lowest(card), lowest(moves), read_flags(seen.bets)
    s.dealer, s.playing = seen.dealer == 0, 0b11
    _pass_the_turn(s)
    return count(card) == 1 and count(moves) == 1


@kernel
def imagine(s, stream):
    s.deck[1] = choose(stream, 0b111 << JACK ^ 1 << s.deck[0])


def scene(s):
    hands = (Pile(player_name(i), (Card(int(s.deck[i]), 1 << i),)) for i in range(2))
    return Scene("Kuhn poker", tuple(hands), ())


def tell_deal(s):
    return Beat(f"{player_name(s.dealer)} deals.", scene(s))


def tell_move(before, action, after):
    beats = [Beat(f"{player_name(before.seat)}: {ACTIONS[action]}.", scene(after))]
    if after.seat == NOBODY and after.bettors in (0, 0b11):
        beats.append(Beat(f"The best card is {card_in_words(after.deck[:2].max())}.", scene(after)))
    return beats


def move_words(s, action):
    return [ACTIONS[action]]

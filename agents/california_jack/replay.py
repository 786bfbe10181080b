"""California Jack's hand, played again from the deal with the cards of one world."""

from cardenvs.core.cards import NO_CARD, NUM_CARDS
from cardenvs.core.compiling import inlined, kernel
from cardenvs.core.sets import count, has, lowest, write_members
from cardenvs.core.stream import Stream, choose, fraction
from cardenvs.games.california_jack.hidden import allowed, cover, unseen
from cardenvs.games.california_jack.rules import deal, top_card
from cardenvs.games.california_jack.state import FIRST, State
from cardenvs.games.tricks import beaters


@kernel
def _card_played(s: State, move: int) -> int:
    cards = s.played
    while cards:
        if s.play_order[lowest(cards)] == FIRST - move:
            return lowest(cards)
        cards &= cards - 1
    return s.led if move == count(s.played) else NO_CARD


@kernel
def _place(then: State, card: int, places: int, stream: Stream) -> int:
    """Put a card in one of these places of the deck, and give the rest."""
    if not places:  # `recall` does not check who drew what.
        return 0
    place = choose(stream, places)
    then.deck[place] = card
    return places ^ 1 << place


@kernel
def rewind(s: State, then: State, stream: Stream) -> None:
    """A card that came unseen is given any of the places from which its holder had drawn."""
    dealt, seat = 2 * s.hand_size, 1 - s.dealer
    places = then.hand  # For now, each seat's places in the deck that are yet to be filled.
    places[seat] = 0x5555555555555 & (1 << dealt) - 1
    places[1 - seat] = places[seat] << 1
    led = NO_CARD
    for move in range(count(s.played) + (s.led != NO_CARD)):
        card = _card_played(s, move)
        if not has(s.shown, card):
            places[seat] = _place(then, card, places[seat], stream)
        if move & 1 and has(beaters(s, led), card):
            loser = 1 - seat
        else:
            loser, seat, led = seat, 1 - seat, card
        if move & 1 and s.top_only and dealt + move < s.deck_size:
            places[loser] |= 1 << dealt + move
    for card in range(NUM_CARDS):
        if has(s.shown, card):
            then.deck[min(s.draw_order[card], s.drawn - 1)] = card
        elif has(s.hand[0] | s.hand[1], card):
            holder = has(s.hand[1], card)
            places[holder] = _place(then, card, places[holder], stream)
    then.hands_played = 0
    deal(then)


@kernel
def next_action(s: State, then: State) -> int:
    return _card_played(s, count(then.played) + (then.led != NO_CARD))


@inlined
def _ways(s: State, cards: int) -> float:
    """In how many orders seat 1 can have drawn these hidden cards, given the suits it lacked."""
    ways, older = 1.0, 0
    for age in range(count(cards) - 1, -1, -1):
        ways, older = ways * max(count(cards & allowed(s, 1, age)) - older, 0), older + 1
    return ways


@kernel
def swap(s: State, stream: Stream) -> bool:
    held, stock = s.hand[1] & ~s.shown, unseen(s, 0) & ~s.hand[1]
    if not (held and stock):
        return False
    pair = 1 << choose(stream, held) | 1 << choose(stream, stock)
    s.hand[1] ^= pair
    return fraction(stream) * _ways(s, held) < _ways(s, held ^ pair)


@kernel
def redeal(s: State, stream: Stream) -> None:
    covered = unseen(s, 0) & ~s.hand[1]
    top = (s.drawn < s.deck_size) << (top_card(s) & 63)
    write_members(s.cards ^ covered ^ top, s.deck)  # Later hands are shuffled from the whole deck.
    cover(s, covered, stream)

"""The end of a ThreeFour War hand, in words and as a table."""

from cardenvs.core.scene import Beat, Summary, listed, player_name
from cardenvs.core.sets import members

from .scene import HALF_NAMES, WAY_NAMES, contest, held_cards, names, scene
from .state import FOUR, HIGH, THREE, State


def tell_showdown(staged: State, end: State) -> list[Beat]:
    """`staged` is the table with its cards turned up and nothing yet paid. It is paid in turn."""
    beats, prizes = [], []
    for half in (THREE, FOUR) if end.in_hand else ():
        winners = members(end.winners[half])
        share = int(end.stack[winners[0]] - staged.stack[winners[0]]) if winners else 0
        staged.winners[half] = end.winners[half]
        staged.stack[winners] += share
        staged.pot -= share * len(winners)
        sentence, deed = _contest(end, half, share)
        beats.append(
            Beat(sentence, scene(staged), half == THREE, f"{HALF_NAMES[half]} half {deed}")
        )
        prizes += [f"{names(end.winners[half])} won {_each(winners, share)}"] if winners else []
    result = listed(prizes) or ("nobody won" if end.in_hand else "everyone folded")
    sentence = " ".join([f"The hand is over: {result}.", *_settlement(staged, end)])
    return [*beats, Beat(sentence, scene(end), deed=f"${end.pot} left in the pot")]


def _each(seats: list[int], dollars: int) -> str:
    return f"${dollars}{' each' * (len(seats) > 1)}"


def _verb(seats: list[int], verb: str) -> str:
    return verb + "s" * (len(seats) == 1)


def _contest(s: State, half: int, share: int) -> tuple[str, str]:
    """In full, and in short."""
    name, played, winners = HALF_NAMES[half], contest(s, half), members(s.winners[half])
    if not played.group:
        return f"Nobody plays for the {name} half, so it stays in the pot.", "not played for"
    totals = {seat: played.total(held_cards(s, seat)) for seat in played.group}
    best, dummy = (
        (max if played.way == HIGH else min)(totals.values()),
        played.total(played.counting),
    )
    leaders = [player_name(seat) for seat in totals if totals[seat] == best]
    sentence = f"The {name} half goes {WAY_NAMES[played.way]}: {listed(leaders)}"
    sentence += f" {'has' if len(leaders) == 1 else 'have'} {best}"
    sentence += ", the best of the players" * (len(totals) > len(leaders))
    sentence += f", against {dummy} for the dummy's best {3 + half}."
    if winners:
        winner = leaders[0] if len(winners) == 1 else "They"
        prize = f"{winner} {_verb(winners, 'win')} {_each(winners, share)}."
        return f"{sentence} {prize}", f"to {listed(leaders)}"
    why = "The dummy wins a tie" if best == dummy else "The dummy wins"
    return f"{sentence} {why}, so this half stays in the pot.", "to the dummy"


def _settlement(paid_out: State, s: State) -> list[str]:
    payers: dict[int, list[int]] = {}
    for seat, dollars in enumerate((paid_out.stack - s.stack).tolist()):
        if dollars:
            payers.setdefault(dollars, []).append(seat)
    payments = [
        f"{listed(list(map(player_name, seats)))} {_verb(seats, 'pay')} {_each(seats, dollars)}"
        for dollars, seats in payers.items()
    ]
    matching = f"Losers match half the pot, or pay all they have: {'; '.join(payments)}."
    news = [matching if payments else "Nobody matches the pot."]
    if not s.pot:
        news += ["The pot is empty."]
    else:
        news += [f"${s.pot} {'carries to the next hand' if s.playing else 'is left in the pot'}."]
    if gone := paid_out.at_table & ~s.at_table:
        news += [f"{names(gone)} {'is' if len(members(gone)) == 1 else 'are'} out of money."]
    if not s.playing and not s.single_hand:
        news += [f"The match goes to {names(s.victors)}."]
    return news


def sum_up(opening: State, s: State) -> Summary:
    rows = {}
    for half in (THREE, FOUR):
        played = contest(s, half)
        for seat in played.group:
            result = "won" if seat in members(s.winners[half]) else "lost"
            total = played.total(held_cards(s, seat))
            rows[seat] = f"{result} with {total} {WAY_NAMES[played.way]}"
    rows |= dict.fromkeys(members(opening.at_table & ~s.in_hand), "folded")
    changes = (s.stack - opening.stack).tolist()
    gains = [f"{player_name(seat)} +${changes[seat]}" for seat in rows if changes[seat] > 0]
    return Summary(
        ", ".join(gains) or f"${s.pot} left in the pot",
        (
            ("Player", "Hand", "Change", "Stack"),
            *(
                (player_name(seat), hand, _signed(changes[seat]), f"${s.stack[seat]}")
                for seat, hand in rows.items()
            ),
            ("pot", "", _signed(int(s.pot - opening.pot)), f"${s.pot}"),
        ),
    )


def _signed(dollars: int) -> str:
    return f"{'-' if dollars < 0 else '+' if dollars else ''}${abs(dollars)}"

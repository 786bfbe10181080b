"""ThreeFour War's rules in brief."""

from cardenvs.core.scene import WINNING, Guide, counted

from .options import Options


def guide(options: Options) -> Guide:
    o, match = options, options.episode == "match"
    buyers = (
        "The first purchase ends the offer." if o.peek_limit == "table" else "Each may buy one."
    )
    rules = {
        "The aim": "Half the pot goes to the best three-card hand, and half to the best four-card"
        " hand. Each must also beat a hidden dummy. "
        + (
            f"The last player with money wins, or the richest after {counted(o.max_hands, 'hand')}."
            if match
            else "One hand is played. Its reward is the change in your money, plus an even share"
            " of the change in the pot."
        ),
        "Totals": "A hand is worth its total. Ten to king count 10, and an ace counts 11 for high"
        " and 1 for low. Suits do not matter.",
        "Betting": f"All ante ${o.ante} and get a down card, then two up-cards, with a round of"
        f" betting after each. Bets and raises are ${o.bet}, at most {o.max_bets} a round, and only"
        " if everyone in the hand can call. The highest total showing goes first.",
        "Peeks": "After each round, those on three cards may pay to turn up a dummy's card for all"
        f" to see: ${o.first_peek_price} for the game's first peek, then ${o.peek_price}. {buyers}",
        "Three or four": "Each then folds, stays on three, or takes a fourth card and so plays for"
        " the 4-card half. If anyone takes one, those still on three may peek and choose again.",
        "High or low": "Each calls high or low. One high call sends the whole group high.",
        "Showdown": "The 3-card dummy plays its best 3 of 4 cards, and the 4-card dummy its best 4"
        " of 6. The dummy wins a tie, and a half that it wins stays in the pot. Everyone who did"
        f" not win pays in half the pot, {'even if' if o.folders_match else 'unless'} they folded.",
    }
    return Guide(tuple(rules.items()), WINNING if match else "dollars")

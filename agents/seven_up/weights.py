"""The numbers in Seven Up's rules of thumb, from `fit_heuristic`.

In `ROUGH`, worths are in points. Only their ratios decide a move, so the fitted ones have no unit.
"""

from typing import Annotated, NamedTuple

from cardenvs.core.compiling import inlined
from cardenvs.games.seven_up.state import State

TABLE_KINDS = ("partners", "two", "alone")


class Weights(NamedTuple):
    """Each field is annotated with a round number, and then its fit for each of `TABLE_KINDS`.

    The fit starts from the round numbers. Features use them too, so keep them.
    """

    # How much likelier a hidden card is to be a trump.
    after_run: Annotated[float, 1.0, 1.53, 2.48, 1.02]  # For each run, since trumps are kept.
    after_claim: Annotated[float, 0.4, 0.75, 0.399, 0.302]
    """For eldest who stood, or a dealer who gave."""
    after_beg: Annotated[float, -0.5, -0.372, -0.128, -0.0721]
    """For eldest who begged and was given a point."""
    per_trick: Annotated[float, 0.1, -0.0017, 0.0398, 0.0754]
    """For each trick played, since trumps are saved."""
    # What a trick brings.
    pip: Annotated[float, 0.15, 0.573, 0.316, 1.18]
    game_settled: Annotated[float, 0.03, 0.0152, 0.0307, 0.0674]
    """How fast card points lose their worth as one side pulls ahead."""
    jack: Annotated[float, 1.0, 3.76, 1.43, 6.98]
    low: Annotated[float, 1.0, 4.66, 1.42, 6.81]
    later_pips: Annotated[float, 1.0, 0.393, 0.441, 0.111]  # From each player still to come.
    lead: Annotated[float, -0.03, -0.0141, -0.00498, -0.00894]  # Having to lead next.
    # Who takes it.
    beats_plain: Annotated[float, 1.0, 1.53, 2.47, 0.736]
    """The chance that a player who can beat a plain card in its suit does."""
    beats_trump: Annotated[float, 1.0, 1.3, 9.75, 1.46]  # The same, when a trump was led.
    reluctance: Annotated[float, 0.3, 2.08, 0.389, 4.29]
    """The stake for which half of those who could would spend a trump."""
    partner_helps: Annotated[float, 0.7, 0.685, 0.472, 0.265]
    """A partner's chance of taking it back, against an opponent's."""
    losing: Annotated[float, 0.9, 0.947, 0.929, 0.539]
    """What a trick lost costs, against what one taken brings."""
    # What a trump is worth in the hand.
    trump: Annotated[float, 0.08, 0.165, 0.0351, 0.198]
    trump_height: Annotated[float, 0.08, 0.878, 0.187, 2.98]  # If no opponent has a higher one.
    trump_pips: Annotated[float, 6.0, 15.6, 36.2, 7.76]  # The card points that it may catch.
    catches_jack: Annotated[float, 0.8, 2.57, 7.8, 2.76]
    catches_low: Annotated[float, 0.3, 1.65, 0.708, 2.57]
    spare_trump: Annotated[float, 0.1, -0.0395, 0.147, 0.0372]  # For each other trump held.
    horizon: Annotated[float, 3.0, 3.99, 26.0, 1.61]
    """The tricks to come at which half of all that is left."""
    exposure: Annotated[float, 0.3, 0.392, 0.187, 0.41]
    """The chance of losing it to a higher trump that an opponent holds."""
    guard: Annotated[float, 0.5, 0.72, 0.506, 0.572]  # How much each other trump lessens that.
    late_exposure: Annotated[float, 0.5, 0.273, 0.225, 0.458]  # How it grows as the tricks run out.
    # What a plain card is worth in the hand.
    plain_safe: Annotated[float, -0.1, -0.055, -0.132, -0.0337]  # The part of its own card points.
    plain_top: Annotated[float, 0.2, 0.408, 0.182, 0.208]
    """And more, if it is the best of its suit."""
    ten_safe: Annotated[float, -0.1, -0.0627, -0.115, -0.0934]
    plain_rank: Annotated[float, 0.3, 0.309, 0.17, 0.11]
    catches_ten: Annotated[float, 0.8, 0.689, 0.244, 1.52]
    last_of_suit: Annotated[float, -0.5, -0.223, -0.407, -0.645]
    # What else a card is worth when it is played.
    trumping: Annotated[float, 0.03, 0.0247, 0.00679, 0.00118]
    """A plain lead, for each player still to come."""
    over_partner: Annotated[float, -0.03, -0.0705, -0.0502, -0.0266]  # Beating a partner's card.
    lead_rank: Annotated[float, 0.003, 0.000573, 0.00186, 0.00124]  # For a plain lead.
    trump_lead: Annotated[float, 0.15, 0.723, 0.165, 0.128]
    draws_jack: Annotated[float, 0.2, 6.05, 0.2, 0.0415]
    draws_low: Annotated[float, 1.5, 5.56, 35.5, 17.9]
    draws_for_own: Annotated[float, 0.6, 0.248, 0.324, 3.0]
    """Drawing trumps, for each point still to be made with lower ones."""
    lead_length: Annotated[float, 0.01, 0.00192, 0.0315, 0.00504]
    """For each other card held in the suit."""
    lead_to_void: Annotated[float, -0.02, -0.00151, -0.00672, -0.0101]
    """For each opponent who has none of the suit."""
    lead_to_partner: Annotated[float, 0.02, 0.00311, 0.0191, 0.00645]
    """For each partner who has none."""
    # What a plain card is worth when discarding.
    keep_rank: Annotated[float, 0.1, 0.147, 0.0813, 0.0539]
    keep_ten: Annotated[float, -0.3, -0.372, -0.385, -3.26]
    keep_ace: Annotated[float, 0.5, 0.845, 0.637, 0.294]
    keep_length: Annotated[float, 0.2, 0.239, 0.0953, 0.265]
    # What the trumps are worth when begging, or answering.
    first_trump: Annotated[float, 0.3, 0.114, 0.253, 0.034]
    more_trumps: Annotated[float, 0.7, 25.5, 437.0, 28.8]
    high_chance: Annotated[float, 3.0, 142.0, 176.0, 168.0]
    low_chance: Annotated[float, 0.4, 0.388, 0.439, 0.569]
    own_jack: Annotated[float, 0.4, 0.305, 0.214, 0.79]
    own_ten: Annotated[float, 0.2, 0.00695, 0.093, 0.058]
    run_prospects: Annotated[float, -0.1, -0.0199, -0.124, -0.101]
    """For each ace, jack or two of the other suits."""
    to_stand: Annotated[float, 1.5, 44.3, 166.0, 51.6]
    to_give: Annotated[float, 2.2, 71.5, 190.0, 103.0]
    stand_per_seat: Annotated[float, -0.15, -0.0547, -0.225, -0.186]
    give_per_seat: Annotated[float, -0.15, -0.223, -0.0708, -0.366]
    stand_when_near: Annotated[float, 0.5, 1.0, 3.37, 0.428]
    """As the player's side nears the target."""
    stand_when_pressed: Annotated[float, -0.5, -0.294, -0.8, -0.0396]  # As a rival does.
    give_when_near: Annotated[float, 0.5, 0.189, 0.408, -0.0811]
    give_when_pressed: Annotated[float, -1.0, -2.57, -0.817, -2.06]
    stand_if_no_gift: Annotated[float, 0.3, 0.151, 0.355, 0.089]


_ROWS = [field.__metadata__ for field in Weights.__annotations__.values()]
_COLUMNS = tuple(map(Weights._make, zip(*_ROWS, strict=True)))
ROUGH, WEIGHTS = _COLUMNS[0], _COLUMNS[1:]


@inlined
def table_kind(s: State) -> int:
    return 2 if s.num_sides > 2 else int(s.num_players == 2)

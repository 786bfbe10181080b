"""The numbers in Seven Up's rules of thumb, from `fit_heuristic`.

In `ROUGH`, worths are in points. Only their ratios decide a move, so the fitted ones have no unit.
"""

from typing import NamedTuple

from cardenvs.core.compiling import inlined
from cardenvs.games.seven_up.state import State


class Weights(NamedTuple):
    # How much likelier a hidden card is to be a trump.
    after_run: float  # For each run, since trumps are kept.
    after_claim: float  # For eldest who stood, or a dealer who gave.
    after_beg: float  # For eldest who begged and was given a point.
    per_trick: float  # For each trick played, since trumps are saved.
    # What a trick brings.
    pip: float
    game_settled: float  # How fast card points lose their worth as one side pulls ahead.
    jack: float
    low: float
    later_pips: float  # From each player still to come.
    lead: float  # Having to lead next.
    # Who takes it.
    beats_plain: float  # The chance that a player who can beat a plain card in its suit does.
    beats_trump: float  # The same, when a trump was led.
    reluctance: float  # The stake for which half of those who could would spend a trump.
    partner_helps: float  # A partner's chance of taking the trick back, against an opponent's.
    losing: float  # What a trick lost costs, against what one taken brings.
    # What a trump is worth in the hand.
    trump: float
    trump_height: float  # If no opponent has a higher one.
    trump_pips: float  # The card points that it may catch.
    catches_jack: float
    catches_low: float
    spare_trump: float  # For each other trump held.
    horizon: float  # The tricks to come at which half of all that is left.
    exposure: float  # The chance of losing it to a higher trump that an opponent holds.
    guard: float  # How much each other trump lessens that.
    late_exposure: float  # How it grows as the tricks run out.
    # What a plain card is worth in the hand.
    plain_safe: float  # The part of its own card points.
    plain_top: float  # And more, if it is the best of its suit.
    ten_safe: float
    plain_rank: float
    catches_ten: float
    last_of_suit: float
    # What else a card is worth when it is played.
    trumping: float  # A plain lead, for each player still to come.
    over_partner: float  # Beating a partner's card.
    lead_rank: float  # For a plain lead.
    trump_lead: float
    draws_jack: float
    draws_low: float
    draws_for_own: float  # Drawing trumps, for each point still to be made with lower ones.
    lead_length: float  # For each other card held in the suit.
    lead_to_void: float  # For each opponent who has none of the suit.
    lead_to_partner: float  # For each partner who has none.
    # What a plain card is worth when discarding.
    keep_rank: float
    keep_ten: float
    keep_ace: float
    keep_length: float
    # What the trumps are worth when begging, or answering.
    first_trump: float
    more_trumps: float
    high_chance: float
    low_chance: float
    own_jack: float
    own_ten: float
    run_prospects: float  # For each ace, jack or two of the other suits.
    to_stand: float
    to_give: float
    stand_per_seat: float
    give_per_seat: float
    stand_when_near: float  # As the player's side nears the target.
    stand_when_pressed: float  # As a rival does.
    give_when_near: float
    give_when_pressed: float
    stand_if_no_gift: float


ROUGH = Weights(
    after_run=1.0,
    after_claim=0.4,
    after_beg=-0.5,
    per_trick=0.1,
    pip=0.15,
    game_settled=0.03,
    jack=1.0,
    low=1.0,
    later_pips=1.0,
    lead=-0.03,
    beats_plain=1.0,
    beats_trump=1.0,
    reluctance=0.3,
    partner_helps=0.7,
    losing=0.9,
    trump=0.08,
    trump_height=0.08,
    trump_pips=6.0,
    catches_jack=0.8,
    catches_low=0.3,
    spare_trump=0.1,
    horizon=3.0,
    exposure=0.3,
    guard=0.5,
    late_exposure=0.5,
    plain_safe=-0.1,
    plain_top=0.2,
    ten_safe=-0.1,
    plain_rank=0.3,
    catches_ten=0.8,
    last_of_suit=-0.5,
    trumping=0.03,
    over_partner=-0.03,
    lead_rank=0.003,
    trump_lead=0.15,
    draws_jack=0.2,
    draws_low=1.5,
    draws_for_own=0.6,
    lead_length=0.01,
    lead_to_void=-0.02,
    lead_to_partner=0.02,
    keep_rank=0.1,
    keep_ten=-0.3,
    keep_ace=0.5,
    keep_length=0.2,
    first_trump=0.3,
    more_trumps=0.7,
    high_chance=3.0,
    low_chance=0.4,
    own_jack=0.4,
    own_ten=0.2,
    run_prospects=-0.1,
    to_stand=1.5,
    to_give=2.2,
    stand_per_seat=-0.15,
    give_per_seat=-0.15,
    stand_when_near=0.5,
    stand_when_pressed=-0.5,
    give_when_near=0.5,
    give_when_pressed=-1.0,
    stand_if_no_gift=0.3,
)
"""Round numbers, from which the fit starts. The features use these, so they must not change."""

TABLE_KINDS = ("partners", "two", "alone")


@inlined
def table_kind(s: State) -> int:
    return 2 if s.num_sides > 2 else int(s.num_players == 2)


PARTNERS = Weights(
    after_run=1.53,
    after_claim=0.75,
    after_beg=-0.372,
    per_trick=-0.0017,
    pip=0.573,
    game_settled=0.0152,
    jack=3.76,
    low=4.66,
    later_pips=0.393,
    lead=-0.0141,
    beats_plain=1.53,
    beats_trump=1.3,
    reluctance=2.08,
    partner_helps=0.685,
    losing=0.947,
    trump=0.165,
    trump_height=0.878,
    trump_pips=15.6,
    catches_jack=2.57,
    catches_low=1.65,
    spare_trump=-0.0395,
    horizon=3.99,
    exposure=0.392,
    guard=0.72,
    late_exposure=0.273,
    plain_safe=-0.055,
    plain_top=0.408,
    ten_safe=-0.0627,
    plain_rank=0.309,
    catches_ten=0.689,
    last_of_suit=-0.223,
    trumping=0.0247,
    over_partner=-0.0705,
    lead_rank=0.000573,
    trump_lead=0.723,
    draws_jack=6.05,
    draws_low=5.56,
    draws_for_own=0.248,
    lead_length=0.00192,
    lead_to_void=-0.00151,
    lead_to_partner=0.00311,
    keep_rank=0.147,
    keep_ten=-0.372,
    keep_ace=0.845,
    keep_length=0.239,
    first_trump=0.114,
    more_trumps=25.5,
    high_chance=142.0,
    low_chance=0.388,
    own_jack=0.305,
    own_ten=0.00695,
    run_prospects=-0.0199,
    to_stand=44.3,
    to_give=71.5,
    stand_per_seat=-0.0547,
    give_per_seat=-0.223,
    stand_when_near=1.0,
    stand_when_pressed=-0.294,
    give_when_near=0.189,
    give_when_pressed=-2.57,
    stand_if_no_gift=0.151,
)
TWO = Weights(
    after_run=2.48,
    after_claim=0.399,
    after_beg=-0.128,
    per_trick=0.0398,
    pip=0.316,
    game_settled=0.0307,
    jack=1.43,
    low=1.42,
    later_pips=0.441,
    lead=-0.00498,
    beats_plain=2.47,
    beats_trump=9.75,
    reluctance=0.389,
    partner_helps=0.472,
    losing=0.929,
    trump=0.0351,
    trump_height=0.187,
    trump_pips=36.2,
    catches_jack=7.8,
    catches_low=0.708,
    spare_trump=0.147,
    horizon=26.0,
    exposure=0.187,
    guard=0.506,
    late_exposure=0.225,
    plain_safe=-0.132,
    plain_top=0.182,
    ten_safe=-0.115,
    plain_rank=0.17,
    catches_ten=0.244,
    last_of_suit=-0.407,
    trumping=0.00679,
    over_partner=-0.0502,
    lead_rank=0.00186,
    trump_lead=0.165,
    draws_jack=0.2,
    draws_low=35.5,
    draws_for_own=0.324,
    lead_length=0.0315,
    lead_to_void=-0.00672,
    lead_to_partner=0.0191,
    keep_rank=0.0813,
    keep_ten=-0.385,
    keep_ace=0.637,
    keep_length=0.0953,
    first_trump=0.253,
    more_trumps=437.0,
    high_chance=176.0,
    low_chance=0.439,
    own_jack=0.214,
    own_ten=0.093,
    run_prospects=-0.124,
    to_stand=166.0,
    to_give=190.0,
    stand_per_seat=-0.225,
    give_per_seat=-0.0708,
    stand_when_near=3.37,
    stand_when_pressed=-0.8,
    give_when_near=0.408,
    give_when_pressed=-0.817,
    stand_if_no_gift=0.355,
)
ALONE = Weights(
    after_run=1.02,
    after_claim=0.302,
    after_beg=-0.0721,
    per_trick=0.0754,
    pip=1.18,
    game_settled=0.0674,
    jack=6.98,
    low=6.81,
    later_pips=0.111,
    lead=-0.00894,
    beats_plain=0.736,
    beats_trump=1.46,
    reluctance=4.29,
    partner_helps=0.265,
    losing=0.539,
    trump=0.198,
    trump_height=2.98,
    trump_pips=7.76,
    catches_jack=2.76,
    catches_low=2.57,
    spare_trump=0.0372,
    horizon=1.61,
    exposure=0.41,
    guard=0.572,
    late_exposure=0.458,
    plain_safe=-0.0337,
    plain_top=0.208,
    ten_safe=-0.0934,
    plain_rank=0.11,
    catches_ten=1.52,
    last_of_suit=-0.645,
    trumping=0.00118,
    over_partner=-0.0266,
    lead_rank=0.00124,
    trump_lead=0.128,
    draws_jack=0.0415,
    draws_low=17.9,
    draws_for_own=3.0,
    lead_length=0.00504,
    lead_to_void=-0.0101,
    lead_to_partner=0.00645,
    keep_rank=0.0539,
    keep_ten=-3.26,
    keep_ace=0.294,
    keep_length=0.265,
    first_trump=0.034,
    more_trumps=28.8,
    high_chance=168.0,
    low_chance=0.569,
    own_jack=0.79,
    own_ten=0.058,
    run_prospects=-0.101,
    to_stand=51.6,
    to_give=103.0,
    stand_per_seat=-0.186,
    give_per_seat=-0.366,
    stand_when_near=0.428,
    stand_when_pressed=-0.0396,
    give_when_near=-0.0811,
    give_when_pressed=-2.06,
    stand_if_no_gift=0.089,
)
WEIGHTS = (PARTNERS, TWO, ALONE)
"""In the order of `TABLE_KINDS`."""

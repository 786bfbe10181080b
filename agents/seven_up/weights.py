"""The numbers in Seven Up's rules of thumb, from `fit_heuristic`. Worths are in points."""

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


# FITTED
WEIGHTS = (ROUGH, ROUGH, ROUGH)

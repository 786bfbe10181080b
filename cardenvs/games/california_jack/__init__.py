"""California Jack: a two-player trick-taking game of the All Fours family."""

from cardenvs.core.cards import NUM_CARDS, card_name

from .hidden import imagine, recall
from .observation import OBSERVATION, TRUTH, observe, reveal
from .options import Options, reward_range, set_options, set_position
from .rules import deal, payoff, play, start
from .scene import scene
from .state import STATE
from .story import move_words, tell_deal, tell_move

VERSION = 0
ACTIONS = tuple(map(card_name, range(NUM_CARDS)))

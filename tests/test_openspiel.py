import numpy as np
import pytest

import cardenvs
from cardenvs.train import evaluate
from tests.helpers import CJ, MINI, WAR

pyspiel = pytest.importorskip("pyspiel")
adapter = pytest.importorskip("cardenvs.envs.ismcts")


def states(game, seed):
    """Each state of a random hand, as OpenSpiel plays it."""
    state, rng = (
        pyspiel.load_game(f"cardenvs_{game}").new_initial_state(),
        np.random.default_rng(seed),
    )
    while not state.is_terminal():
        if not state.is_chance_node():
            yield state
        state = state.child(rng.choice(state.legal_actions()))
    yield state


@pytest.mark.parametrize(
    ("game", "options"),
    [(CJ, {}), (CJ, {"stock": "top_only"}), (WAR, {}), (WAR, {"num_players": 10})],
)
def test_openspiel_accepts_it(game, options):
    pyspiel.random_sim_test(pyspiel.load_game(f"cardenvs_{game}", options), 2, True, False)


def test_it_is_the_same_game_as_the_aec_env(game):
    *decisions, end = states(game, 0)
    dealt = decisions[0].history()
    env = cardenvs.make(game, episode="hand")
    deck = dealt + sorted(set(range(52)) - set(dealt))
    env.reset(options={"dealer": env.spec.num_players - 1, "decks": [deck]})
    for state, action in zip(decisions, end.history()[len(dealt) :], strict=True):
        assert env.agent_selection == f"player_{state.current_player()}"
        assert state.observation_tensor() == env.last()[0]["observation"].tolist()
        assert state.legal_actions_mask() == env.last()[0]["action_mask"].tolist()
        env.step(action)
    assert end.returns() == list(env.rewards.values())


def test_a_resampled_state_looks_the_same_but_is_not_the_truth(game):
    sampler, differed = np.random.default_rng(0).random, 0
    for state in list(states(game, 1))[:-1]:
        player = state.current_player()
        twin = state.resample_from_infostate(player, sampler)
        assert twin.information_state_string(player) == state.information_state_string(player)
        assert (twin.current_player(), twin.legal_actions()) == (player, state.legal_actions())
        other = (player + 1) % state.num_players()
        differed += twin.observation_tensor(other) != state.observation_tensor(other)
    assert differed


def test_its_ismcts_bot_is_an_opponent():
    bot = adapter.ISMCTS(CJ, 0, simulations=30, **MINI)
    assert evaluate(CJ, "random", bot, games=100, **MINI).results[0].reward.mean < 0


def test_a_public_observer_is_refused_and_not_shown_a_hand():
    public = pyspiel.IIGObservationType(True, False, pyspiel.PrivateInfoType.NONE)
    with pytest.raises(cardenvs.InputError, match="one player's view"):
        pyspiel.load_game(f"cardenvs_{CJ}").make_py_observer(public)

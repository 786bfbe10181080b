import json
import warnings

import numpy as np
import pytest

import cardenvs
from cardenvs import agents
from cardenvs.configs.training import read_config
from cardenvs.specs import Spec
from cardenvs.train import evaluate
from tests.helpers import CJ, ROOT, SEVEN, WAR

pytest.importorskip("torch")


@pytest.mark.parametrize(("game", "least"), [(CJ, 0.58), (WAR, 0.36), (SEVEN, 0.52)])
def test_it_beats_the_heuristic(game, least):
    assert evaluate(game, "champion", "heuristic", games=1000).results[0].win_rate.mean > least


def test_it_is_small_and_matches_its_shipped_config(game):
    folder, config = ROOT / "agents" / game, read_config(f"{game}_champion")
    saved = json.loads((folder / "champion.json").read_text())
    assert (folder / "champion.safetensors").stat().st_size < 5e6
    assert 0 <= saved["steps"] - config.steps < config.games * config.rollout
    assert (saved["layers"], saved["temperature"]) == (config.layers, config.temperature)
    assert saved["trained_on"] == [Spec(game, variant).options for variant in config.variants]


@pytest.mark.parametrize(
    ("game", "known", "new"),
    [
        (CJ, {"stock": "top_only"}, {"follow": "all_fours"}),
        (WAR, {"num_players": 7}, {"stack": 900}),
        (SEVEN, {"num_players": 7}, {"target": 50}),
    ],
)
def test_it_says_when_it_was_not_trained_for_the_rules(game, known, new):
    with warnings.catch_warnings(action="error"):
        agent = agents.load("champion", game, **known)
    with pytest.warns(UserWarning, match=f"not trained for {next(iter(new))}="):
        agents.load("champion", game, **new)
    with pytest.warns(UserWarning, match="not trained for"):
        evaluate(game, agent, "random", games=2, **new)


def test_its_value_foretells_its_reward(game):
    agent, batch = agents.load("champion", game, 0), cardenvs.make_batch(game, 500)
    step = batch.reset(seed=0)
    for _ in range(70):
        step = batch.step(agent.act(*step[:2]))
    seats, values = step.seat, agent.value(step.observation)
    assert agent.value(step.observation[0]) == pytest.approx(values[0], abs=1e-4)
    rewards, playing = np.zeros(500), np.ones(500, bool)
    while playing.any():
        actions = np.zeros(500, int)
        actions[playing] = agent.act(step.observation[playing], step.action_mask[playing])
        step = batch.step(actions, active=playing)
        rewards += step.rewards[np.arange(500), seats]
        playing &= ~step.terminated[np.arange(500), seats]
    assert np.polyfit(values, rewards, 1) == pytest.approx([1, 0], abs=0.3)

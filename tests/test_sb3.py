"""Users' own Stable-Baselines3 code."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

import cardenvs
from cardenvs import agents
from cardenvs.envs.sb3 import CardVecEnv
from cardenvs.train import evaluate
from tests.helpers import CJ, WAR, positions, random_actions


def test_sb3_accepts_the_gymnasium_env(game):
    check_env(gymnasium.make(f"cardenvs/{game}-v0", illegal_action="random"))


def test_the_vec_env_pays_and_resets_in_the_same_step():
    envs, rng = CardVecEnv(WAR, 50, opponents="caller"), np.random.default_rng(0)
    envs.seed(0)
    envs.reset()
    paid = []
    for _ in range(60):
        observations, rewards, dones, infos = envs.step(random_actions(envs.action_masks(), rng))
        assert observations[:, envs.layout["to_act"].start].all()
        assert not rewards[~dones].any()
        assert ["terminal_observation" in info for info in infos] == dones.tolist()
        paid += rewards[dones].tolist()
    assert {round(reward, 2) for reward in paid} >= {-0.33, 1}


@pytest.mark.parametrize("native", [True, False])
def test_maskable_ppo_learns_with_no_illegal_action(native):
    if native:
        envs = CardVecEnv(WAR, 2)
    else:
        envs = SubprocVecEnv([partial(gymnasium.make, f"cardenvs:cardenvs/{WAR}-v0")] * 2, "spawn")
    model = MaskablePPO("MlpPolicy", VecMonitor(envs), n_steps=64, n_epochs=1, seed=0).learn(128)
    envs.env_method("set_opponents", "folder")
    envs.close()
    assert model.ep_info_buffer


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, partial(DQN, buffer_size=10)])
def test_a_model_or_its_zip_is_an_agent(algorithm, tmp_path):
    model = algorithm("MlpPolicy", CardVecEnv(CJ, 1), seed=0)
    model.save(tmp_path / "model.zip")
    from_object = evaluate(CJ, model, "random", games=10).results
    assert from_object == evaluate(CJ, f"sb3:{tmp_path}/model.zip", "random", games=10).results
    assert CardVecEnv(CJ, 4, opponents=model).reset().shape[0] == 4
    with pytest.raises(cardenvs.InputError, match="runs code"):
        agents.load(tmp_path / "model.zip", CJ)
    with pytest.raises(cardenvs.InputError, match="observations of shape"):
        evaluate(WAR, model)


def test_a_models_agent_has_its_probabilities():
    model = MaskablePPO("MlpPolicy", CardVecEnv(CJ, 1), seed=0)
    observations, masks = positions(CJ, games=1)
    best = agents.seat_at(model, CJ, 0).probabilities(observations, masks).argmax(axis=1)
    assert (best == model.predict(observations, deterministic=True, action_masks=masks)[0]).all()

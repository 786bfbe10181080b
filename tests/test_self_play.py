"""Credit goes to the seat that earned it, and the noise reduction biases nothing."""

import importlib

import numpy as np
import pytest
import torch
from gymnasium import spaces

import cardenvs
from cardenvs.agents.value_baseline import control_variates
from cardenvs.batch import Step
from cardenvs.configs.training import Config
from cardenvs.train import SeatBuffer, SelfPlayEnv, SelfPlayPPO
from cardenvs.train.learner import Learner
from tests.helpers import CJ, WAR, random_actions


def advantages(moves, onward, gae_lambda):
    """For one game of three seats. A move is its seat, its value, and the rewards it pays."""
    buffer = SeatBuffer(
        len(moves),
        spaces.Box(0, 1, (1,)),
        spaces.Discrete(1),
        gamma=1,
        gae_lambda=gae_lambda,
        num_players=3,
    )
    for seat, value, paid in moves:
        rewards, ended = zip(*((paid.get(s, 0), s in paid) for s in range(3)), strict=True)
        step = Step(0, 1, seat, rewards, ended, False)
        buffer.add_decisions(step, (0, 1), (0, value, 0), step)
    buffer.assign_credit(np.array([onward]))
    return buffer.advantages.ravel()


MOVES = [
    (0, 0.1, {}),
    (1, 0.2, {}),
    (1, 0.3, {}),  # Twice running.
    (2, 0.4, {0: -0.5}),  # Seat 0 goes out on another's move.
    (2, 0.5, {1: -0.5, 2: 1}),  # Seat 1 loses on another's move.
    (0, 0.6, {}),  # A new game, which the rollout's end cuts short.
    (1, 0.7, {}),
]


def test_returns_follow_each_seats_own_rewards():
    returns = advantages(MOVES, [2, 3, 4], gae_lambda=1) + [value for _, value, _ in MOVES]
    assert returns == pytest.approx([-0.5, -0.5, -0.5, 1, 1, 2, 3])


def test_one_step_targets_use_the_same_seats_next_value():
    targets = advantages(MOVES, [2, 3, 4], gae_lambda=0) + [value for _, value, _ in MOVES]
    assert targets == pytest.approx([-0.5, 0.3, -0.5, 0.5, 1, 2, 3])


def test_every_seat_in_play_is_bootstrapped_and_the_games_are_left_alone(game):
    learner = Learner(Config(game=game, games=64))
    batch, before = learner.env.batch, learner.env.batch.state()
    onward = learner.model._look_ahead(learner.env)
    playing = batch.tables["playing"][:, None] >> np.arange(batch.num_players) & 1
    assert (onward != 0)[playing == 1].mean() > 0.95
    assert not onward[playing == 0].any()
    assert (batch.state() == before).all()


def test_the_probability_ratio_is_one_before_the_first_gradient_step(game):
    learner = Learner(Config(game=game, games=16, rollout=8))
    learner.improve()
    learner.model.train = lambda: None
    learner.improve()
    (sample,) = learner.model.rollout_buffer.get()
    _, log_prob, _ = learner.model.policy.evaluate_actions(
        sample[0], sample.actions, sample.action_masks
    )
    assert torch.allclose(log_prob, sample.old_log_prob, atol=1e-5)
    assert sample.action_masks.gather(1, sample.actions[:, None]).all()


@pytest.mark.parametrize(("game", "options"), [(CJ, {"episode": "hand"}), (CJ, {}), (WAR, {})])
def test_luck_averages_zero(game, options):
    batch, rng = cardenvs.make_batch(game, 1000, **options), np.random.default_rng(0)
    step, total = batch.reset(seed=0), 0
    for _ in range(120):
        actions = random_actions(step.action_mask, rng)
        total += control_variates(batch, np.arange(1000), actions)[:, 0]
        step = batch.step(actions)
    assert total.std() > 0.1
    assert abs(total.mean()) < 3.5 * total.std() / np.sqrt(1000)


def test_features_fill_exactly_their_stated_widths(game):
    features = importlib.import_module(f"cardenvs.agents.{game}.features")
    batch = cardenvs.make_batch(game, 1)
    s, row = batch.spec.tables(1)[0], np.full(1000, np.nan, np.float32)
    assert batch.spec.game.recall(batch.reset(seed=0).observation[0], s)
    assert (
        features.state_features(s, features.CONSTANTS, row)
        == features.STATE_SIZE
        == np.isfinite(row).sum()
    )
    assert features.action_features(s, 0, row) == features.ACTION_SIZE


def test_variants_share_out_the_games():
    env = SelfPlayEnv(WAR, 6, variants=[{"num_players": 2}, {"num_players": 10}], stack=20)
    observations = env.reset()
    assert observations[:, env.batch.layout["num_players"]].ravel() == pytest.approx([0.2, 1] * 3)


def test_a_stock_policy_can_use_the_self_play_parts():
    model = SelfPlayPPO("MlpPolicy", SelfPlayEnv(WAR, 16), n_steps=8, batch_size=64, seed=0)
    before = model.policy.parameters_to_vector()
    assert model.learn(256).num_timesteps == 256
    assert (model.policy.parameters_to_vector() != before).any()

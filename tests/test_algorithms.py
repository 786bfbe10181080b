"""What every algorithm must do, and what sets each apart."""

import numpy as np
import pytest
import torch

import cardenvs
from cardenvs.configs.training import ALGORITHMS, Config
from cardenvs.games.threefour_war.state import RAISE
from cardenvs.train import MaskedDQN, evaluate, exploit, train
from cardenvs.train.learner import Learner
from cardenvs.train.opposed import OpposedEnv
from tests.helpers import CJ, MINI, TINY, WAR, positions, random_actions, weights


@pytest.mark.parametrize("algorithm", ["mmd", "dqn"])
def test_it_learns(algorithm, tmp_path):
    settings = {"steps": 200_000, "rollout": 8, "check_games": 4, "threads": 1, "episode": "hand"}
    run = train(CJ, tmp_path, algorithm=algorithm, **settings)
    report = evaluate(CJ, tmp_path, "random", games=1000, episode="hand")
    assert report.results[0].reward.low > 1.5
    observations, masks = positions(CJ, games=2, episode="hand")
    actions = run.model.predict(observations, action_masks=masks, deterministic=True)[0]
    assert (actions == run.agent.probabilities(observations, masks).argmax(axis=1)).mean() > 0.98


@pytest.mark.parametrize("algorithm", ["ppo", "mmd", "dqn"])
@pytest.mark.parametrize("opponent", [None, "random"])
def test_resuming_equals_never_stopping(game, algorithm, opponent, tmp_path):
    settings = TINY | {"algorithm": algorithm, "opponent": opponent, "replay": 2}
    straight = train(game, tmp_path / "straight", steps=1280, **settings)
    half = train(game, tmp_path / "resumed", steps=768, **settings)
    assert weights(half.folder) != weights(straight.folder)
    train(game, half.folder, resume=True, steps=1280, progress=False)
    assert weights(half.folder) == weights(straight.folder)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_diverged_run_stops_and_keeps_its_last_good_policy(algorithm, tmp_path, monkeypatch):
    before = weights(train(CJ, tmp_path, algorithm=algorithm, steps=256, **TINY).folder)
    monkeypatch.setattr("cardenvs.train.algorithms.muon.MOMENTUM", np.nan)
    with pytest.raises(FloatingPointError, match="diverged"):
        train(CJ, tmp_path, resume=True, steps=1024, progress=False)
    assert weights(tmp_path) == before


def test_the_dqns_targets_ignore_illegal_actions():
    def trained(raise_bias):
        """Nobody can raise at this table, so the worth of raising must change nothing."""
        config = Config(game=WAR, options={"max_bets": 0}, algorithm="dqn", games=16, layers=[8])
        learner = Learner(config)
        with torch.no_grad():
            learner.network.head.bias[1 + RAISE] = raise_bias
        learner.improve()
        learner.improve()
        return learner.network.stack[0].weight

    assert torch.equal(trained(0), trained(1000))


def test_a_dqn_transition_runs_to_the_same_seats_next_turn_or_its_end(monkeypatch):
    monkeypatch.setattr("cardenvs.train.self_play.control_variates", lambda *_: 0)
    learner = Learner(Config(game=WAR, options={"stack": 6}, algorithm="dqn", games=8, replay=8))
    assert isinstance(learner.model, MaskedDQN)
    for _ in range(12):  # Past the end of the buffer.
        learner.improve()
    replay = learner.model.replay_buffer
    seats = replay.tables["seat"].reshape(replay.sequels.shape)
    for row, game in np.argwhere(replay.sequels >= 0):
        gap = (replay.sequels[row, game] - row) % replay.buffer_size
        turns = np.roll(seats[:, game], -row)[: gap + 1] == seats[row, game]
        assert turns.nonzero()[0].tolist() == [0, gap]
        assert replay.rewards[row, game] == 0
    endings = replay.rewards[replay.sequels == -1]
    assert (endings.min(), endings.max()) == pytest.approx((-1 / 3, 1))


def test_a_strong_still_magnet_holds_the_policy_and_a_moving_one_lets_it_go():
    def exploitability(**settings):
        shape = {"games": 256, "rollout": 8, "batch_size": 512, "layers": [16], "temperature": 1}
        learner = Learner(Config(game=CJ, options=MINI, algorithm="mmd", **shape, **settings))
        for _ in range(20):
            learner.improve()
        return exploit(CJ, learner.agent(), **MINI).exploitability

    assert exploitability(entropy=3, magnet_rate=0) > 0.7 > exploitability(entropy=3, magnet_rate=1)


def test_a_users_algorithm_is_found_by_its_import_path(tmp_path, monkeypatch):
    (tmp_path / "frozen.py").write_text(
        "from cardenvs.train import SelfPlayPPO\n"
        "class Frozen(SelfPlayPPO):\n"
        "    def anneal(self, config, decay):\n"
        "        super().anneal(config, config.extras['part'])\n"
        "def other(): pass\n"
    )
    monkeypatch.chdir(tmp_path)
    settings = TINY | {"algorithm": "frozen:Frozen", "extras": {"part": 0.0}}
    short, long = (train(CJ, steps=steps, **settings).folder for steps in (1, 1000))
    assert weights(short) == weights(long)
    with pytest.raises(cardenvs.InputError, match="must be a subclass"):
        train(CJ, algorithm="frozen:other")
    with pytest.raises(cardenvs.InputError, match="did you mean 'mmd'"):
        train(CJ, algorithm="mdd")


def test_an_opponent_keeps_its_precision_when_the_learner_works_in_bfloat16():
    dtypes = set()

    class Watchful:
        def act(self, observation, action_mask):
            dtypes.add((torch.ones(1, 1) @ torch.ones(1, 1)).dtype)
            return action_mask.argmax(axis=-1)

    config = Config(game=CJ, games=4, rollout=2, layers=[4], bfloat16=True)
    Learner(config, opponent=Watchful()).improve()
    assert dtypes == {torch.float32}


def test_against_an_opponent_the_learner_is_paid_what_evaluation_finds():
    env, rng = OpposedEnv(WAR, 512, "heuristic", episode="hand"), np.random.default_rng(0)
    env.seed(0)
    env.reset()
    rewards = []
    for step in range(200):
        assert (env.last.seat == env.seats).all()
        _, paid, done, _ = env.step(random_actions(env.action_masks(), rng))
        assert not paid[~done].any()
        rewards += paid[done].tolist() * (step > 20)
    expected = evaluate(WAR, "random", "heuristic", games=40_000, episode="hand").results[0].reward
    assert np.mean(rewards) == pytest.approx(expected.mean, abs=0.25)
    assert expected.high < -0.5

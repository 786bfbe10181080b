"""Tianshou's DQN against `heuristic`. Usage: python tianshou_dqn.py [GAME EPISODE STEPS]"""

import sys

import numpy as np
import torch
from card_network import CardNetwork
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams

import cardenvs
from cardenvs import agents
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "60000")
ENVS, opponent = 32, agents.load("heuristic", game)


class FirstSeat(PettingZooEnv):
    """Moves for the others, or Tianshou would pair a move with the next player's observation."""

    def reset(self, *args, **kwargs):
        seen, info = super().reset(*args, **kwargs)
        return self.others_move(seen), info

    def step(self, action):
        seen = self.others_move(super().step(action)[0])
        return seen, self.env.rewards["player_0"], self.env.terminations["player_0"], False, {}

    def others_move(self, seen):
        while seen["agent_id"] != "player_0" and not self.env.terminations["player_0"]:
            seen = super().step(opponent.act(seen["obs"], seen["mask"]))[0]
        if seen["agent_id"] != "player_0":  # It is out, and the others play on.
            seen["obs"] = self.env.observe("player_0")["observation"]
        return seen


class QNetwork(CardNetwork):
    def forward(self, observations, state=None, info=None):
        advantages, values = super().forward(observations)
        return advantages + values[:, None], state


np.random.seed(0)
torch.manual_seed(0)
envs = DummyVectorEnv([lambda: FirstSeat(cardenvs.make(game, episode=episode))] * ENVS)
envs.seed(0)
network = QNetwork(cardenvs.spec(game))
policy = DiscreteQLearningPolicy(
    model=network, action_space=envs.action_space[0], eps_training=0.15
)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=1.0,
    n_step_return_horizon=3,
    target_update_freq=50,
)
collector = Collector(dqn, envs, VectorReplayBuffer(100_000, ENVS), exploration_noise=True)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=int(steps),
        collection_step_num_env_steps=4 * ENVS,
        update_step_num_gradient_steps_per_sample=1 / 32,
        batch_size=256,
        show_progress=False,
        verbose=False,
    )
)
print(evaluate(game, network, "random", games=2000, episode=episode))

"""Tianshou's DQN against `heuristic`. Usage: python tianshou_dqn.py [GAME EPISODE STEPS]"""

import sys

import gymnasium
import numpy as np
import torch
from gymnasium.spaces import Dict, MultiBinary
from gymnasium.wrappers import TransformObservation
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import cardenvs
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "60000")
ENVS = 32


def one_seat():
    """Tianshou's multi-agent dispatcher would pair a move with the next player's observation."""
    env = gymnasium.make(f"cardenvs/{game}-v0", encoding="features", episode=episode)
    space = Dict(obs=env.observation_space, mask=MultiBinary(int(env.action_space.n)))
    return TransformObservation(env, lambda seen: {"obs": seen, "mask": env.action_masks()}, space)


class Greedy:
    """All that `evaluate` needs."""

    batched, encoding = True, "features"

    def act(self, observation, action_mask):
        return policy(Batch(obs=Batch(obs=observation, mask=action_mask), info={})).act


np.random.seed(0)
torch.manual_seed(0)
envs = DummyVectorEnv([one_seat] * ENVS)
envs.seed(0)
spec = cardenvs.spec(game, encoding="features")
network = Net(
    state_shape=spec.layout.size,
    action_shape=len(spec.actions),
    hidden_sizes=[64, 64],
    dueling_param=({}, {}),
)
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
print(evaluate(game, Greedy(), "random", games=2000, episode=episode))

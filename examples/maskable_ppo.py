"""Stock MaskablePPO against `heuristic`. Usage: python maskable_ppo.py [GAME EPISODE STEPS]"""

import sys

from sb3_contrib import MaskablePPO
from torch import nn

from cardenvs.envs.sb3 import CardVecEnv
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "13000000")

envs = CardVecEnv(game, 1024, opponents="heuristic", episode=episode)
model = MaskablePPO(
    "MlpPolicy",
    envs,
    n_steps=26,
    batch_size=2048,
    n_epochs=1,
    learning_rate=4e-3,
    gamma=1.0,
    gae_lambda=0.6,
    ent_coef=0.01,
    policy_kwargs={"net_arch": {"pi": [64], "vf": [64]}, "activation_fn": nn.ReLU},
    seed=0,
)
model.learn(int(steps))
print(evaluate(game, model, "random", games=2000, episode=episode))

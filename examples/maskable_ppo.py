"""Stock MaskablePPO against `heuristic`. Usage: python maskable_ppo.py [GAME EPISODE STEPS]"""

import sys

import numpy as np
from sb3_contrib import MaskablePPO

from cardenvs.envs.sb3 import CardVecEnv
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "1000000")

envs = CardVecEnv(game, 256, encoding="features", opponents="heuristic", episode=episode)
model = MaskablePPO(
    "MlpPolicy",
    envs,
    n_steps=26,
    batch_size=512,
    n_epochs=1,
    learning_rate=3e-3,
    gamma=1.0,
    gae_lambda=0.7,
    ent_coef=0.01,
    stats_window_size=1000,
    seed=0,
)
while model.num_timesteps < int(steps):
    model.learn(int(steps) // 10 + 1, reset_num_timesteps=False)
    if rewards := [ending["r"] for ending in model.ep_info_buffer]:
        print(f"{model.num_timesteps:>9,} steps: {np.mean(rewards):+.2f} against heuristic")
print(evaluate(game, model, "random", games=2000, episode=episode))

"""Stock MaskablePPO against `heuristic`. Usage: python maskable_ppo.py [GAME EPISODE STEPS]"""

import sys

from sb3_contrib import MaskablePPO

from cardenvs.envs.sb3 import CardVecEnv
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "1000000")

envs = CardVecEnv(game, 256, opponents="heuristic", episode=episode)
model = MaskablePPO(
    "MlpPolicy",
    envs,
    n_steps=52,
    batch_size=1024,
    n_epochs=2,
    learning_rate=2e-3,
    gamma=1.0,
    gae_lambda=0.8,
    ent_coef=0.01,
    seed=0,
)
model.learn(int(steps))
print(evaluate(game, model, "random", games=2000, episode=episode))

"""PPO in plain torch, on the vector env. Usage: python torch_ppo.py [GAME EPISODE STEPS]"""

import sys

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "1000000")
ENVS, ROLLOUT, MINIBATCH, EPOCHS, LAMBDA = 256, 26, 512, 1, 0.7


class Policy(nn.Module):
    batched = True  # `act` has no memory, and takes many games at once.
    encoding = "features"  # So `evaluate` shows it features, and takes its actions as places.

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 1 + actions))

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Categorical, Tensor]:
        outputs = self.layers(observations)
        logits = outputs[:, 1:].masked_fill(masks == 0, -1e8)
        return Categorical(logits=logits, validate_args=False), outputs[:, 0]

    @torch.no_grad()
    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        """All that `evaluate` needs."""
        return self(torch.tensor(observation), torch.tensor(action_mask))[0].mode.numpy()


torch.manual_seed(0)
envs = gymnasium.make_vec(
    f"cardenvs/{game}-v0",
    ENVS,
    encoding="features",
    opponents="heuristic",
    episode=episode,
    autoreset_mode="SameStep",
)
observations, info = envs.reset(seed=0)
policy = Policy(observations.shape[1], info["action_mask"].shape[1])
optimizer = torch.optim.Adam(policy.parameters(), 4e-3)

for _ in range(0, int(steps), ENVS * ROLLOUT):
    rollout = []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            seen = torch.tensor(observations), torch.tensor(info["action_mask"])
            choices, value = policy(*seen)
            action = choices.sample()
            observations, reward, ended, _, info = envs.step(action.numpy())
            outcome = torch.tensor(reward).float(), torch.tensor(~ended)
            rollout.append((*seen, action, choices.log_prob(action), value, *outcome))
        onward = policy(torch.tensor(observations), torch.tensor(info["action_mask"]))[1]

    *stored, values, rewards, going = map(torch.stack, zip(*rollout, strict=True))
    returns = torch.zeros_like(values)
    for t in reversed(range(ROLLOUT)):
        returns[t] = rewards[t] + going[t] * onward
        onward = LAMBDA * returns[t] + (1 - LAMBDA) * values[t]
    advantages = (returns - values) / (returns - values).std()
    columns = [column.flatten(0, 1) for column in (*stored, advantages, returns)]

    for _ in range(EPOCHS):
        for rows in torch.randperm(ENVS * ROLLOUT).split(MINIBATCH):
            seen_then, mask, action, log_prob, advantage, target = (c[rows] for c in columns)
            choices, value = policy(seen_then, mask)
            ratio = (choices.log_prob(action) - log_prob).exp()
            gain = torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
            loss = 0.25 * (value - target) ** 2 - gain - 0.01 * choices.entropy()
            optimizer.zero_grad()
            loss.mean().backward()
            optimizer.step()

print(evaluate(game, policy, "random", games=2000, episode=episode))

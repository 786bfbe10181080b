"""TorchRL's PPO, by self-play. Usage: python torchrl_self_play.py [GAME EPISODE STEPS]"""

import sys

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import cardenvs
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "20000")
BATCH = 1000

torch.manual_seed(0)
env = PettingZooWrapper(
    cardenvs.make(game, encoding="features", episode=episode),
    use_mask=True,
    categorical_actions=True,
    done_on_any=False,
    group_map=MarlGroupMapType.ALL_IN_ONE_GROUP,
    seed=0,
)
spec = cardenvs.spec(game, encoding="features")
policy, critic = (MLP(spec.layout.size, size, num_cells=[64]) for size in (len(spec.actions), 1))
actor = ProbabilisticActor(
    TensorDictModule(policy, [("observation", "observation")], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
ppo = ClipPPOLoss(actor, critic_network=None, entropy_coeff=0.01, functional=False)
optimizer = torch.optim.Adam([*policy.parameters(), *critic.parameters()], 5e-3)


class Greedy:
    """All that `evaluate` needs."""

    batched, encoding = True, "features"

    def act(self, observation, action_mask):
        logits = policy(torch.tensor(observation))
        return logits.masked_fill(torch.tensor(action_mask == 0), -1e8).argmax(dim=1).numpy()


def move(tensordict):
    actor(tensordict["agents"])
    return tensordict


def play_a_game():
    """Each decision, with the reward that the seat which made it went on to get."""
    with torch.no_grad():
        steps = env.rollout(10**6, move)
    seats = steps["agents"]
    seats["return"] = steps["next", "agents", "reward"].sum(0).squeeze(-1).expand(seats.shape)
    return seats[seats["mask"]]


for _ in range(0, int(steps), BATCH):
    games = []
    while sum(map(len, games)) < BATCH:
        games.append(play_a_game())
    batch = torch.cat(games)
    seen = batch["observation", "observation"]
    advantage = batch["return"] - critic(seen).detach().squeeze(-1)
    batch["advantage"] = (advantage / advantage.std()).unsqueeze(-1)
    for _ in range(3):
        for rows in torch.randperm(len(batch)).chunk(4):
            losses, values = ppo(batch[rows]), critic(seen[rows]).squeeze(-1)
            value_loss = (values - batch["return"][rows]).square().mean()
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_entropy"] + 0.1 * value_loss).backward()
            optimizer.step()

print(evaluate(game, Greedy(), "random", games=2000, episode=episode))

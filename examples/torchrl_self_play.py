"""TorchRL's PPO, by self-play. Usage: python torchrl_self_play.py [GAME EPISODE STEPS]"""

import sys

import torch
from card_network import CardNetwork
from tensordict.nn import TensorDictModule
from torchrl.envs import MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import cardenvs
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "30000")
BATCH = 1000

torch.manual_seed(0)
env = PettingZooWrapper(
    cardenvs.make(game, episode=episode),
    use_mask=True,
    categorical_actions=True,
    done_on_any=False,
    group_map=MarlGroupMapType.ALL_IN_ONE_GROUP,
    seed=0,
)
network = CardNetwork(cardenvs.spec(game))
actor = ProbabilisticActor(
    TensorDictModule(network, [("observation", "observation")], ["logits", "value"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
ppo = ClipPPOLoss(actor, critic_network=None, entropy_coeff=0.01, functional=False)
optimizer = torch.optim.Adam(network.parameters(), 5e-3)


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
    advantage = batch["return"] - batch["value"]
    batch["advantage"] = (advantage / advantage.std()).unsqueeze(-1)
    for _ in range(3):
        for rows in torch.randperm(len(batch)).chunk(4):
            losses, values = ppo(batch[rows]), network(batch["observation", "observation"][rows])[1]
            value_loss = (values - batch["return"][rows]).square().mean()
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_entropy"] + 0.1 * value_loss).backward()
            optimizer.step()

print(evaluate(game, network, "random", games=2000, episode=episode))

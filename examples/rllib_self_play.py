"""RLlib's PPO, with one policy in every seat.

Usage: ./on_loopback python rllib_self_play.py [GAME EPISODE STEPS]
"""

import sys

import ray
from card_network import CardNetwork
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

import cardenvs
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "40000")
BATCH = 2000


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        self.network = CardNetwork(cardenvs.spec(game))

    def _forward(self, batch, **kwargs):
        logits, _ = self.network(batch["obs"]["observation"])
        return {"action_dist_inputs": logits.masked_fill(batch["obs"]["action_mask"] == 0, -1e8)}

    def compute_values(self, batch, embeddings=None):
        return self.network(batch["obs"]["observation"])[1]


ray.init(address="local", num_cpus=3, include_dashboard=False, _node_ip_address="127.0.0.1")
register_env("cards", lambda _: PettingZooEnv(cardenvs.make(game, episode=episode)))
algorithm = (
    PPOConfig()
    .environment("cards", disable_env_checking=True)  # Its check plays a move without the mask.
    .env_runners(num_env_runners=2, batch_mode="complete_episodes", sample_timeout_s=600)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
    .training(
        train_batch_size_per_learner=BATCH,
        minibatch_size=250,
        num_epochs=3,
        lr=3e-3,
        gamma=1.0,
        lambda_=0.8,
        vf_loss_coeff=0.3,
        use_kl_loss=False,
    )
    .debugging(seed=0)
    .build_algo()
)
for _ in range(0, int(steps), BATCH):
    algorithm.train()

network = algorithm.get_module("shared").network
print(evaluate(game, network, "random", games=2000, episode=episode))
algorithm.stop()

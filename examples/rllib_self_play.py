"""RLlib's PPO, with one policy in every seat.

Usage: ./on_loopback python rllib_self_play.py [GAME EPISODE STEPS]
"""

import sys

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

import cardenvs
from cardenvs.train import evaluate

game, episode, steps = sys.argv[1:] or ("california_jack", "hand", "10000")
BATCH = 2000


class MaskedModule(DefaultPPOTorchRLModule):
    """RLlib's stock network on the observation, with the mask applied to its logits."""

    batched, encoding = True, "features"  # These and `act` are all that `evaluate` needs.

    def __init__(self, *, observation_space, **kwargs):
        super().__init__(observation_space=observation_space["observation"], **kwargs)
        self.observation_space = observation_space

    def _forward(self, batch, **kwargs):
        return self.masked(super()._forward, **batch["obs"])

    def _forward_train(self, batch, **kwargs):
        return self.masked(super()._forward_train, **batch["obs"])

    def compute_values(self, batch, embeddings=None):
        return super().compute_values({"obs": batch["obs"]["observation"]}, embeddings)

    def masked(self, forward, observation, action_mask):
        outputs = forward({"obs": observation})
        logits = outputs["action_dist_inputs"].masked_fill(action_mask == 0, -1e8)
        return outputs | {"action_dist_inputs": logits}

    def act(self, observation, action_mask):
        seen = {"observation": torch.tensor(observation), "action_mask": torch.tensor(action_mask)}
        return self.forward_inference({"obs": seen})["action_dist_inputs"].argmax(dim=1).numpy()


ray.init(address="local", num_cpus=3, include_dashboard=False, _node_ip_address="127.0.0.1")
register_env(
    "cards", lambda _: PettingZooEnv(cardenvs.make(game, encoding="features", episode=episode))
)
algorithm = (
    PPOConfig()
    .environment("cards", disable_env_checking=True)  # Its check plays a move without the mask.
    .env_runners(num_env_runners=2, batch_mode="complete_episodes", sample_timeout_s=600)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(MaskedModule), model_config={"fcnet_hiddens": [64, 64]})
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

print(evaluate(game, algorithm.get_module("shared"), "random", games=2000, episode=episode))
algorithm.stop()

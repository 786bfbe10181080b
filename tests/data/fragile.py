"""A user's algorithm and agent, which fail on the orders that a test leaves as files."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from cardenvs import agents
from cardenvs.train import SelfPlayPPO


def obey_orders():
    orders = Path(os.environ.get("ORDERS", "."))
    if (orders / "raise").exists():
        raise RuntimeError("told to")
    with suppress(FileNotFoundError):
        (orders / "die once").unlink()
        os.kill(os.getpid(), signal.SIGKILL)


class Fragile(SelfPlayPPO):
    def train(self):
        if self.num_timesteps > 512:
            obey_orders()
        super().train()


class FragileAgent:
    def __init__(self, game, seed, **options):
        self.agent = agents.load("random", game, seed, **options)

    def act(self, observation, mask):
        obey_orders()
        return self.agent.act(observation, mask)

"""The examples that need RLlib, TorchRL or Tianshou. `make test-libraries` installs them."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.helpers import CJ, ROOT, WAR, printed_reward

EXAMPLES = ROOT / "examples"
SCRIPTS = {
    "ray": "rllib_self_play.py",
    "torchrl": "torchrl_self_play.py",
    "tianshou": "tianshou_dqn.py",
}


def trained(library, game, episode, steps):
    """The reward that the example goes on to get against `random`."""
    if not find_spec("tree" if library == "ray" else library):  # Only RLlib's Ray brings `tree`.
        pytest.skip(f"{library} is not installed")
    launcher = [EXAMPLES / "on_loopback"] if library == "ray" else []
    command = [*launcher, sys.executable, EXAMPLES / SCRIPTS[library], game, episode, str(steps)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert "IllegalActionError" not in done.stdout + done.stderr  # RLlib logs it, and goes on.
    return printed_reward(done.stdout)


@pytest.mark.parametrize(
    ("library", "steps"), [("ray", 10_000), ("torchrl", 20_000), ("tianshou", 60_000)]
)
def test_it_learns_california_jack(library, steps):
    assert trained(library, CJ, "hand", steps) > 1


@pytest.mark.parametrize("library", SCRIPTS)
def test_it_trains_with_no_illegal_action_where_players_go_out(library):
    assert -1 / 3 <= trained(library, WAR, "match", 1000) <= 1

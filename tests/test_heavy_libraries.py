"""The examples that need RLlib, TorchRL or Tianshou. `make test-libraries` installs them."""

import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.helpers import CJ, ROOT, WAR

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(
    ("library", "script"),
    [
        ("ray", "rllib_self_play.py"),
        ("torchrl", "torchrl_self_play.py"),
        ("tianshou", "tianshou_dqn.py"),
    ],
)
@pytest.mark.parametrize(("game", "episode"), [(CJ, "hand"), (WAR, "match")])
def test_it_trains_with_no_illegal_action(library, script, game, episode):
    if not find_spec("tree" if library == "ray" else library):  # Only RLlib's Ray brings `tree`.
        pytest.skip(f"{library} is not installed")
    launcher = [EXAMPLES / "on_loopback"] if library == "ray" else []
    command = [*launcher, sys.executable, EXAMPLES / script, game, episode, "1000"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert "IllegalActionError" not in done.stdout + done.stderr  # RLlib logs it, and goes on.
    assert re.search(r"random .* 2,000", done.stdout)

import os
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

import cardenvs

os.environ.setdefault("OMP_NUM_THREADS", "1")  # The tests themselves run side by side.
settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

if not find_spec("torch"):  # The base install.
    collect_ignore = ["test_self_play.py", "test_training.py", "test_sb3.py", "test_foresight.py"]
    collect_ignore += ["test_algorithms.py", "test_durability.py", "test_study.py"]
    collect_ignore += ["test_outsiders.py", "test_resuming.py"]


@pytest.fixture(params=list(cardenvs.GAMES))
def game(request):
    return request.param

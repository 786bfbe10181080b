import os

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


@pytest.fixture(params=list(cardenvs.GAMES))
def game(request):
    return request.param

"""What users have stored must keep working. Never regenerate these files or digests.

If a change needs that, it needs a new version number and a migration.
"""

import hashlib
import json
import shutil

import numpy as np
import pytest

import cardenvs
from cardenvs import agents
from cardenvs.records import read_record
from cardenvs.view.replay import replay
from tests.helpers import ROOT

STORED = ROOT / "tests" / "data" / "stored"


def seen_in_the_record(game):
    views = []
    for env, action in replay(read_record(STORED / game / "record-1.json")):
        views.append(env.last()[0].values())
        env.step(action)
    return tuple(map(np.array, zip(*views, strict=True)))


def expected(game):
    return json.loads((STORED / game / "expected.json").read_text())


def test_version_0_gives_the_same_observations(game):
    observations, masks = seen_in_the_record(game)
    digest = hashlib.sha256(observations.tobytes() + masks.tobytes()).hexdigest()
    assert digest == expected(game)["observations"]


def test_a_seed_gives_the_same_deal(game):
    env = cardenvs.make(game)
    env.reset(seed=0)
    assert env.record().decks[0] == read_record(STORED / game / "record-1.json").decks[0]


def test_a_stored_policy_plays_as_it_did(game):
    pytest.importorskip("torch")
    observations, masks = seen_in_the_record(game)
    agent = agents.load(STORED / game / "run-1", game)
    best = agent.probabilities(observations, masks).max(axis=1)
    assert best == pytest.approx(expected(game)["best_probabilities"], abs=1e-3)
    assert agent.value(observations) == pytest.approx(expected(game)["values"], abs=1e-3)


def test_a_stored_run_resumes(game, tmp_path):
    pytest.importorskip("torch")
    from cardenvs.train import train

    folder = shutil.copytree(STORED / game / "run-1", tmp_path / "run")
    run = train(game, folder, resume=True, steps=2112, progress=False)
    assert [point.steps for point in run.curve] == [0, 2048, 2112]


def test_a_stored_study_goes_on(tmp_path):
    pytest.importorskip("torch")
    from cardenvs.train import study

    folder = shutil.copytree(STORED / "study-1", tmp_path / "study")
    found = study(STORED / "study.toml", folder, workers=1)
    assert not found.failures
    assert [(row.arm, row.steps) for row in found.final[::2]] == [("mmd", 64), ("dqn", 64)]
    stored = json.loads((STORED / "study-1" / "mmd" / "seed-0" / "checks.json").read_text())
    assert found.readings[0].seconds == stored["checks"][0]["seconds"]

"""The published results, and a user's row beside them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cardenvs import InputError
from cardenvs.configs.training import Config
from cardenvs.train import benchmark, evaluate
from cardenvs.train.benchmarking.results import published
from cardenvs.train.benchmarking.tasks import OPPONENT, SEEDS, TASKS

PLAIN = ["ppo", "mmd", "dqn", "nfsp", "psro"]
BRIEF = {"steps": 2048, "seeds": [1, 2], "checks": 1, "workers": 1, "progress": False}
LEARNERS = '''
import numpy as np


class Mute:
    """It learns nothing, and plays its last legal action, which in Leduc never folds."""

    def __init__(self, config):
        self.fails = config.seed == config.extras.get("fail_on")
        self.stride = config.extras.get("stride", 1)

    def learn(self, steps):
        if self.fails:
            raise ValueError("no luck")
        return max(steps, self.stride)

    def agent(self):
        return self

    def act(self, observation, action_mask):
        return int(np.flatnonzero(action_mask)[-1])

    def save(self, folder):
        pass

    def load(self, folder):
        pass


class Raiser(Mute):
    aids, batched = (), True

    def probabilities(self, observations, masks):
        return np.eye(masks.shape[-1])[self.act(observations, masks)]

    def act(self, observations, masks):
        return masks.shape[-1] - 1 - np.flip(masks, -1).argmax(-1)
'''


@pytest.fixture
def learners(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("benchmarked.py").write_text(LEARNERS)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_the_published_rows_are_on_equal_terms(task):
    results = published(task.name)
    assert (results.version, results.measure) == (task.version, task.measure)
    assert list(results.rows) == [*PLAIN, "recipe"]
    assert not results.rows["recipe"].comparable
    for name in PLAIN:
        row = results.rows[name]
        assert row.comparable
        assert row.aids == []
        assert row.config | task.terms() == row.config
        assert len(row.trials) == 4
        sign = -1 if task.is_exact else 1
        best = max(row.trials, key=lambda trial: sign * trial["result"])
        assert row.config | best["settings"] == row.config
        assert (row.payoff_games > 0) == (name == "psro")
    for row in results.rows.values():
        assert [curve[-1][1] for curve in row.curves] == row.seeds
        assert len(row.seeds) == len(SEEDS)
        assert row.mean == pytest.approx(np.mean(row.seeds))
        assert all(1 <= curve[-1][0] / task.steps < 1.05 for curve in row.curves)


def test_the_published_rows_are_of_todays_algorithms():
    pytest.importorskip("torch")
    from cardenvs.train.algorithms import versions

    for task in TASKS:
        for row in published(task).rows.values():
            assert versions(Config.check(row.config, "key")) == row.versions


@pytest.mark.parametrize(
    "task", [t for t in TASKS.values() if not t.is_exact], ids=lambda t: t.name
)
def test_the_opponent_and_the_deals_are_those_of_the_published_rows(task):
    settings = {"games": 10 * task.games, "seeds": "final", "adjust": False, **task.options}
    result = evaluate(task.game, "random", OPPONENT, **settings).results[0]
    found = result.win_rate if task.measure.startswith("win") else result.reward
    assert found.mean == pytest.approx(published(task.name).random)


def test_the_overall_score_is_the_interquartile_mean_of_normalised_runs():
    results = benchmark()
    assert list(results.tasks) == list(TASKS)
    for name, score in results.overall.items():
        tasks = results.tasks.values()
        runs = np.array(
            [(np.array(t.rows[name].seeds) - t.random) / (t.best - t.random) for t in tasks]
        )
        assert score.mean == pytest.approx(stats.trim_mean(runs, 0.25, axis=None))
        assert score.seeds == pytest.approx(stats.trim_mean(runs, 0.25, axis=0))
        assert score.low < score.mean < score.high


def test_the_command_shows_the_published_results_without_torch_and_writes_nothing(tmp_path):
    program = (
        "import sys; sys.modules['torch'] = None; from cardenvs.cli.commands import main; main()"
    )
    words = [sys.executable, "-c", program, "benchmark", "--task", "mini", "--task", "leduc-v1"]
    done = subprocess.run([*words, "--json"], cwd=tmp_path, capture_output=True, check=True)
    found = json.loads(done.stdout)
    assert list(found["tasks"]) == ["mini", "leduc"]
    leduc = found["tasks"]["leduc"]
    assert (leduc["measure"], leduc["steps"]) == ("exploitability", 50_000_000)
    assert leduc["random"] == pytest.approx(2.373611)
    for row in (leduc["rows"]["nfsp"], found["overall"]["nfsp"]):
        assert row["low"] < row["mean"] < row["high"]
        assert len(row["seeds"]) == 5
    assert not list(tmp_path.iterdir())


def test_a_learner_gets_its_row_on_the_tasks_terms_and_is_not_trained_twice(learners):
    settings = {"checks": 1, "rollout": 4096, "workers": 1, "progress": False}
    results = benchmark("benchmarked:Raiser", "big_leduc", **settings)
    task, name = results.tasks["big_leduc"], "benchmarked:Raiser"
    assert list(task.rows) == [*PLAIN, "recipe", name]
    assert task.rows[name].comparable
    assert len(task.rows[name].seeds) == 5
    assert task.rows["ppo"] == published("big_leduc").rows["ppo"]
    assert task.rows[name].mean > max(task.rows["mmd"].seeds)
    assert task.improvement["mmd"].mean == 0 < task.improvement["mmd"].high
    score = (task.random - task.rows[name].mean) / (task.random - task.best)
    assert results.overall[name].mean == pytest.approx(score)
    assert "not comparable" not in str(results)
    folder = Path("runs/benchmark-benchmarked-Raiser")
    assert json.loads((folder / "results.json").read_text()) == json.loads(results.to_json())
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")

    policy = folder / "big_leduc-v0/yours/seed-1/policy.json"
    written = policy.stat().st_mtime_ns
    assert benchmark("benchmarked:Raiser", "big_leduc", **settings) == results
    assert policy.stat().st_mtime_ns == written
    with pytest.raises(InputError, match=r"max_raises.*; choose another --out$"):
        benchmark("benchmarked:Raiser", "big_leduc", **settings, max_raises=5)
    for other in ("ppo", None):
        with pytest.raises(InputError, match="already in use"):
            benchmark(other, "big_leduc", folder)


def test_changed_terms_failed_seeds_and_extra_steps_are_marked(learners):
    changes = {"extras.fail_on": 2, "extras.stride": 30_000_000, "max_raises": 1, "deals": "dev"}
    results = benchmark("benchmarked:Raiser", "leduc", **changes, checks=1, workers=1)
    row = results.tasks["leduc"].rows["benchmarked:Raiser"]
    assert row.differences == ["deals", "options", "steps", "seeds"]
    assert not results.overall["benchmarked:Raiser"].comparable
    assert results.failures == ["leduc, seed 2: ValueError: no luck"]
    assert "benchmarked:Raiser (not comparable)" in str(results)


def test_a_row_of_ours_is_trained_again_with_its_published_settings(learners):
    results = benchmark("mmd", "threefour_war", baseline=True, games=8, **BRIEF)
    rows = results.tasks["threefour_war"].rows
    assert rows["your mmd"].config == rows["mmd"].config | {"baseline": True}
    assert rows["your mmd"].differences == ["steps", "seeds", "games", "baseline", "aids"]
    assert rows["your mmd"].aids == ["baseline"]


def test_a_subclass_begins_with_the_settings_of_what_it_extends(learners):
    from cardenvs.train import MagneticMirrorDescent
    from cardenvs.train.benchmarking.rows import ARM, plan_for

    class Mine(MagneticMirrorDescent):
        pass

    config = plan_for(TASKS["leduc"], Mine, {"entropy": 2.0}).config(ARM, 1)
    assert config.proximity == published("leduc").rows["mmd"].config["proximity"] == 5
    assert config.entropy == 2


@pytest.mark.parametrize(
    ("arguments", "changes", "reason"),
    [
        (
            ("benchmarked:Mute", ["seven_up", "leduc"]),
            {},
            "exact exploitability, but the agent has no",
        ),
        (("ppo", "leduk"), {}, "leduc"),
        (("ppo", "seven_up-v0"), {}, "did you mean 'seven_up-v1'"),
        (("ppo", "leduc"), {"against": ["random"]}, "against"),
        (("pop", "leduc"), {}, "ppo"),
        ((None,), {"steps": 5}, "name an algorithm"),
    ],
)
def test_slips_are_refused_before_anything_is_trained(learners, arguments, changes, reason):
    with pytest.raises(InputError, match=reason):
        benchmark(*arguments, **changes)
    assert not Path("runs").exists()

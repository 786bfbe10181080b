import json
import sys

import pytest

from cardenvs.cli.commands import main
from tests.helpers import CJ, WAR, python


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["cardenvs", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_eval_prints_only_json_and_takes_a_users_factory(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Agent:\n"
        "    def __init__(self, game, seed, **options):\n"
        "        print('chatter', options)\n"
        "    def act(self, observation, mask):\n"
        "        return mask.argmax(axis=-1)\n"
    )
    line = f"eval {WAR} mine:Agent --against folder --games 9 --seeds 5 --set num_players=3 --json"
    report = json.loads(python("-P", "-m", "cardenvs", *line.split(), cwd=tmp_path).stdout)
    assert (report["agent"], report["seeds"], report["options"]["num_players"]) == (
        "mine:Agent",
        5,
        3,
    )
    assert [(result["against"], result["games"]) for result in report["results"]] == [("folder", 9)]


@pytest.mark.parametrize("flags", ["caller,folder,random", "caller --lineup folder,random"])
def test_eval_takes_a_lineup(command, flags):
    report = json.loads(command(f"eval {WAR} heuristic --games 8 --json --lineup {flags}")[1])
    assert [result["against"] for result in report["results"]] == ["caller, folder, random"]


def test_train_then_resume_then_eval(command):
    pytest.importorskip("torch")
    tiny = "--set games=8 --set layers=[8] --set check_games=4 --set threads=1 --set episode=hand"
    assert command(f"train {CJ} --out [red] --steps 256 --seed 3 {tiny}")[0] == 0
    assert "after 512 steps" in command(f"train {CJ} --out [red] --steps 512 --resume")[1]
    status, table, _ = command(f"eval {CJ} [red] --games 10 --set episode=hand")
    assert status == 0
    assert all(word in table for word in ("[red] at california_jack", "random", "heuristic"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval poker random", "choose from california_jack, threefour_war"),
        ("eval poker random", "Add a game of your own with --import MODULE"),
        (f"eval {CJ} heuristc", "did you mean 'heuristic'"),
        (f"eval {CJ} random --against nobody", "choose from random, heuristic"),
        (f"eval {CJ} absent:make", "cannot import 'absent'"),
        (f"eval {CJ} absent:make", "is absent.py in the current folder"),
        (f"eval {CJ} runs/absent", "there is no run folder or policy file at"),
        (f"eval {CJ} absent.py:make", "name the module without .py"),
        (f"eval {CJ} random --set games=3", "unknown california_jack option 'games'"),
        (f"eval {CJ} random --set target=0", "1 to 100"),
        (f"eval {CJ} random --set target", "KEY=VALUE"),
        (f"eval {CJ} random --seeds test", "choose from dev, final"),
        (f"eval {CJ} random --games 0", "games must be a whole number"),
        (f"eval {WAR} random --lineup caller,folder", "must name 3 agents"),
        (f"replay {WAR} --seat 4 --record s.json --out s.html", "seat must be"),
        ("train absent.toml", "choose from california_jack"),
        (f"train {CJ} --set learning_rat=1", "did you mean 'learning_rate'"),
        (f"train {CJ} --set options.stok=top_only", "did you mean 'stock'"),
        (f"train {CJ} --steps 5 --minutes 1", "not both"),
        (f"train {CJ} --seed 1000000000001", "0 to 4,294,967,295"),
    ],
)
def test_a_slip_gets_one_line_and_starts_nothing(command, tmp_path, line, message):
    status, output, errors = command(line)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not list(tmp_path.iterdir())

"""The real `openai` client, against a server on loopback."""

import json
import sys
from functools import partial
from pathlib import Path

import pytest

from cardenvs import InputError, agents
from cardenvs.agents.stored_configs import require_trusted
from cardenvs.cli.commands import main
from cardenvs.configs.training import Config
from cardenvs.core.errors import CallError
from cardenvs.records import read_record
from cardenvs.train import evaluate
from tests.text_agents import serving

pytest.importorskip("openai")
KEY = "sk-not-a-real-key"
MOVE, NO_MOVE = "Move: 1", "Hmm."


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with serving() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.chdir(tmp_path)
        yield server


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["cardenvs", *words])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_settings_reach_the_server_and_tokens_the_report(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/overridden")
    monkeypatch.delenv("OPENAI_API_KEY")
    name = f"chat:org/model:7b?temperature=0&max_tokens=50&concurrency=2&base_url={server.url}"
    assert agents.load(name, "leduc").concurrency == 2
    (usage,) = evaluate("leduc", name, games=6).results[0].usage
    sent = {key: value for key, value in server.requests[0][0].items() if key != "messages"}
    assert sent == {"model": "org/model:7b", "temperature": 0, "max_tokens": 50}
    assert usage.prompt_tokens == sum(map(len, server.answered))
    assert usage.reply_tokens == 5 * usage.calls == 5 * len(server.requests)


def test_failures_that_pass_change_nothing(server):
    name = "chat:m?timeout=0.5&retries=20"  # On a busy machine, other calls may time out too.
    expected = evaluate("leduc", name, games=10)
    server.requests.clear()
    server.fault = {1: 429, 2: 429, 5: 500, 7: "timeout", 12: 429}.get
    assert evaluate("leduc", name, games=10) == expected


@pytest.mark.parametrize("fault", [429, 401, "timeout", "no choices", "broken"])
def test_one_that_lasts_stops_the_command_and_resuming_loses_nothing(server, command, fault):
    words = "eval", "leduc", "chat:m?retries=0", "--games", "10", "--json"
    _, expected, said = command(*words)
    assert said.startswith("This takes about")
    whole, server.answered = sorted(server.answered), []
    server.requests.clear()
    server.fault = lambda number: (401 if fault == "timeout" else fault) if number > 9 else None
    code, out, said = command(*words)
    if fault == "timeout":  # Only now is patience short, so that no sound call can exceed it.
        server.fault = lambda _: fault
        hasty = *words[:2], f"{words[2]}&timeout=0.2", *words[3:]
        code, out, said = command(*hasty, "--records", "runs/eval-2", "--resume")
    assert (code, out) == (1, "")
    assert "--records runs/eval-2 --resume" in said
    assert said.splitlines()[-1].startswith("error: a call to chat:m")
    server.fault = lambda _: None
    assert command(*words, "--records", "runs/eval-2", "--resume")[:2] == (0, expected)
    assert sorted(server.answered) == whole
    assert json.loads(expected)["results"][0]["usage"][0]["calls"] == len(whole)
    assert server.requests[0][1] == f"Bearer {KEY}"
    written = "".join(path.read_text() for path in Path().rglob("*") if path.is_file())
    assert "I think so" in written
    assert KEY not in written + said + expected


def test_a_command_whose_first_call_fails_leaves_no_folder(server, command):
    server.fault = lambda _: 401
    code, _, said = command("eval", "leduc", "chat:m?retries=0", "--games", "2")
    assert code == 1
    assert "check OPENAI_API_KEY" in said
    assert "--resume" not in said
    assert not Path("runs").exists()


@pytest.mark.parametrize("fault", ["empty", "length", "content_filter"])
def test_an_empty_or_cut_short_reply_names_no_move(server, fault):
    server.fault = lambda _: fault
    (result,) = evaluate("leduc", "chat:m", games=4).results
    assert result.illegal_rate == 1
    assert result.usage[0].cut_short == len(server.requests) * (fault != "empty")


def test_a_server_that_gives_up_part_way_makes_no_move(server):
    server.fault = lambda _: "insufficient_system_resource"
    with pytest.raises(CallError, match="gave no reply"):
        evaluate("leduc", "chat:m", games=4)


@pytest.mark.parametrize(
    "decisions",
    [[[MOVE], [NO_MOVE, MOVE]], [[MOVE], [NO_MOVE]], [[NO_MOVE]]],
    ids=["at a first call", "at a second call", "before any move"],
)
@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize("words", ["replay --out a.html --agent", "play --against"])
def test_a_game_that_fails_part_way_keeps_its_replies(
    server, command, monkeypatch, words, concurrency, decisions
):
    texts = [text for replies in decisions for text in replies]
    script = iter([*texts, "never sent"])
    server.reply = lambda *_: next(script)
    server.fault = lambda number: 401 if number > len(texts) else None
    monkeypatch.setattr("builtins.input", lambda _: "1")
    words = *words.split(), f"chat:m?concurrency={concurrency}", "california_jack", "--seed", "0"
    code, _, said = command(*words, "--record", "game.json")
    assert code == 1
    assert said.startswith("This takes about") == (words[0] == "replay")
    kept = read_record("game.json").text_replies.values()
    assert [(each.texts, each.illegal) for each in kept] == [(each, False) for each in decisions]
    assert command("replay", "game.json", "--out", "b.html")[0] == 0


def test_an_evaluation_that_fails_at_a_second_call_does_not_repeat_the_first(server):
    run = partial(evaluate, "leduc", "chat:m?concurrency=1", games=2, records="games")
    server.reply = lambda *_: NO_MOVE
    server.fault = {2: 401}.get
    with pytest.raises(CallError):
        run()
    (usage,) = run(resume=True).results[0].usage
    assert server.requests[2] == server.requests[1] != server.requests[0]
    assert usage.calls == len(server.answered) == 2 * usage.decisions


def test_training_against_it_first_says_what_that_takes(server, capsys):
    pytest.importorskip("torch")
    from cardenvs.train import train

    server.fault = lambda _: 401
    with pytest.raises(CallError):
        train("leduc", opponent="chat:m", games=4, steps=1000)
    assert "one call to chat:m for each of its seats at each of 1,000" in capsys.readouterr().err


def test_a_replay_makes_no_calls_if_its_record_cannot_be_saved(server, command):
    Path("game.json").touch()
    words = "replay", "leduc", "--agent", "chat:m", "--out", "a.html", "--record", "game.json"
    code, _, said = command(*words)
    assert code
    assert "game.json" in said
    assert not server.requests


def test_the_model_must_be_the_same_to_resume_but_not_the_patience(server):
    server.fault = lambda _: 400
    with pytest.raises(CallError):
        evaluate("leduc", "chat:m", games=4, records="games")
    server.fault = lambda _: None
    with pytest.raises(InputError, match="began with agents"):
        evaluate("leduc", "chat:m?temperature=1", games=4, records="games", resume=True)
    evaluate("leduc", "chat:m?concurrency=1&retries=9", games=4, records="games", resume=True)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("chat:", "a model's name"),
        ("chat:m?temprature=1", "did you mean 'temperature'"),
        ("chat:m?concurrency=0", "concurrency cannot be"),
        (f"chat:m?api_key={KEY}", "unknown chat setting 'api_key'"),
        (f"chat:m?base_url=http://me:{KEY}@127.0.0.1/v1", "a key goes in OPENAI_API_KEY"),
        (f"chat:m?base_url=http://127.0.0.1/v1?key={KEY}", "a key goes in OPENAI_API_KEY"),
        ("guided:chat:m", "as a guide"),
    ],
)
def test_a_bad_name_is_refused(name, reason):
    with pytest.raises(InputError, match=reason) as refusal:
        agents.load(name, "leduc")
    assert KEY not in str(refusal.value)


def test_a_stored_config_starts_no_calls():
    config = Config.check({"game": "leduc", "opponent": "chat:m"}, "key")
    with pytest.raises(InputError, match="needs chat:m, which calls a server"):
        require_trusted(config, Path("config.toml"))
    require_trusted(config, Path("config.toml"), named=["chat:m"])

"""The `cardenvs` command. Each command imports what it needs, so that `--help` is quick."""

import re
import sys
import tomllib
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import cardenvs
from cardenvs.core.errors import InputError, MissingExtraError, unknown
from cardenvs.core.importing import import_module
from cardenvs.core.signals import interruptible

app = typer.Typer(
    help="Train, compare, watch and play agents for California Jack and ThreeFour War.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)


def _count(text: str | int) -> int:
    """A whole number, which may be written as 1e6."""
    if type(value := parse_value(str(text))) is not int:
        raise typer.BadParameter(f"{text!r} is not a whole number")
    return value


def count_option(about: str) -> Any:
    return typer.Option(parser=_count, metavar="N", help=about)


Game = Annotated[str, typer.Argument(help=" or ".join(cardenvs.GAMES) + ".", metavar="GAME")]
AGENT_HELP = "An agent's name, a run folder, a policy file, or module:factory."
GameOptions = Annotated[
    list[str] | None, typer.Option("--set", metavar="OPTION=VALUE", help="Set a game option.")
]
Seed = Annotated[int | None, typer.Option(help="For the deals and the agents.")]
Seeds = Annotated[
    str,
    typer.Option(metavar="dev|final|INT", help="The deals. final is for published figures only."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Workers = Annotated[int | None, typer.Option(help="Processes. By default, one for each core.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster to run on.")]
RecordFile = Annotated[Path | None, typer.Option(help="A new file to keep the game in.")]


@app.callback()
def _before_any_command(
    modules: Annotated[
        list[str] | None,
        typer.Option(
            "--import",
            metavar="MODULE",
            help="First import this, for its game, or the network or learner of a stored run.",
        ),
    ] = None,
) -> None:
    if modules:
        sys.path.append(str(Path.cwd()))  # For what they import later, here and in workers.
    with redirect_stdout(sys.stderr):
        for module in modules or []:
            import_module(module)


@app.command()
def train(
    config: Annotated[
        str, typer.Argument(help="A TOML file, or a shipped config's name.", metavar="CONFIG")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The run's folder. By default, the next runs/GAME-N.")
    ] = None,
    steps: Annotated[int | None, count_option("The whole run's length in decisions.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Its length by the clock.")] = None,
    seed: Annotated[int | None, typer.Option(help="For deals, weights and moves.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a config key or a game option."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in --out, or CONFIG's latest.")
    ] = False,
) -> None:
    """Train a policy, by self-play unless it has an opponent. Ctrl-C or SIGTERM saves it."""
    flags = {"steps": steps, "minutes": minutes, "seed": seed}
    given: dict[str, Any] = parse_settings(changes) | {
        key: v for key, v in flags.items() if v is not None
    }
    from cardenvs.configs.training import read_config

    read_config(config).changed(given)  # Refuse a slip before torch's slow import.
    from cardenvs.train import train as run_training

    try:
        run = run_training(config, out, resume=resume, **given)
    except KeyboardInterrupt as interrupt:
        typer.echo(f"Stopped: {interrupt}" if interrupt.args else "Stopped.", err=True)
        raise typer.Exit(130) from None
    typer.echo(f"Saved in {run.folder} after {run.curve[-1].steps:,} steps.")


@app.command("eval")
def evaluate(
    game: Game,
    agent: Annotated[str, typer.Argument(help=AGENT_HELP, metavar="AGENT")],
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="An opponent. By default, each scripted baseline."),
    ] = None,
    lineup: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT,...", help="An agent for each other side, clockwise from AGENT."
        ),
    ] = None,
    games: Annotated[int, count_option("Episodes against each opponent.")] = 10_000,
    seeds: Seeds = "dev",
    options: GameOptions = None,
    records: Annotated[Path | None, typer.Option(help="A new folder to keep each game in.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play AGENT on one side against an opponent on all the others, each deal from every side."""
    given: dict[str, Any] = {"games": games, "seeds": parse_seeds(seeds), "records": records}
    if lineup:  # Each flag is one agent, or several with commas between, unless it is a path.
        names = ([each] if Path(each).exists() else each.split(",") for each in lineup)
        given["lineup"] = [name.strip() for part in names for name in part]
    _report(
        "evaluate", as_json, game, agent, against or None, **given, **parse_options(game, options)
    )


@app.command()
def tournament(
    game: Game,
    entrants: Annotated[list[str], typer.Argument(help=AGENT_HELP, metavar="AGENT...")],
    games: Annotated[int, count_option("Episodes at each table.")] = 2000,
    seeds: Seeds = "dev",
    options: GameOptions = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A new folder for the heat map. By default, the next runs/tournament-N."),
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Play every AGENT against every other on the same deals, and rate and profile them."""
    from cardenvs.core.folders import next_folder

    out = out or next_folder("tournament")
    given = {
        "games": games,
        "seeds": parse_seeds(seeds),
        "out": out,
        "workers": workers,
        "ray": ray,
    }
    _report("tournament", as_json, game, entrants, **given, **parse_options(game, options))
    typer.echo(f"Wrote {out / 'heat_map.png'}.", err=True)


@app.command()
def exploit(
    game: Game,
    agent: Annotated[str, typer.Argument(help=AGENT_HELP, metavar="AGENT")],
    options: GameOptions = None,
    method: Annotated[
        str, typer.Option(metavar="auto|trained", help="auto is exact wherever it can be.")
    ] = "auto",
    steps: Annotated[int, count_option("Decisions to train an exploiter on.")] = 2_000_000,
    games: Annotated[int, count_option("Episodes in which to measure it.")] = 10_000,
    seed: Annotated[int, typer.Option(help="For its training.")] = 0,
    seeds: Seeds = "dev",
    device: Annotated[str, typer.Option(help="Where it trains: cpu, cuda or cuda:N.")] = "auto",
    as_json: AsJson = False,
) -> None:
    """Find how much a best response wins from AGENT: exactly in small games, or else at least."""
    given = {
        "method": method,
        "steps": steps,
        "games": games,
        "seed": seed,
        "seeds": parse_seeds(seeds),
        "device": device,
    }
    _report("exploit", as_json, game, agent, **given, **parse_options(game, options))


@app.command()
def study(
    config: Annotated[
        str, typer.Argument(help="A TOML file, or a shipped study's name.", metavar="CONFIG")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The study's folder. By default, runs/study-CONFIG.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a study key.")
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Train several settings on several seeds at equal budgets. Run it again to go on."""
    from cardenvs.train.studies.plan import read_plan

    given = parse_settings(changes)
    read_plan(config, given)  # Refuse a slip before torch's slow import.
    if _report("study", as_json, config, out, workers=workers, ray=ray, **given).failures:
        raise typer.Exit(1)


def _report(function: str, as_json: bool, *arguments: Any, **keywords: Any) -> Any:
    """Call a function of `cardenvs.train`, and print its results."""
    import rich

    import cardenvs.train

    with redirect_stdout(sys.stderr):  # What a user's agent prints must not spoil the results.
        report = getattr(cardenvs.train, function)(*arguments, progress=True, **keywords)
    if as_json:
        typer.echo(report.to_json())
    else:
        rich.print(report)
    return report


@app.command()
def replay(
    source: Annotated[
        str,
        typer.Argument(help="A record's file, or a game to play afresh.", metavar="RECORD|GAME"),
    ],
    out: Annotated[Path, typer.Option(help="The .html page or .gif to write.")],
    seat: Annotated[
        int | None, typer.Option(help="Leave out all that this seat cannot see.")
    ] = None,
    players: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="AGENT", help="For a fresh game: each seat's, in order."),
    ] = None,
    seed: Seed = None,
    options: GameOptions = None,
    record: RecordFile = None,
) -> None:
    """Write a page that steps through a game, or a GIF of it."""
    from cardenvs.measures.recording import record_game
    from cardenvs.records import read_record, require_new
    from cardenvs.view.exports import check_target, export

    check_target(out)
    if source in cardenvs.GAMES:
        game = record_game(source, players or None, seed, **parse_options(source, options))
    elif not Path(source).exists():
        raise unknown("record or game", source, [*cardenvs.GAMES, "a record's file"])
    elif players or options or seed is not None:
        raise InputError("--agent, --seed and --set are for a fresh game, not for a record")
    else:
        game = read_record(source)
    if record:
        require_new(record)
    export(game, out, seat)
    if record:
        game.save(record)
    typer.echo(f"Wrote {out}.")


@app.command()
def play(
    game: Game,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="Each other seat's, in order. By default, heuristic."),
    ] = None,
    seat: Annotated[int, typer.Option(help="Your seat.")] = 0,
    seed: Seed = None,
    options: GameOptions = None,
    record: RecordFile = None,
) -> None:
    """Play against agents in the terminal."""
    from cardenvs.cli.playing import play as run_game

    run_game(game, against or None, seat, seed, record, **parse_options(game, options))


def parse_seeds(seeds: str) -> str | int:
    return int(seeds) if seeds.removeprefix("-").isdecimal() else seeds


def parse_settings(pairs: list[str] | None) -> dict[str, Any]:
    settings = {}
    for pair in pairs or []:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {pair!r}")
        settings[key] = parse_value(text)
    return settings


def parse_value(text: str) -> Any:
    """As in a TOML file, but text needs no quotes, a point needs no 0, and 1e6 is a count."""
    if re.fullmatch(r"[+-]?(\d*\.\d+|\d+\.|\d+(?=[eE]))([eE][+-]?\d+)?", text):
        number = float(text)
        return int(number) if "e" in text.lower() and number.is_integer() else number
    try:
        literal = text.lower() if text.lower() in ("true", "false") else text
        return tomllib.loads(f"value = {literal}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def parse_options(game: str, pairs: list[str] | None) -> dict[str, Any]:
    """A game's options, checked here so that none can pass for another argument."""
    from cardenvs.specs import Spec

    options = parse_settings(pairs)
    Spec(game, options)
    return options


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        with interruptible():
            app()
    except (InputError, MissingExtraError, FloatingPointError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)

"""The `eval` and `tournament` commands."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from cardenvs.cli.arguments import (
    AGENT_HELP,
    AsJson,
    Game,
    GameOptions,
    Ray,
    Seeds,
    Workers,
    count_option,
    parse_options,
    parse_seeds,
)
from cardenvs.cli.reporting import report
from cardenvs.core.errors import InputError
from cardenvs.core.folders import is_blank, next_folder


def evaluate(
    game: Game,
    agent: Annotated[str, typer.Argument(help=AGENT_HELP, metavar="AGENT")],
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT",
            help="An opponent. Repeat it for a row against each of several. By default, each of the"
            " game's scripted agents, such as random and heuristic.",
        ),
    ] = None,
    lineup: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT,...", help="Different opponents at one table, clockwise from AGENT."
        ),
    ] = None,
    partner: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="In a game with partners, who plays beside AGENT."),
    ] = None,
    games: Annotated[
        int | None,
        count_option("Episodes for each row. By default 10,000, or 100 with a language model."),
    ] = None,
    seeds: Seeds = "dev",
    adjust: Annotated[
        bool | None,
        typer.Option(
            help="Add an estimate with most of the cards' luck taken out. By default it is added"
            " wherever that is quicker than playing more games."
        ),
    ] = None,
    duplicate: Annotated[
        bool | None,
        typer.Option(
            help="Play each deal from every side, so that luck cancels. By default this is done"
            " unless it is found to widen the intervals."
        ),
    ] = None,
    options: GameOptions = None,
    records: Annotated[
        Path | None,
        typer.Option(
            help="Save every game in this new folder. With chat:MODEL they are always saved, by"
            " default in the next runs/eval-N."
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the stopped evaluation in --records.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure an agent against opponents.

    AGENT takes one side, which is a seat or a team of partners, and the opponent takes all the
    others. It prints AGENT's win rate and mean reward, with 95% intervals.

    Example: cardenvs eval california_jack champion --against heuristic
    """
    given: dict[str, Any] = {"games": games, "seeds": parse_seeds(seeds), "resume": resume}
    given |= {"partner": partner, "adjust": adjust, "duplicate": duplicate}
    if lineup:  # Each flag is one agent, or several with commas between, unless it is a path.
        names = ([each] if Path(each).exists() else each.split(",") for each in lineup)
        given["lineup"] = [name.strip() for part in names for name in part]
    given |= parse_options(game, options)
    company = [agent, *(against or ()), *given.get("lineup", ()), partner or ""]
    paid = any(name.startswith("chat:") for name in company) and not (records or resume)
    with next_folder("eval") if paid else nullcontext(records) as folder:
        try:
            report("evaluate", as_json, game, agent, against or None, records=folder, **given)
        except BaseException as stop:
            if folder and paid:
                from cardenvs.measures.journal import discard_if_unused

                discard_if_unused(folder)
            if folder and not (is_blank(folder) or isinstance(stop, InputError | ImportError)):
                typer.echo(f"Stopped. To go on, run it with --records {folder} --resume.", err=True)
            raise
    if paid:
        typer.echo(f"The games and replies are in {folder}.", err=True)


def tournament(
    game: Game,
    entrants: Annotated[list[str], typer.Argument(help=AGENT_HELP, metavar="AGENT...")],
    games: Annotated[
        int | None,
        count_option("Episodes for each pair. By default 2,000, or 100 with a language model."),
    ] = None,
    seeds: Seeds = "dev",
    options: GameOptions = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A new folder for the results. By default, the next runs/tournament-N."),
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Rate several agents against each other.

    Every AGENT plays every other on the same deals. It prints their ratings, their results pair by
    pair, and statistics of how each plays.

    Example: cardenvs tournament california_jack random heuristic champion
    """
    given = {"games": games, "seeds": parse_seeds(seeds), "workers": workers, "ray": ray}
    given |= parse_options(game, options)
    with nullcontext(out) if out else next_folder("tournament") as out:
        report("tournament", as_json, game, entrants, out=out, **given)
    typer.echo(f"Wrote {' and '.join(map(str, sorted(out.glob('*.png'))))}.", err=True)

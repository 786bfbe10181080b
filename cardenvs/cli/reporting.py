"""Printing the results of a measurement."""

import sys
from contextlib import redirect_stdout
from typing import Any

import typer


def report(function: str, as_json: bool, *arguments: Any, **keywords: Any) -> Any:
    """Call a function of `cardenvs.train`, and print its results."""
    import rich

    import cardenvs.train

    with redirect_stdout(sys.stderr):  # What a user's agent prints must not spoil the results.
        results = getattr(cardenvs.train, function)(*arguments, progress=True, **keywords)
    if as_json:
        typer.echo(results.to_json())
    else:
        rich.print(results)
    return results

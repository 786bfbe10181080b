"""Progress bars and tables. Progress goes to standard error, leaving standard output to results."""

import json
from dataclasses import asdict, dataclass

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from cardenvs.view.notebook import as_html

FORMAT = 1


def progress_bar(shown: bool, transient: bool = False) -> Progress:
    console = Console(stderr=True, markup=False, highlight=False, quiet=not shown)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=None),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=transient,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not (shown and console.is_terminal),
    )


@dataclass(frozen=True)
class Printable:
    """Results that print as their `__rich__` tables, or as JSON."""

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2)

    def __rich__(self) -> RenderableType:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        return as_html(self.__rich__())

    def __str__(self) -> str:
        console = Console(color_system=None, width=100)
        with console.capture() as captured:
            console.print(self)
        return captured.get().rstrip()

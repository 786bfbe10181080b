"""Progress bars and tables. Progress goes to standard error, leaving standard output to results."""

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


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


def as_text(renderable: RenderableType) -> str:
    console = Console(color_system=None, width=100)
    with console.capture() as captured:
        console.print(renderable)
    return captured.get().rstrip()

"""Results as HTML tables, for notebooks."""

from collections.abc import Iterable
from html import escape

from rich.console import Group, RenderableType
from rich.table import Table


def as_html(shown: RenderableType) -> str:
    """From a table, a line of text, or a group of those."""
    if isinstance(shown, Group):
        return "\n".join(map(as_html, shown.renderables))
    if not isinstance(shown, Table):
        return f"<p>{escape(str(shown))}</p>"
    title = f"<caption>{escape(str(shown.title))}</caption>" if shown.title else ""
    heading = _row("th", (column.header for column in shown.columns))
    cells = zip(*(column.cells for column in shown.columns), strict=True)
    body = "\n".join(_row("td", row) for row in cells)
    table = f"<table>{title}\n<thead>{heading}</thead>\n<tbody>\n{body}\n</tbody></table>"
    return table + (as_html(shown.caption) if shown.caption else "")


def _row(tag: str, cells: Iterable[RenderableType]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

"""Topics and their records, for a person at a terminal."""

import time

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from gistline.monitoring.problems import Overview, sentence
from gistline.monitoring.status import span
from gistline.monitoring.tail import Line
from gistline.terminal.display import plain

_FIGURES = ("Records", "A minute", "Lag", "Oldest", "Consumers")
_STYLES = {"critical": "bold red", "warning": "bold yellow", "notice": "yellow"}


def topics_table(overview: Overview) -> Group:
    names = (Column(name, no_wrap=True) for name in ("Topic", "Read by"))
    figures = (Column(name, justify="right", overflow="fold") for name in _FIGURES)
    table = Table(*names, *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for status in overview.topics or []:
        unattended = status.stage and not status.consumers
        table.add_row(
            status.name,
            status.stage or "-",
            f"{status.records:,}",
            f"{status.rate * 60:,.0f}",
            f"{status.lag:,}" if status.stage else "-",
            span(status.oldest_seconds) if status.lag else "-",
            str(status.consumers) if status.stage else "-",
            style="bold red"
            if status.lag and status.stage == overview.bottleneck
            else "yellow"
            if unattended
            else None,
        )
    style = _STYLES[overview.problems[0].severity] if overview.problems else "green"
    return Group(table, "", Text(plain(sentence(overview.problems)), style))


def record_text(line: Line) -> Text:
    when = time.strftime("%b %d %H:%M:%S", time.localtime(line["written_at"]))
    said = (plain(line["error"]), "red") if "error" in line else (plain(line["brief"]), "")
    return Text.assemble((when, "dim"), " ", (plain(line["key"][:64]), "cyan"), " ", said)

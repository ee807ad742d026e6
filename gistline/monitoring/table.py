"""Topics and their records, for a person at a terminal."""

import time
from collections.abc import Sequence

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from gistline.monitoring.status import TopicStatus, bottleneck, stage_waits
from gistline.monitoring.tail import Line
from gistline.terminal.display import plain

_FIGURES = ("Records", "A minute", "Lag", "Oldest", "Consumers")


def topics_table(statuses: Sequence[TopicStatus]) -> Group:
    slowest = bottleneck(statuses)
    names = (Column(name, no_wrap=True) for name in ("Topic", "Read by"))
    figures = (Column(name, justify="right", overflow="fold") for name in _FIGURES)
    table = Table(*names, *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for status in statuses:
        unattended = status.stage and not status.consumers
        table.add_row(
            status.name,
            status.stage or "-",
            f"{status.records:,}",
            f"{status.rate * 60:,.0f}",
            f"{status.lag:,}" if status.stage else "-",
            span(status.oldest_seconds) if status.lag else "-",
            str(status.consumers) if status.stage else "-",
            style="bold red" if status.lag and status.stage == slowest else "yellow" if unattended else None,
        )
    return Group(table, "", _verdict(statuses, slowest))


def record_text(line: Line) -> Text:
    when = time.strftime("%b %d %H:%M:%S", time.localtime(line["written_at"]))
    said = (plain(line["error"]), "red") if "error" in line else (plain(line["brief"]), "")
    return Text.assemble((when, "dim"), " ", (plain(line["key"][:64]), "cyan"), " ", said)


def span(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _verdict(statuses: Sequence[TopicStatus], slowest: str | None) -> Text:
    stopped = dict.fromkeys(status.stage for status in statuses if status.stage and not status.consumers)
    verdict = Text(f"No worker runs {', '.join(stopped)}. " if stopped else "", "yellow")
    if slowest:
        return verdict.append(f"Bottleneck: {slowest}, {span(stage_waits(statuses)[slowest])} behind.", "bold red")
    return verdict or Text("Every stage is keeping up.", "green")

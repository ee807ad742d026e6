"""Shows an evaluation to a person."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gistline.evaluation.experiments import CompressionLine, GridLine
from gistline.evaluation.measures import Measures
from gistline.terminal.display import plain


def show_measures(measures: Measures) -> None:
    lines = [f"Messages: {measures.messages}" + (f", {measures.failed} failed or missing" if measures.failed else "")]
    if measures.wer is not None:
        lines.append(f"Word error rate: {measures.wer:.1%}")
    if slots := measures.slot_error:
        lines += [
            f"Slot error: {slots.rate:.1%} ({slots.missing} of {slots.slots} missing, {slots.superseded} superseded)",
            "Slots kept: " + ", ".join(f"{kind} {share:.0%}" for kind, share in slots.kept.items()),
        ]
    if measures.phones_exact is not None:
        lines.append(f"Phone numbers exactly right: {measures.phones_exact:.1%} of messages")
    Console().print(Text(plain("\n".join(lines))))
    for task, found in (("Priority", measures.priority), ("Category", measures.category), ("Spam", measures.spam)):
        if found:
            _show(
                f"{task}: {found.accuracy:.1%} of {found.messages}",
                ["true \\ given", *next(iter(found.confusion.values()))],
                ([true, *map(str, given.values())] for true, given in found.confusion.items()),
            )


def show_grid(lines: Sequence[GridLine]) -> None:
    for task, text in dict.fromkeys((line.task, line.text) for line in lines):
        _show(
            f"N-gram models alone, by order: {task}, {text} text",
            ["", *(str(order) for order, _ in enumerate(lines[0].accuracies, 1))],
            (
                [f"{line.representation}, {line.smoothing}", *(f"{share:.0%}" for share in line.accuracies)]
                for line in lines
                if (line.task, line.text) == (task, text)
            ),
        )


def show_compression(lines: Sequence[CompressionLine]) -> None:
    _show(
        "Slot error by summary.compression",
        ["", *lines[0].slot_errors],
        ([f"{line.method}, {line.text}", *(f"{rate:.0%}" for rate in line.slot_errors.values())] for line in lines),
    )


def _show(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    """Labels are the operator's text, never markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for place, name in enumerate(header):
        table.add_column(Text(plain(name)), justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console().print(Text(f"\n{title}", "bold"), table)

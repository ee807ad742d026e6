"""Progress on standard error: a bar in a terminal, and otherwise a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import click

from gistline.terminal.display import progress_bar

_LINE_SECONDS = 10


class Progress:
    def __init__(self, doing: str, total: int) -> None:
        self._doing, self._total, self._done = doing, total, 0
        self._said_at = time.monotonic()
        self._bar = progress_bar()
        self._task = self._bar.add_task(doing, total=total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def advance(self) -> None:
        self._done += 1
        self._total = max(self._total, self._done)
        self._bar.update(self._task, completed=self._done, total=self._total)
        if self._bar.disable and time.monotonic() - self._said_at > _LINE_SECONDS:
            self._said_at = time.monotonic()
            click.echo(f"{self._doing}: {self._done:,} of about {self._total:,}", err=True)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Take the bar off the screen while the body prints."""
        if shared := sys.stdout.isatty():
            self._bar.stop()
        yield
        if shared:
            self._bar.start()

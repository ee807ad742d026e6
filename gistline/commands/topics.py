"""`gistline topics`."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.errors import GistlineError
from schemas.settings import Settings
from streams.runtime.topics import TOPICS, Topic

if TYPE_CHECKING:
    from gistline.monitoring.topic_client import Source

_WATCH_SECONDS = 1


@click.command(short_help="Show each topic's rate, lag and consumers, or its records.")
@click.option("--watch", is_flag=True, help="Keep showing, until Ctrl-C.")
@click.option("--tail", type=click.Choice(TOPICS), metavar="TOPIC", help=f"One of {', '.join(TOPICS)}.")
@json_option
@with_settings("kafka.brokers")
def command(watch: bool, tail: str | None, as_json: bool, settings: Settings) -> None:
    """Show each topic's rate, lag, oldest waiting record and consumers, and say what is wrong.

    With --tail, show a topic's last ten records, decoded. They hold private text. With no broker, it asks the
    `gistline serve` that runs with the same settings.
    """
    import asyncio

    from gistline.monitoring.topic_client import open_source
    from gistline.terminal.logs import log_nothing

    async def show() -> None:
        async with open_source(settings) as source:
            if tail:
                await _show_records(source, TOPICS[tail], watch, as_json)
            elif as_json:
                await _print_statuses(source, watch)
            else:
                await _show_table(source, watch)

    log_nothing()
    with suppress(KeyboardInterrupt):
        asyncio.run(show())


async def _show_records(source: "Source", topic: Topic, watch: bool, as_json: bool) -> None:
    from rich.console import Console

    from gistline.monitoring.table import record_text

    console, shown = Console(highlight=False, soft_wrap=True), False
    async for line in source.tail(topic, watch):
        shown = True
        if as_json:
            print_json(line)
        else:
            console.print(record_text(line))
    if not shown:
        click.echo(f"The {topic.name} topic holds no records.", err=True)


async def _print_statuses(source: "Source", watch: bool) -> None:
    import asyncio
    import time

    from msgspec.structs import asdict

    while True:
        overview, now = await source.overview(), round(time.time(), 3)
        problems = [problem.kind for problem in overview.problems]
        for status in overview.topics or []:
            slowest = bool(status.lag) and status.stage == overview.bottleneck
            print_json({"at": now, **asdict(status), "bottleneck": slowest, "problems": problems})
        if not watch:
            return
        await asyncio.sleep(_WATCH_SECONDS)


async def _show_table(source: "Source", watch: bool) -> None:
    """A watch that has started outlasts an outage, and shows it in place of figures that would be stale."""
    import asyncio

    from rich.console import Console, RenderableType
    from rich.live import Live
    from rich.text import Text

    from gistline.monitoring.table import topics_table

    console = Console(highlight=False)
    view: RenderableType = topics_table(await source.overview())
    if not watch:
        console.print(view)
        return
    with Live(console=console, auto_refresh=False) as live:
        while True:
            if console.is_terminal:
                live.update(view, refresh=True)
            else:
                console.print(view, "")
            await asyncio.sleep(_WATCH_SECONDS)
            try:
                view = topics_table(await source.overview())
            except GistlineError as error:
                view = Text(f"{error} Trying again.", "bold red")

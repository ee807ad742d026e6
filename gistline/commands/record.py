"""`gistline record`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gistline.replay.cli.options import selection_options, stage_option
from gistline.terminal.options import json_option, with_settings
from schemas.settings import Settings

if TYPE_CHECKING:
    from streams.ledger.selection import Selection


@click.command(short_help="Save stored traffic to a file.")
@click.argument("file", type=click.Path(path_type=Path))
@stage_option
@json_option
@with_settings("kafka.brokers")
@selection_options
def command(file: Path, stage: str, selection: "Selection", as_json: bool, settings: Settings) -> None:
    """Save voicemails that Kafka holds to a new FILE, with their timing and results, for `gistline play`.

    The file holds private speech and text. `gistline erase` reaches it while it stays where it is. It never expires, so
    delete it when you are done.
    """
    import asyncio

    from gistline.replay.cli.runs import record
    from gistline.terminal.logs import log_nothing

    log_nothing()
    sys.exit(0 if asyncio.run(record(settings, stage, selection, file, as_json)) else 1)

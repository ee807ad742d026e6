"""`gistline replay`."""

import os
import sys
from typing import TYPE_CHECKING

import click

from gistline.replay.cli.options import Request, request_options, selection_options, stage_option
from gistline.terminal.options import with_settings
from schemas.settings import Settings

if TYPE_CHECKING:
    from streams.ledger.selection import Selection


@click.command(short_help="Run stored traffic again, and show what changed.")
@stage_option
@request_options
@with_settings("kafka.brokers", "threads", "recognition.engine", "recognition.model")
@selection_options
def command(stage: str, selection: "Selection", request: Request, settings: Settings) -> None:
    """Run voicemails that Kafka holds through the stages again, in this process, and show what changed.

    It writes to no topic, moves no offset, and texts nobody without --send. To try new weights on last night's traffic:

    gistline replay --since 12h --from summary --set summary.model=DIR
    """
    import asyncio

    from gistline.replay.cli.runs import replay
    from gistline.terminal.logs import log_nothing

    log_nothing()
    os.nice(10)  # Workers on the same host come first.
    sys.exit(0 if asyncio.run(replay(settings, stage, selection, request)) else 1)

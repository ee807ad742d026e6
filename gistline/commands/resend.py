"""`gistline resend`."""

import sys
from typing import TYPE_CHECKING

import click

from gistline.replay.cli.options import Request, given_settings, selection_options, yes_option
from gistline.terminal.options import json_option, with_settings
from schemas.settings import Settings

if TYPE_CHECKING:
    from streams.ledger.selection import Selection


@click.command(short_help="Send again the SMS that did not arrive.")
@click.option("--even-delivered", is_flag=True, help="Also repeat texts that have arrived, or may have.")
@yes_option
@json_option
@with_settings()
@selection_options
def command(selection: "Selection", even_delivered: bool, yes: bool, as_json: bool, settings: Settings) -> None:
    """Queue again the texts and plain notices that failed, expired or were withheld. It says how many first, and asks.

    The texts come from the ledger, so it needs no broker and no model. The running service sends them.

    gistline resend --since 12h --config gistline.toml
    """
    import asyncio

    from gistline.replay.cli.resend import resend

    request = Request(as_json=as_json, send=True, even_delivered=even_delivered, yes=yes, changed=given_settings())
    sys.exit(0 if asyncio.run(resend(settings, selection, request)) else 1)

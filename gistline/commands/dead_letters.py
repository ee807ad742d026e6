"""`gistline dead-letters`."""

import sys
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gistline.replay.cli.options import Request, given_settings, selection_options, yes_option
from gistline.terminal.options import json_option, with_settings
from schemas.settings import Settings
from streams.runtime.topics import STAGES

if TYPE_CHECKING:
    from streams.ledger.selection import Selection

T = TypeVar("T")

_stage_option = click.option(
    "--stage",
    type=click.Choice(["intake", *STAGES, "sweeper"]),
    metavar="STAGE",
    help="Only those that failed in this stage, or in intake or sweeper.",
)


@click.group(short_help="List, inspect and retry what a stage gave up on.")
def command() -> None:
    """A voicemail that a stage gives up on leaves a dead letter, and its subscriber gets a plain notice."""


@command.command("list")
@_stage_option
@click.option("--resolved", is_flag=True, help="Also those that have had their text since.")
@json_option
@with_settings("kafka.brokers")
@selection_options
def list_(selection: "Selection", stage: str | None, resolved: bool, as_json: bool, settings: Settings) -> None:
    """List each voicemail's latest dead letter, oldest first, and the commonest causes."""
    from gistline.replay.cli.dead_letters import list_letters

    _run(list_letters(settings, selection, stage, resolved, as_json))


@command.command()
@click.argument("id_", metavar="ID")
@json_option
@with_settings("kafka.brokers")
def show(id_: str, as_json: bool, settings: Settings) -> None:
    """Show one, with its voicemail's history and the failed record. The record may hold private text."""
    from gistline.replay.cli.dead_letters import show_letter

    _run(show_letter(settings, id_.strip(), as_json))


@command.command()
@_stage_option
@yes_option
@json_option
@with_settings("kafka.brokers")
@selection_options
def retry(selection: "Selection", stage: str | None, yes: bool, as_json: bool, settings: Settings) -> None:
    """Send those that `list` shows through the live flow again. It says how many first, and asks.

    Each that now works is texted, after its plain notice. To try a fix without texting anyone: gistline replay --id ID
    """
    from gistline.replay.cli.dead_letters import retry_letters

    request = Request(as_json=as_json, yes=yes, changed=given_settings())
    sys.exit(0 if _run(retry_letters(settings, selection, stage, request)) else 1)


def _run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    from gistline.terminal.logs import log_nothing

    log_nothing()
    return asyncio.run(work)

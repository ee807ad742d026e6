"""`gistline run`."""

import sys
from pathlib import Path

import click

from gistline.terminal.options import json_option, print_json, voicemail_arguments, with_settings
from schemas.settings import Settings


@click.command(short_help="Turn voicemails into SMS, in one process.")
@voicemail_arguments
@json_option
@with_settings("delivery.smsc", "threads", "recognition.engine", "recognition.model")
def command(paths: tuple[Path, ...], recipient: str, caller: str, as_json: bool, settings: Settings) -> None:
    """Take voicemails through the whole flow, in one process.

    A PATH is an audio file, a folder, a mail message or a manifest.jsonl. The SMS go to a simulator, unless --smsc or
    the settings name a real destination; then the same voicemail is never sent twice.

    The first run downloads the models and builds them, which `gistline models` does ahead of time.
    """
    import asyncio

    from gistline.batch.run import run_batch, simulates
    from gistline.engines import prepare_models
    from gistline.engines.text.flow import SAMPLE_RECIPIENT
    from gistline.sources.files import find_items
    from gistline.subscribers.contacts import load_contacts
    from gistline.subscribers.directory import load_directory
    from gistline.terminal.display import show_result
    from gistline.terminal.logs import log_nothing
    from gistline.terminal.progress import Progress
    from streams.ledger.result_record import RunResult

    log_nothing()
    fallback = SAMPLE_RECIPIENT if simulates(settings) else ""
    directory, contacts = load_directory(settings), load_contacts(settings)
    items = list(find_items(paths, recipient, caller, directory=directory, contacts=contacts, fallback=fallback))
    prepare_models(settings)
    failures = 0
    problems: set[str] = set()

    def report(result: RunResult) -> None:
        nonlocal failures
        failures += result["status"] == "failed" or result["delivery"] in ("failed", "expired")
        problems.update([result["delivery_error"]] if "delivery_error" in result else [])
        progress.advance()
        with progress.aside():
            if as_json and result["status"] == "failed":
                click.echo(f"{result['id']!r} failed: {result['error']}", err=True)
            (print_json if as_json else show_result)(result)

    with Progress("Listening", len(items)) as progress:
        asyncio.run(run_batch(items, settings, report))
    for problem in problems:
        click.echo(f"Error: {problem} What is queued goes out with the next run.", err=True)
    sys.exit(1 if failures or problems else 0)

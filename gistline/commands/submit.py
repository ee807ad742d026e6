"""`gistline submit`."""

import sys
from pathlib import Path

import click

from gistline.terminal.options import json_option, print_json, voicemail_arguments, with_settings
from schemas.errors import SettingsError
from schemas.settings import Settings


@click.command(short_help="Put voicemails on Kafka.")
@voicemail_arguments
@json_option
@with_settings("kafka.brokers")
def command(paths: tuple[Path, ...], recipient: str, caller: str, as_json: bool, settings: Settings) -> None:
    """Store voicemails in the ledger and put them on Kafka, for the workers.

    A PATH is an audio file, a folder, a mail message or a manifest.jsonl. Each gets an id, which `gistline status`
    takes. Submitting a voicemail again sends nothing.
    """
    if not settings.kafka.brokers:
        raise SettingsError("submit needs Kafka: give --brokers HOST:PORT. Without Kafka, use `gistline run`.")
    import asyncio

    from gistline.batch.submit import Submitted, submit_all
    from gistline.sources.files import find_items
    from gistline.subscribers.contacts import load_contacts
    from gistline.subscribers.directory import load_directory
    from gistline.terminal.logs import log_nothing

    failed = False

    def report(result: Submitted) -> None:
        nonlocal failed
        failed |= "error" in result
        if as_json:
            print_json(result)
        else:
            outcome = f"{result['status']}: {result['error']}" if "error" in result else result["status"]
            click.echo(f"{result.get('voicemail_id', '-' * 32)}  {result['id']!r}  {outcome}")

    log_nothing()
    directory, contacts = load_directory(settings), load_contacts(settings)
    items = list(find_items(paths, recipient, caller, directory=directory, contacts=contacts))
    asyncio.run(submit_all(items, settings, report))
    sys.exit(int(failed))

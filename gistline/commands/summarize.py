"""`gistline summarize`."""

import functools
import sys
from pathlib import Path

import click

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.errors import BadInputError
from schemas.settings import Settings
from schemas.voicemail import Voicemail


@click.command(short_help="Turn written voicemails into SMS text.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@json_option
@with_settings("threads")
def command(file: Path, as_json: bool, settings: Settings) -> None:
    """Run the text stages alone. Nothing is sent.

    FILE is JSON Lines of {"id": ..., "text": ...}, or CSV with those columns. Give - for standard input.
    As in a manifest, a row may also give `from`, `from_name` and `mailbox`.
    """
    from gistline.engines.text.flow import SAMPLE_RECIPIENT, TextFlow
    from gistline.parallel import in_order
    from gistline.settings import thread_count
    from gistline.sources.files import arrival_in
    from gistline.subscribers.contacts import Contacts, load_contacts
    from gistline.subscribers.directory import Directory, load_directory
    from gistline.tabular.rows import Row, read_rows
    from gistline.terminal.display import show_result
    from streams.ledger.result_record import Result, failure, result_of

    flow = TextFlow(settings)
    lists = functools.cache(lambda: (load_directory(settings), load_contacts(settings)))

    def envelope(row: Row, label: str) -> Voicemail:
        arrival = arrival_in(row, "text", label)
        directory, contacts = lists() if arrival.caller or arrival.mailbox else (Directory(), Contacts())
        profile = (directory.find(arrival.mailbox) or settings).profile
        return contacts.named(arrival.envelope(SAMPLE_RECIPIENT, profile), directory)

    def summarize(numbered: tuple[int, Row]) -> Result:
        line, row = numbered
        label = str(line if row.get("id") is None else row["id"]).encode(errors="replace").decode().strip()
        if not isinstance(row.get("text"), str):
            return failure(label, f"line {line} has no `text`, or it is not a string")
        try:
            return result_of(label, flow(row["text"], label, envelope(row, label)))
        except BadInputError as error:
            return failure(label, str(error))

    failed, empty = False, True
    for result in in_order(summarize, read_rows(file, "text"), thread_count(settings)):
        empty = False
        failed |= result["status"] == "failed"
        print_json(result) if as_json else show_result(result, transcript=False)
    if empty:
        raise BadInputError(f"{'Standard input' if str(file) == '-' else file} has no rows to summarise.")
    sys.exit(int(failed))

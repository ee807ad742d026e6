"""`gistline directory`."""

import sys
from pathlib import Path

import click
from msgspec import structs

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.errors import BadInputError
from schemas.settings import Settings


@click.command(short_help="Check the subscriber directory, or start one.")
@click.argument("file", default="")
@click.option("--mailbox", help="Show only this mailbox, with its whole profile.")
@click.option(
    "--from",
    "source",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Print a new directory, from voicemail.conf or FreePBX's export of extensions.",
)
@json_option
@with_settings()
def command(file: str, mailbox: str | None, source: Path | None, as_json: bool, settings: Settings) -> None:
    """Read a directory as the service would, and name the first row at fault. FILE defaults to intake.directory.

    With --json, each subscriber is written as it was understood.
    """
    from gistline.subscribers.directory import load_directory
    from gistline.subscribers.from_pbx import write_directory
    from schemas.addresses import is_mail_address, mailbox_name

    if source:
        if file or mailbox or as_json:
            raise click.UsageError("--from only prints a directory. Save it with > FILE.")
        click.echo(f"Mailboxes: {write_directory(source, sys.stdout):,}. Fill in `mobile` for those to text.", err=True)
        return
    if not (file := file or settings.intake.directory):
        raise click.UsageError("Give a FILE, or set intake.directory.")
    directory = load_directory(structs.replace(settings, intake=structs.replace(settings.intake, directory=file)))
    subscribers = directory.subscribers
    if mailbox is not None:
        if not (found := directory.find(mailbox)):
            raise BadInputError("That mailbox has no mobile in the directory. Outside `default`, it is BOX@CONTEXT.")
        subscribers = {mailbox_name(mailbox): found}
    if directory.ignored_columns:
        click.echo(f"Columns that are not read: {', '.join(directory.ignored_columns)}.", err=True)
    if not (as_json or mailbox):
        others = f", and {len(directory.without_mobile):,} with no mobile" if directory.without_mobile else ""
        click.echo(f"Mailboxes: {len(subscribers):,}{others}. No faults.")
        return
    for name, subscriber in subscribers.items():
        mobile = ", ".join(one for one in subscriber.recipients if not is_mail_address(one))
        email_to = ", ".join(filter(is_mail_address, subscriber.recipients))
        row = {"mailbox": name, "name": directory.names.get(name, ""), "mobile": mobile, "email_to": email_to}
        row |= structs.asdict(subscriber.profile)
        if as_json:
            print_json(row)
        else:
            click.echo("\n".join(f"{column:<14}{value}".rstrip() for column, value in row.items()))

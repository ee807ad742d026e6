"""`gistline directory`."""

import click
from msgspec import structs

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.errors import BadInputError
from schemas.settings import Settings


@click.command(short_help="Check the subscriber directory.")
@click.argument("file", default="")
@click.option("--mailbox", help="Show only this mailbox, with its whole profile.")
@json_option
@with_settings()
def command(file: str, mailbox: str | None, as_json: bool, settings: Settings) -> None:
    """Read a directory as the service would, and name the first row at fault. FILE defaults to intake.directory.

    With --json, each subscriber is written as it was understood.
    """
    from gistline.subscribers.directory import load_directory
    from schemas.addresses import mailbox_name

    if not (file := file or settings.intake.directory):
        raise click.UsageError("Give a FILE, or set intake.directory.")
    directory = load_directory(structs.replace(settings, intake=structs.replace(settings.intake, directory=file)))
    subscribers = directory.subscribers
    if mailbox is not None:
        if not (found := directory.find(mailbox)):
            raise BadInputError("That mailbox is not in the directory. Outside the default context it is BOX@CONTEXT.")
        subscribers = {mailbox_name(mailbox): found}
    if directory.ignored_columns:
        click.echo(f"Columns that are not read: {', '.join(directory.ignored_columns)}.", err=True)
    if not (as_json or mailbox):
        click.echo(f"Mailboxes: {len(subscribers):,}. No faults.")
        return
    for name, subscriber in subscribers.items():
        row = {"mailbox": name, "mobile": subscriber.number, **structs.asdict(subscriber.profile)}
        if as_json:
            print_json(row)
        else:
            click.echo("\n".join(f"{column:<14}{value}".rstrip() for column, value in row.items()))

"""`gistline contacts`."""

import click
from msgspec import structs

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.settings import Settings


@click.command(short_help="Check the contacts.")
@click.argument("file", default="")
@json_option
@with_settings()
def command(file: str, as_json: bool, settings: Settings) -> None:
    """Read contacts as the service would, and name the first row at fault. FILE defaults to intake.contacts.

    With --json, each number is written as it was understood.
    """
    from gistline.subscribers.contacts import contacts_path, load_contacts, read_contacts
    from gistline.subscribers.directory import load_directory
    from schemas.numbers import recipient_number

    if not (file := file or settings.intake.contacts):
        raise click.UsageError("Give a FILE, or set intake.contacts.")
    settings = structs.replace(settings, intake=structs.replace(settings.intake, contacts=file))
    contacts, directory = load_contacts(settings), load_directory(settings)
    unknown = [owner for owner in contacts.owners if owner[0] != "@" and not directory.find(owner)]
    if unknown and directory.subscribers:
        click.echo(f"Mailboxes that have no subscriber: {len(unknown):,}, such as {unknown[0]}.", err=True)
    if not as_json:
        click.echo(f"Numbers: {contacts.size:,}. No faults.")
        return
    for contact in read_contacts(contacts_path(settings), settings.profile.region):
        region = (directory.find(contact.owner) or settings).profile.region
        for number in contact.numbers:
            print_json({"mailbox": contact.owner, "number": recipient_number(number, region), "name": contact.name})

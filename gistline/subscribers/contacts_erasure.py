"""Takes an erased subscriber's rows out of the contacts file, and leaves the rest of it as it was written."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gistline.subscribers.contacts import SITE, Contact, contacts_path, read_contacts
from schemas.errors import BadInputError
from schemas.numbers import recipient_number
from schemas.settings import Settings


@dataclass(frozen=True)
class ContactsErasure:
    rows: int = 0
    problem: str = ""
    """Why the file could not be changed."""


def erase_contacts(settings: Settings, mailboxes: set[str], numbers: set[str]) -> ContactsErasure:
    """These mailboxes' own contacts go, and the site's for these numbers. Other mailboxes' contacts are their own."""
    region = settings.profile.region

    def is_theirs(contact: Contact) -> bool:
        if contact.owner == SITE or contact.owner.startswith("@"):
            return any(recipient_number(number, region) in numbers for number in contact.numbers)
        return contact.owner in mailboxes

    try:
        return ContactsErasure(_remove(contacts_path(settings).resolve(), region, is_theirs))
    except BadInputError as error:
        return ContactsErasure(problem=str(error))
    except OSError as error:
        return ContactsErasure(problem=f"{contacts_path(settings)} cannot be changed: {error.strerror}.")


def _remove(path: Path, region: str, is_theirs: Callable[[Contact], bool]) -> int:
    """A row's lines are those up to the next row. The copy is read back before it takes the file's place."""
    contacts = list(read_contacts(path, region))
    kept = [contact[1:] for contact in contacts if not is_theirs(contact)]
    if len(kept) == len(contacts):
        return 0
    lines = path.read_bytes().splitlines(keepends=True)
    for contact, end in zip(contacts, [*(one.line for one in contacts[1:]), len(lines) + 1], strict=True):
        if is_theirs(contact):
            lines[contact.line - 1 : end - 1] = [b""] * (end - contact.line)
    with TemporaryDirectory(dir=path.parent) as folder:
        (copy := Path(folder, path.name)).write_bytes(b"".join(lines) or b"\n")
        if [contact[1:] for contact in read_contacts(copy, region)] != kept:
            raise BadInputError(f"{path} does not have each contact on lines of its own.")
        shutil.copymode(path, copy)
        os.chown(copy, path.stat().st_uid, path.stat().st_gid)
        copy.replace(path)
    return len(contacts) - len(kept)

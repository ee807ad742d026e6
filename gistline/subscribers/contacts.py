"""Names for caller IDs: a mailbox's own contacts, then its context's, then the whole site's, then its colleagues."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gistline.subscribers.directory import Directory
from gistline.tabular import cells
from gistline.tabular.names import PERSON_FORMS, Forms, name_columns, name_in
from gistline.tabular.rows import Row, read_rows
from schemas.addresses import mailbox_name, mobile_number
from schemas.errors import BadInputError, SettingsError
from schemas.numbers import recipient_number
from schemas.settings import Settings
from schemas.voicemail import Voicemail

SITE = ""
"""The owner of a contact that is for every mailbox. Any other is a mailbox, or `@context`."""

# Columns as people name them, and as Outlook ("Mobile Phone") and Google ("Phone 1 - Value") do.
_NAME_FORMS: Forms = (*PERSON_FORMS, ("contact",), ("contact_name",), ("company",), ("organization_name",))
_NUMBER_COLUMN = re.compile(
    r"((?!assistant|companymain)[a-z]*phone|mobile|cell|tel|caller|contact(?=n))(numbers?|no|value|id)?|numbers?|extension"
)
_OWNER_COLUMNS = ("mailbox", "context")
_SLIPS_FOR_MAILBOX = ("mailbox", "mailboxnumber", "mailboxid", "owner", "subscriber", "context", "tenant")
_WITH_EXTENSION = re.compile(r"[0-9]\W*(x|ext|extension)\W*[0-9]+$", re.IGNORECASE)


class Contact(NamedTuple):
    line: int
    owner: str
    name: str
    numbers: tuple[str, ...]
    """Digits, led by + if the file has one."""


class Contacts:
    """A number that one owner lists under two names, as a family's may be, names nobody."""

    def __init__(self, contacts: Iterable[Contact] = (), region: str = "US") -> None:
        self._region, self.size = region, 0
        self._listed: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for contact in contacts:
            self._listed[contact.owner] += [(number, contact.name) for number in contact.numbers]
            self.size += len(contact.numbers)
        self._site = _by_number(self._listed.pop(SITE, []), region)
        # How an owner's numbers are read depends on the subscriber's region, which only a voicemail tells.
        self._own = functools.lru_cache(1000)(lambda owner, region: _by_number(self._listed.get(owner, []), region))

    @property
    def owners(self) -> Iterable[str]:
        return self._listed.keys()

    def named(self, voicemail: Voicemail, directory: Directory) -> Voicemail:
        """The voicemail with the names of its caller and its subscriber, as far as they are listed."""
        subscriber = directory.names.get(voicemail.mailbox, voicemail.subscriber_name)
        return replace(voicemail, contact=self._caller(voicemail, directory), subscriber_name=subscriber)

    def _caller(self, voicemail: Voicemail, directory: Directory) -> str:
        caller, mailbox, region = voicemail.caller_number or "", voicemail.mailbox, voicemail.profile.region
        if voicemail.withheld:
            return ""
        try:
            numbers = [recipient_number(caller, one) for one in dict.fromkeys((region, self._region))]
        except BadInputError:
            return ""
        owners = [mailbox, f"@{mailbox.partition('@')[2] or 'default'}"] if mailbox else []
        for names in (*(self._own(owner, region) for owner in owners), self._site):
            for number in numbers:
                if number in names:
                    return names[number]
        return directory.colleague(mailbox, [mobile_number(caller), *numbers])


def _by_number(listed: Iterable[tuple[str, str]], region: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for written, name in listed:
        number = recipient_number(written, region)
        if names.setdefault(number, name).casefold() != name.casefold():
            names[number] = ""
    return names


def contacts_path(settings: Settings) -> Path:
    return Path(settings.intake.contacts).expanduser()


def load_contacts(settings: Settings) -> Contacts:
    """The contacts that the settings name, or none. `SettingsError` names the row at fault."""
    if not settings.intake.contacts:
        return Contacts()
    try:
        return Contacts(read_contacts(contacts_path(settings), settings.profile.region), settings.profile.region)
    except BadInputError as error:
        raise SettingsError(str(error)) from None
    except OSError as error:
        raise SettingsError(f"Cannot read the contacts {contacts_path(settings)}: {error.strerror}.") from None


def read_contacts(path: Path, region: str) -> Iterator[Contact]:
    """One for each row. A row with no name, as an address book may export, has no numbers."""
    if not path.stat().st_size:  # As a failed save leaves it.
        raise BadInputError(f"{path} is empty. For no contacts, give it just the line `name,number`.")
    has_numbers = None
    for line, row in read_rows(path, *chain(*_NAME_FORMS)):
        try:
            names, number_columns = _columns(tuple(row))
            name, has_numbers = name_in(row, names), has_numbers or bool(number_columns)
            numbers = [number for column in number_columns for number in _numbers(row, column, region)] if name else []
            yield Contact(line, _owner(row), name, tuple(numbers))
        except BadInputError as error:
            raise BadInputError(f"{path}, line {line}: {error}.") from None
    if has_numbers is False:
        raise BadInputError(f"{path} has no column called `number`.")


@functools.lru_cache(100)
def _columns(header: tuple[str, ...]) -> tuple[Forms, list[str]]:
    """Those of the name, and those of numbers. A slip for `mailbox` would give private contacts to everyone."""
    letters = {column: "".join(filter(str.isalpha, column)) for column in header if column not in _OWNER_COLUMNS}
    for column, word in letters.items():
        if "mailbox" not in header and word != "contact" and get_close_matches(word, _SLIPS_FOR_MAILBOX, 1, 0.8):
            raise BadInputError(f"there is no column `{column}`. Rename it: is it `mailbox` or `context`?")
    numbers = [column for column, word in letters.items() if _NUMBER_COLUMN.fullmatch(word)]
    return name_columns(header, _NAME_FORMS), numbers


def _numbers(row: Row, column: str, region: str) -> Iterator[str]:
    """A number with an extension is passed over: a switchboard's caller ID does not tell who is calling."""
    text = cells.text_of(row[column]).replace(":::", ";")  # Google's mark between numbers.
    for one in cells.separate_numbers(text, region) if not _WITH_EXTENSION.search(text) else ():
        try:
            written = one if one.startswith("+") else cells.digits(one)
        except BadInputError as error:
            raise BadInputError(f"`{column}` {error}") from None
        try:
            yield mobile_number(written)
        except BadInputError:
            raise BadInputError(f"`{column}` must hold numbers of 3 to 15 digits, such as +1 202 555 0100") from None


def _owner(row: Row) -> str:
    mailbox, context = (cells.text_of(row.get(column)) for column in _OWNER_COLUMNS)
    if not mailbox:
        return f"@{context.lower()}" if context else SITE
    try:
        mailbox = cells.digits(mailbox)
    except BadInputError as error:
        raise BadInputError(f"`mailbox` {error}") from None
    return mailbox_name(f"{mailbox}@{context}" if context and "@" not in mailbox else mailbox) or "@default"

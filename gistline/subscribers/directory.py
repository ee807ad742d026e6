"""The subscriber directory: which mobile number, and which profile, each mailbox has."""

import functools
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from gistline.tabular import cells
from gistline.tabular.names import PERSON_FORMS, name_columns, name_in
from gistline.tabular.rows import Row, read_rows
from schemas.addresses import UNKNOWN_CONTEXT, is_mail_address, mailbox_name
from schemas.errors import BadInputError, SettingsError
from schemas.profile import Profile, listed
from schemas.settings import Settings
from schemas.voicemail import MOST_RECIPIENTS, Voicemail

T = TypeVar("T")

COLUMNS = ("mailbox", "context", "mobile", "email", "email_to", *cells.PROFILE_READERS)
_SPELLINGS = {column.replace("_", ""): column for column in COLUMNS} | {
    **dict.fromkeys(["mobilenumber", "mobilephone", "msisdn", "cell", "cellphone"], "mobile"),
    "emailaddress": "email",
    "tz": "time_zone",
    "optedout": "opt_out",
    "priority": "priorities",
    "category": "categories",
}
_IF_NO_MOBILE = ("number", "phone", "phone_number", "to")
_SLIPS_OF = [spelling for spelling, column in _SPELLINGS.items() if column != "email"]  # `email_2` is no slip.
_FAR_FROM_US = ("Africa/", "Asia/", "Australia/", "Europe/")
_NOT_SLIPS = ("contact", "comment", "comments", "mail")


class Subscriber(Struct, frozen=True, gc=False):
    number: str
    """Its first mobile. With none, its first `email_to`."""
    profile: Profile
    addresses: tuple[str, ...] = ()
    """Where the PBX mails this mailbox's voicemail, if the directory says."""
    other_recipients: tuple[str, ...] = ()

    @property
    def recipients(self) -> tuple[str, ...]:
        return self.number, *self.other_recipients


class Directory:
    def __init__(
        self,
        subscribers: dict[str, Subscriber] | None = None,
        ignored_columns: Iterable[str] = (),
        without_mobile: Iterable[str] = (),
        names: dict[str, str] | None = None,
    ) -> None:
        self.subscribers = subscribers or {}
        self.ignored_columns = sorted(ignored_columns)
        self.without_mobile = set(without_mobile) - self.subscribers.keys()
        """Mailboxes that are listed, and that nobody is texted about, such as a lobby phone's."""
        suffixes = {name.partition("@")[2] for name in chain(self.subscribers, self.without_mobile)}
        self._contexts = [suffix for suffix in suffixes if "." not in suffix]  # The others end mail addresses.
        self.names = names or {}
        """Whose each mailbox is, if the directory says."""
        self._by_mobile: dict[str, str] = {}
        for mailbox, person in self.names.items():
            if mobile := self._own_mobile(mailbox):
                key = _in_context(mobile, mailbox)
                if self._by_mobile.setdefault(key, person) != person:
                    self._by_mobile[key] = ""
        self._by_address: dict[str, list[str]] = {}
        for name, subscriber in self.subscribers.items():
            for address in subscriber.addresses:
                self._by_address.setdefault(address, []).append(name)

    def find(self, mailbox: str) -> Subscriber | None:
        return self.subscribers.get(mailbox_name(mailbox))

    def colleague(self, mailbox: str, numbers: Iterable[str]) -> str:
        """The name of whoever in this mailbox's context has one of these numbers as their mailbox or their mobile."""
        keys = [_in_context(number, mailbox) for number in numbers] if self.find(mailbox) else []
        return next(filter(None, (self.names.get(key) or self._by_mobile.get(key) for key in keys)), "")

    def _own_mobile(self, mailbox: str) -> str | None:
        """A mailbox with several is a team's, whose name is none of theirs."""
        found = self.subscribers.get(mailbox)
        if not found or is_mail_address(found.number) or not all(map(is_mail_address, found.other_recipients)):
            return None
        return found.number

    def present_profile(self, voicemail: Voicemail) -> Profile | None:
        """What an earlier voicemail's subscriber wants now. None if its mailbox is gone or has lost a recipient."""
        if not (self.subscribers and voicemail.mailbox):
            return voicemail.profile
        return self._profile_of(voicemail.mailbox, *voicemail.recipients)

    def has_opted_out(self, mailbox: str, number: str) -> bool:
        profile = self._profile_of(mailbox, number)
        return profile is not None and profile.opt_out

    def _profile_of(self, mailbox: str, *recipients: str) -> Profile | None:
        found = self.find(mailbox)
        return found.profile if found and set(recipients) <= set(found.recipients) else None

    def mailboxes_for(self, addresses: Sequence[str], mailbox: str) -> list[str]:
        """Whom a mail to these addresses is for. `mailbox` is the one that it names, if any.

        A number with no context could be another tenant's. It stands for our mailbox of that number only if nothing
        speaks against that: no other context, and no other address in its `email` column.
        """
        if known := [address for address in addresses if self.find(address)]:
            return known
        number, _, context = mailbox.partition("@")
        if context not in ("", UNKNOWN_CONTEXT):
            return [mailbox]
        if owners := [owner for address in addresses if (owner := self._owner_of(address, number))]:
            return list(dict.fromkeys(owners))
        if not number:
            return [next(iter(addresses), "")]
        ours = f"{number}@{''.join(self._contexts) or 'default'}"
        doubtful = context or len(self._contexts) > 1 or ((found := self.find(ours)) and found.addresses)
        return [f"{number}@{UNKNOWN_CONTEXT}" if doubtful else ours]

    def _owner_of(self, address: str, number: str) -> str | None:
        """The mailbox whose `email` this is. An address that several mobiles share is nobody's."""
        owners = self._by_address.get(address, [])
        namesakes = [name for name in owners if name.partition("@")[0] == number.lower()]
        if namesakes or (number and not address.startswith(f"{number}@")):  # Otherwise the address gave the number.
            owners = namesakes
        return owners[0] if len({self.subscribers[name].recipients for name in owners}) == 1 else None


def _in_context(number: str, mailbox: str) -> str:
    _, at, context = mailbox.partition("@")
    return number + at + context


def load_directory(settings: Settings) -> Directory:
    """The directory that the settings name, or an empty one. `SettingsError` names the row or setting at fault."""
    if (wanted := listed(settings.profile.categories)) and not wanted <= (known := _categories_of(settings)):
        raise SettingsError(f"Setting profile.categories is wrong: it must be among {', '.join(sorted(known))}.")
    if not settings.intake.directory:
        return Directory()
    path = Path(settings.intake.directory).expanduser()
    try:
        return _Reader(path, settings).read()
    except BadInputError as error:
        raise SettingsError(str(error)) from None
    except OSError as error:
        raise SettingsError(f"Cannot read the directory {path}: {error.strerror}.") from None


class _Reader:
    """Subscribers with the same choices share one profile, which is read once."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self._path, self._settings = path, settings
        self._ignored: set[str] = set()
        self._columns = functools.cache(self._find_columns)
        self._profile = functools.cache(self._read_profile)

    def read(self) -> Directory:
        subscribers: dict[str, Subscriber] = {}
        without_mobile, names = [], {}
        for line, row in read_rows(self._path, "mailbox"):
            try:
                name, subscriber = self._read_row(row)
                if person := name_in(row, name_columns(tuple(row), PERSON_FORMS)):
                    names[name] = person
                if subscriber is None:
                    without_mobile.append(name)
                elif subscribers.setdefault(name, subscriber) != subscriber:
                    raise BadInputError("an earlier row has the same mailbox")
            except BadInputError as error:
                raise BadInputError(f"{self._path}, line {line}: {error}.") from None
        if not subscribers:
            raise BadInputError(f"{self._path} lists nobody with a `mobile` or an `email_to`.")
        return Directory(subscribers, self._ignored, without_mobile, names)

    def _read_row(self, row: Row) -> tuple[str, Subscriber | None]:
        values = {column: text for column, name in self._columns(tuple(row)) if (text := cells.text_of(row[name]))}
        mailbox, context, mobile = values.pop("mailbox", ""), values.pop("context", ""), values.pop("mobile", "")
        if not mailbox:
            raise BadInputError("`mailbox` is missing. Fill it in, or remove the row")
        mailbox = _named("mailbox", cells.digits, mailbox)
        name = mailbox_name(f"{mailbox}@{context}" if context and "@" not in mailbox else mailbox)
        addresses = cells.mail_addresses(email) if (email := values.pop("email", "")) else ()
        email_to = values.pop("email_to", "")
        profile = self._profile(tuple(values.items()))
        if mobile and not email_to and profile.send_by == "email" and "send_by" in values:
            raise BadInputError("`send_by` is email, so `email_to` must say where to")
        mobiles = cells.separate_numbers(mobile, profile.region)
        recipients = [_named("mobile", cells.international, one, profile.region) for one in mobiles]
        if profile.time_zone.startswith(_FAR_FROM_US) and profile.region == "US" and "region" not in values:
            for one in mobiles:
                _require_country_code(one)
        if email_to and profile.send_by != "sms":
            recipients += _named("email_to", cells.deliverable_addresses, email_to)
        if not recipients:
            return name, None
        first, *others = dict.fromkeys(recipients)
        if len(others) >= MOST_RECIPIENTS:
            raise BadInputError(f"a mailbox may have at most {MOST_RECIPIENTS} mobiles and addresses together")
        return name, Subscriber(first, profile, addresses, tuple(others))

    def _find_columns(self, names: tuple[str, ...]) -> list[tuple[str, str]]:
        """Our columns, each with the file's name for it. A slip must not pass for a column that is none of ours."""
        found: dict[str, str] = {}
        for name in names:
            letters = "".join(filter(str.isalpha, name))
            if column := _SPELLINGS.get(letters):
                if found.setdefault(column, name) != name:
                    raise BadInputError(f"more than one column means `{column}`")
            elif letters not in _NOT_SLIPS and (near := get_close_matches(letters, _SLIPS_OF, 1, 0.8)):
                raise BadInputError(f"there is no column `{name}`. Rename it: is it `{_SPELLINGS[near[0]]}`?")
        if "mobile" not in found and len(others := [name for name in names if name in _IF_NO_MOBILE]) == 1:
            found["mobile"] = others[0]
        self._ignored |= set(names) - {"", *found.values(), *chain(*PERSON_FORMS)}
        return list(found.items())

    def _read_profile(self, choices: tuple[tuple[str, str], ...]) -> Profile:
        changes = {column: _named(column, cells.PROFILE_READERS[column], text) for column, text in choices}
        profile = replace(self._settings.profile, **changes)
        if changes.get("categories") and not listed(profile.categories) <= self._categories:
            raise BadInputError(f"`categories` must be among {', '.join(sorted(self._categories))}")
        return profile

    @functools.cached_property
    def _categories(self) -> set[str]:
        return _categories_of(self._settings)


def _require_country_code(mobile: str) -> None:
    """US is the default region, and many countries' national numbers could pass for one of its own."""
    if not mobile.startswith("+") and sum(map(str.isdigit, cells.digits(mobile))) <= 10:
        raise BadInputError("`mobile` would be a US number, though `time_zone` is far away. Set the region, or use +")


def _categories_of(settings: Settings) -> set[str]:
    from gistline.engines.text.categoriser import SHIPPED, load_categoriser

    folder = Path(settings.category.model or SHIPPED).expanduser()
    return {label.lower() for label in load_categoriser(folder).category.classes}


def _named(column: str, read: Callable[..., T], *arguments: str) -> T:
    try:
        return read(*arguments)
    except BadInputError as error:
        raise BadInputError(f"`{column}` {error}") from None

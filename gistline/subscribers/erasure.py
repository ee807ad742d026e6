"""Removes a subscriber from every store that this installation writes, and says what is beyond its reach."""

import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import dataclass

from gistline.settings import ledger_url, run_ledger_url
from gistline.sources.mail.drop import SUFFIX, mail_folder
from gistline.sources.mail.parsing import read_mail
from gistline.subscribers.directory import Directory, load_directory
from gistline.tabular import cells
from schemas.addresses import mailbox_name, mobile_number
from schemas.errors import BadInputError, SettingsError
from schemas.settings import Settings
from streams.ledger.database import LedgerUnavailableError, is_missing
from streams.ledger.erasure import erase
from streams.ledger.migrations import open_ledger


@dataclass(frozen=True)
class Erasure:
    ledgers: list[str]
    voicemails: int
    waiting_mails: int
    still_listed: bool
    """The directory has the subscriber, so new voicemail will be taken."""
    hashes_until: float
    kafka_until: dict[str, float]
    """When the last of the subscriber's records is gone from each topic. Empty with no broker set."""


def erase_subscriber(settings: Settings, subscriber: str) -> Erasure:
    """`subscriber` is a mobile number or a mailbox."""
    urls = [url for url in (ledger_url(settings), run_ledger_url(settings)) if not is_missing(url)]
    if not urls:
        raise SettingsError("There is no ledger here, so nothing was erased. Give the service's --config.")
    directory, mailbox = load_directory(settings), mailbox_name(subscriber)
    numbers = _numbers(subscriber, settings) | ({found.number} if (found := directory.find(mailbox)) else set())
    # `--to`, a manifest and HTTP's `to` are stored as they were given.
    numbers |= {form for number in numbers for form in cells.as_dialled(number, settings.profile.region)}
    mailboxes = {name for name, listed in directory.subscribers.items() if listed.number in numbers}
    now = time.time()
    return Erasure(
        ledgers=[url.removeprefix("sqlite:///") if url.startswith("sqlite") else "PostgreSQL" for url in urls],
        voicemails=sum(_erase_in(url, numbers, mailbox) for url in urls),
        waiting_mails=_delete_mail(settings, directory, mailboxes | {mailbox}),
        still_listed=bool(mailboxes),
        hashes_until=now + settings.retention_seconds,
        kafka_until={topic: now + seconds for topic, seconds in _kafka_seconds(settings).items()},
    )


def _numbers(text: str, settings: Settings) -> set[str]:
    """As it was typed, and as the directory would have it."""
    numbers = set()
    with suppress(BadInputError):
        numbers.add(mobile_number(text))
        numbers.add(cells.international(text, settings.profile.region))
    return numbers


def _erase_in(url: str, numbers: set[str], mailbox: str) -> int:
    with closing(open_ledger(url)) as ledger:
        total = ledger.call(erase, *numbers, mailbox=mailbox)
    if url.startswith("sqlite:///"):  # Deleted pages are zeroed, but the write-ahead log keeps their older versions.
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"), timeout=30)) as connection:
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise LedgerUnavailableError("The entries are deleted, but the ledger's log is in use. Run this again.")
    return total


def _delete_mail(settings: Settings, directory: Directory, mailboxes: set[str]) -> int:
    """Mail that is also for somebody else stays until the service takes it, which texts only them."""
    total = 0
    for path in mail_folder(settings).glob(f"*{SUFFIX}"):
        with suppress(BadInputError, FileNotFoundError):
            mail = read_mail(path.read_bytes())
            if set(map(mailbox_name, directory.mailboxes_for(mail.addresses, mail.arrival.mailbox))) <= mailboxes:
                path.unlink()
                total += 1
    return total


def _kafka_seconds(settings: Settings) -> dict[str, float]:
    """Kafka deletes a segment only when its newest record has expired."""
    if not settings.kafka.brokers:
        return {}
    from streams.runtime.kafka.admin import retention_configs

    configs = retention_configs(settings).items()
    return {topic: (int(config["retention.ms"]) + int(config["segment.ms"])) / 1000 for topic, config in configs}

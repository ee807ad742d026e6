"""Removes a subscriber from every store that this installation writes, and says what is beyond its reach."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from gistline.settings import existing_ledgers
from gistline.subscribers.contacts_erasure import ContactsErasure, erase_contacts
from gistline.subscribers.directory import Directory, Subscriber, load_directory
from schemas.addresses import is_mail_address, mailbox_name
from schemas.errors import SettingsError
from schemas.numbers import spellings
from schemas.settings import Settings
from streams.ledger.erasure import erase_in_ledger

MailDeleter = Callable[[Settings, Directory, set[str]], int]
"""Deletes the mail that waits for these mailboxes, and counts it."""


@dataclass(frozen=True)
class Erasure:
    ledgers: list[str]
    voicemails: int
    waiting_mails: int
    contacts: ContactsErasure
    still_listed: bool
    """The directory has the subscriber, so new voicemail will be taken."""
    hashes_until: float
    kafka_until: dict[str, float]
    """When the last of the subscriber's records is gone from each topic. Empty with no broker set."""


def erase_subscriber(settings: Settings, subscriber: str, delete_mail: MailDeleter) -> Erasure:
    """`subscriber` is a mobile number, a mail address or a mailbox."""
    if not (urls := existing_ledgers(settings)):
        raise SettingsError("There is no ledger here, so nothing was erased. Give the service's --config.")
    directory, mailbox = load_directory(settings), mailbox_name(subscriber)
    found = directory.find(mailbox)
    mobiles = [one for one in found.recipients if not is_mail_address(one)] if found else []
    named = [subscriber, *mobiles] if len(mobiles) == 1 else [subscriber]  # Staff on call keep their own voicemail.
    numbers = {form for number in named for form in spellings(number, settings.profile.region)}
    numbers |= {subscriber.strip().lower()} if is_mail_address(subscriber) else set()
    mailboxes = {name for name, listed in directory.subscribers.items() if not numbers.isdisjoint(listed.recipients)}
    # A mailbox that others share keeps its contacts, unless it is the one that was named.
    own = {name for name in mailboxes if _is_only_for(directory.subscribers[name], numbers)} | {mailbox}
    now = time.time()
    return Erasure(
        ledgers=[url.removeprefix("sqlite:///") if url.startswith("sqlite") else "PostgreSQL" for url in urls],
        voicemails=sum(erase_in_ledger(url, numbers, mailbox) for url in urls),
        waiting_mails=delete_mail(settings, directory, mailboxes | {mailbox}),
        contacts=erase_contacts(settings, own, numbers) if settings.intake.contacts else ContactsErasure(),
        still_listed=bool(mailboxes or found),
        hashes_until=now + settings.retention_seconds,
        kafka_until={topic: now + seconds for topic, seconds in _kafka_seconds(settings).items()},
    )


def _is_only_for(subscriber: Subscriber, numbers: set[str]) -> bool:
    mobiles = [one for one in subscriber.recipients if not is_mail_address(one)]
    return numbers.issuperset(mobiles or subscriber.recipients)


def _kafka_seconds(settings: Settings) -> dict[str, float]:
    """Kafka deletes a segment only when its newest record has expired."""
    if not settings.kafka.brokers:
        return {}
    from streams.runtime.kafka.admin import retention_configs

    configs = retention_configs(settings).items()
    return {topic: (int(config["retention.ms"]) + int(config["segment.ms"])) / 1000 for topic, config in configs}

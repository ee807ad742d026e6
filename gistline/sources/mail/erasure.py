"""Deletes an erased subscriber's mail before the service takes it."""

from contextlib import suppress

from gistline.sources.mail.drop import SUFFIX, mail_folder
from gistline.sources.mail.parsing import read_mail
from gistline.subscribers.directory import Directory
from schemas.addresses import mailbox_name
from schemas.errors import BadInputError
from schemas.settings import Settings


def delete_waiting_mail(settings: Settings, directory: Directory, mailboxes: set[str]) -> int:
    """Mail that is also for somebody else stays until the service takes it, which texts only them."""
    total = 0
    for path in mail_folder(settings).glob(f"*{SUFFIX}"):
        with suppress(BadInputError, FileNotFoundError):
            arrivals = read_mail(path.read_bytes()).arrival.for_each_mailbox(directory)
            if {mailbox_name(arrival.mailbox) for arrival in arrivals} <= mailboxes:
                path.unlink()
                total += 1
    return total

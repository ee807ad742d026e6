"""Learns the context of Asterisk's mail from `voicemail.conf`: the mail names `1001`, but not `@sales`."""

from pathlib import Path

from gistline.sources.mail.parsing import Mail
from gistline.subscribers.voicemail_conf import read_mailboxes
from schemas.addresses import UNKNOWN_CONTEXT
from schemas.settings import Settings


def mailbox_on_pbx(mail: Mail, settings: Settings) -> str | None:
    """`1001@sales`, or `1001@?` if the address is not that of exactly one 1001. None if the file cannot say."""
    number, addresses = mail.arrival.mailbox, set(mail.arrival.addresses or ())
    if not (mail.from_asterisk and settings.intake.voicemail_conf) or "@" in number:
        return None
    try:
        namesakes = [one for one in read_mailboxes(Path(settings.intake.voicemail_conf)) if one.number == number]
    except OSError:  # This is not the PBX, or not Asterisk's user.
        return None
    contexts = {one.context for one in namesakes if addresses.intersection(one.addresses)}
    return f"{number}@{contexts.pop() if len(contexts) == 1 else UNKNOWN_CONTEXT}" if namesakes else None

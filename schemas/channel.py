"""The ways by which a message can leave."""

from enum import StrEnum

from schemas.addresses import is_mail_address


class Channel(StrEnum):
    """How a message travels. Each has its own queue and routes. Only an SMS can have more than one part."""

    SMS = "sms"
    EMAIL = "email"
    WEBHOOK = "webhook"


def channel_of(recipient: str) -> Channel:
    return Channel.EMAIL if is_mail_address(recipient) else Channel.SMS

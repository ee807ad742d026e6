"""The one spelling of a mailbox, a mobile number and a listening address, however people write them."""

import ipaddress
import re

from schemas.errors import BadInputError, SettingsError

UNKNOWN_CONTEXT = "?"
"""As in `1001@?`: a mail named the mailbox, and nothing showed whose it is."""
MAIL_ADDRESS = r"[A-Za-z0-9_'+&=-]+(\.[A-Za-z0-9_'+&=-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"
"""The addresses that Gistline mails to: those that need no quoting and no SMTP extension."""
OWN_MAIL_HEADER = "X-Gistline-Voicemail"
"""Marks the mail that Gistline sends, so that it is never taken for a new voicemail."""
_LONGEST_FIELD = 200
_PUNCTUATION = re.compile(r"[\s().\-‐-―−/\u200b\u200e\u202a-\u202d]")


def mailbox_name(text: str) -> str:
    """The one spelling of a mailbox. As in Asterisk, `1001` is `1001@default`."""
    return clean_field(text).lower().removesuffix("@default")


def mobile_number(text: str) -> str:
    """A number to text, as people write it, reduced to its digits and any leading +."""
    number = _PUNCTUATION.sub("", re.sub(r"^(\s*\+\s*[0-9]{1,3}\s*)\(0\)", r"\1", text))
    if not re.fullmatch(r"\+?[0-9]{3,15}", number):
        raise BadInputError("a mobile number is 3 to 15 digits, led by + if international")
    return number


def is_mail_address(recipient: str) -> bool:
    """A recipient is that, or else a mobile number."""
    return "@" in recipient


def clean_field(text: str) -> str:
    """Bounded, and free of control characters and of the stand-ins for a file name's undecodable bytes."""
    text = text[:_LONGEST_FIELD]
    return (text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)).strip()


def host_and_port(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):([0-9]{1,5})", address.strip())
    if not match or int(match[3]) > 65_535:
        raise SettingsError(f"An address to listen on is HOST:PORT, such as 127.0.0.1:8470, not {address!r}.")
    return match[1] or match[2], int(match[3])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"

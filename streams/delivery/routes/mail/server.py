"""The mail server that `delivery.smtp` names, and what its refusals mean. No I/O."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from schemas.addresses import is_loopback
from schemas.errors import SettingsError
from streams.delivery.outbox.message import Verdict

_PORTS = {"smtp": 587, "smtps": 465}
_ENHANCED = re.compile(r"[245]\.[0-9]{1,3}\.[0-9]{1,3}\b")
# RFC 3463: the address is wrong, gone or disabled, or the content is at fault. 5.1.10 is RFC 7505's "takes no mail".
_ABOUT_THE_MAIL = re.compile(r"5\.(1\.([1236]|10)|2\.1|6\.[0-9]+)")
_NO_SUCH_USER = re.compile(
    r"(unknown|no such|invalid) (user|mailbox|recipient)|user unknown|unrouteable", re.IGNORECASE
)
_ABOUT_THE_ACCOUNT = re.compile(r"relay|authenticat|sender", re.IGNORECASE)


class MailServer(NamedTuple):
    host: str
    port: int
    user: str
    password: str
    tls: bool
    """From the start."""
    starttls: bool
    """Required, if set: no password or voicemail is sent without it."""


def mail_server(url: str) -> MailServer:
    """Raises SettingsError, without quoting the URL: it holds a password."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        is_whole = parts.path in ("", "/") and parts.query in ("", "starttls=yes", "starttls=no") and "#" not in url
        if parts.scheme in _PORTS and (host := parts.hostname) and is_whole and host.encode("idna"):
            tls = parts.scheme == "smtps"
            starttls = parts.query.endswith("yes") if parts.query else not is_loopback(host)
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            return MailServer(host, parts.port or _PORTS[parts.scheme], user, password, tls, starttls and not tls)
    raise SettingsError(
        "delivery.smtp must be smtp://user:password@host:port or smtps://..., and may end in ?starttls=no or yes."
        " In a password, write # / ? % as %23 %2F %3F %25."
    )


class Refusal(NamedTuple):
    """An SMTP reply of 4xx or 5xx."""

    code: int
    text: str
    """Private: it may quote the address or the subject."""

    @property
    def status(self) -> str:
        """The enhanced status code, if there is one."""
        return match[0] if (match := _ENHANCED.match(self.text)) else ""

    @property
    def error(self) -> str:
        return f"SMTP {self.code} {self.status}".strip()

    @property
    def is_too_large(self) -> bool:
        return self.status in ("5.2.3", "5.3.4") or (self.code == 552 and not self.status)

    @property
    def verdict(self) -> Verdict:
        """For a reply to RCPT or DATA. A 5xx alone does not fail a mail: servers give it for a wrong setting too."""
        if self.code < 500:
            return Verdict.DEFERRED
        if self.code == 530 or self.status in ("5.1.7", "5.1.8") or _ABOUT_THE_ACCOUNT.search(self._words):
            return Verdict.REJECTED if self.status == "5.1.1" else Verdict.BARRED
        is_final = _ABOUT_THE_MAIL.fullmatch(self.status) or _NO_SUCH_USER.search(self._words)
        return Verdict.REJECTED if is_final else Verdict.DEFERRED

    @property
    def _words(self) -> str:
        return " ".join(word for word in self.text.split() if "@" not in word)

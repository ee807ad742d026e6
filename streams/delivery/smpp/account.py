"""Where an SMSC is, and who we are to it."""

from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec import Struct

from schemas.errors import SettingsError
from streams.delivery.smpp.pdu import Bind

PORTS = {"smpp": 2775, "smpps": 3550}


class Account(Struct, frozen=True):
    host: str
    port: int
    tls: bool
    bind: Bind

    @classmethod
    def parse(cls, url: str, setting: str) -> Self:
        """Read `smpp://user:password@host:port?system_type=TYPE`. An error never quotes it: it holds a password."""
        wrong = SettingsError(
            f"{setting} must be smpp://user:password@host:port, or smpps:// for TLS, with ?system_type=TYPE if needed."
            " In a password, write # / ? % as %23 %2F %3F %25."
        )
        try:
            parts = urlsplit(url.strip())
            query = dict(parse_qsl(parts.query, keep_blank_values=True))
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            raise wrong from None
        system_type = query.pop("system_type", "")
        if parts.scheme not in PORTS or not host or parts.path.strip("/") or query or parts.fragment:
            raise wrong
        bind = Bind(unquote(parts.username or ""), unquote(parts.password or ""), system_type)
        # SMPP stops at 8 characters for a password, but many providers issue longer ones: the SMSC is the judge.
        if not all(name.isascii() and name.isprintable() for name in (bind.system_id, bind.password, system_type)):
            raise SettingsError(f"The user, password and system type in {setting} must be printable ASCII.")
        return cls(host, port or PORTS[parts.scheme], parts.scheme == "smpps", bind)

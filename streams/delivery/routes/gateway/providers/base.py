"""What differs between SMS providers' HTTP APIs. No I/O.

The rules work on the request as it is sent. So they serve both a template that the provider's module wrote and one
that the operator did.
"""

import base64
import re
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from schemas.sms import Encoding
from streams.delivery.outbox.message import Verdict
from streams.delivery.routes.gateway.template import Request, TemplateText
from streams.delivery.smpp.receipts import MessageState


class Outgoing(NamedTuple):
    """What one request carries."""

    text: str
    encoding: Encoding
    header: bytes = b""
    """Ties the parts together, if the text is one part of several."""


class Response(NamedTuple):
    """A provider's answer to a send."""

    error: str = ""
    """Its own code. Empty if it took the message."""
    message_id: str = ""


class Outcome(NamedTuple):
    state: MessageState
    error: str = ""


class Provider:
    """By itself, a gateway of which nothing is known.

    The readers are given whatever came. One that meets another shape than it expects may just raise.
    """

    url: ClassVar[str] = ""
    """Where the API is, unless `delivery.provider_url` says."""
    host: ClassVar[str] = ""
    path: ClassVar[str] = ""
    """With `host`: patterns that tell its send URL."""
    verdicts: ClassVar[Mapping[str, Verdict]] = {}
    """By its error code. Any other is judged by the HTTP status."""
    whole_messages: ClassVar[bool] = True
    """Otherwise each request carries one part."""
    polls = False

    def __init__(self, settings: DeliverySettings) -> None:
        self.settings = settings

    @classmethod
    def serves(cls, host: str, path: str) -> bool:
        return bool(re.fullmatch(cls.host, host) and re.fullmatch(cls.path, path))

    def template(self, url: str) -> TemplateText:
        """Its request, made from the account. Raises `SettingsError` if a setting is missing."""
        raise NotImplementedError

    def amend(self, request: Request, outgoing: Outgoing) -> Request:
        """Add what this text needs for its alphabet or its length."""
        return request

    def read(self, body: str) -> Response | None:
        """None leaves the answer to the rules for any gateway."""
        return None

    def poll_request(self, sent: Request, message_id: str) -> Request:
        """Asks for a message's outcome, with the credentials of the request that sends."""
        raise NotImplementedError

    def read_outcome(self, body: str) -> Outcome | None:
        """None while there is none."""
        raise NotImplementedError

    def require(self, *names: str) -> None:
        for name in names:
            if not getattr(self.settings, name).strip():
                raise SettingsError(f"delivery.provider is {self.settings.provider}, which needs delivery.{name}.")

    @property
    def account(self) -> str:
        return self.settings.provider_account.strip()

    @property
    def secret(self) -> str:
        return self.settings.provider_secret.strip()

    @property
    def basic_authorization(self) -> str:
        return "Authorization: Basic " + base64.b64encode(f"{self.account}:{self.secret}".encode()).decode()

"""The SMS providers that Gistline knows, one module each. `base` says what a `Provider` must do."""

from urllib.parse import urlsplit

from streams.delivery.routes.gateway.providers.base import Provider
from streams.delivery.routes.gateway.providers.kannel import Kannel
from streams.delivery.routes.gateway.providers.telnyx import Telnyx
from streams.delivery.routes.gateway.providers.twilio import Twilio
from streams.delivery.routes.gateway.providers.voipms import VoipMs
from streams.delivery.routes.gateway.providers.vonage import Vonage

PROVIDERS: dict[str, type[Provider]] = {
    "twilio": Twilio,
    "telnyx": Telnyx,
    "vonage": Vonage,
    "voipms": VoipMs,
    "kannel": Kannel,
}
"""By the value of `delivery.provider`."""


def provider_at(url: str) -> type[Provider]:
    """Whose API an operator's own URL is. The base class stands for any other gateway."""
    parts = urlsplit(url)
    return next((kind for kind in PROVIDERS.values() if kind.serves(parts.hostname or "", parts.path)), Provider)

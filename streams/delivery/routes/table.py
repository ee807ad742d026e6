"""Every route that Gistline has, and which of them the settings turn on."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from schemas.errors import SettingsError
from schemas.settings import Settings
from schemas.settings.delivery import DeliverySettings
from streams.delivery.routes.base import Route
from streams.delivery.routes.smsc import SmscRoute
from streams.delivery.smpp.connection import OnReceipt
from streams.ledger.database import Database

_NUMBERS_ONLY = ("US", "CA", "PR")


class RouteFactory(Protocol):
    def __call__(
        self,
        name: str,
        destination: str,
        settings: DeliverySettings,
        on_change: Callable[[], None],
        on_receipt: OnReceipt,
        /,
    ) -> Route:
        """Raise `SettingsError` for bad settings, but do not connect. A route with no receipts ignores the last."""


class RouteKind(NamedTuple):
    name: str
    destination: Callable[[DeliverySettings], str]
    """Reads the setting `name`. The route is off while that is empty."""
    make: RouteFactory
    standby: bool = False
    """It only stands in for another route, so naming it alone does not make `gistline run` send for real."""


def _gateway(
    name: str, _: str, settings: DeliverySettings, on_change: Callable[[], None], on_receipt: OnReceipt
) -> Route:
    from streams.delivery.routes.gateway.route import GatewayRoute  # aiohttp is slow to import.

    return GatewayRoute(name, settings, on_change, on_receipt)


ROUTES: list[RouteKind] = [
    RouteKind("smsc", lambda settings: settings.smsc, SmscRoute),
    RouteKind("fallback_smsc", lambda settings: settings.fallback_smsc, SmscRoute, standby=True),
    RouteKind("provider", lambda settings: settings.provider, _gateway),
    RouteKind("gateway_url", lambda settings: settings.gateway_url, _gateway),
]
"""The routes for SMS, in order of preference: the sender uses the first that is up."""


def names_a_destination(settings: DeliverySettings) -> bool:
    return any(kind.destination(settings) for kind in ROUTES if not kind.standby)


def source_warning(settings: Settings) -> str | None:
    """What to tell an operator whose SMS the carriers would refuse for their sender."""
    delivery, region = settings.delivery, settings.profile.region
    template = delivery.gateway_url + delivery.gateway_body
    is_shown = delivery.smsc or delivery.fallback_smsc or delivery.provider or "{from}" in template
    if region not in _NUMBERS_ONLY or not is_shown or not any(map(str.isalpha, delivery.source)):
        return None
    return (
        f"SMS go out from {delivery.source!r}, and carriers in {region} (profile.region) refuse letters as a sender."
        " Set delivery.source to a number that your provider has registered for texting, with + and country code."
    )


def make_routes(
    settings: DeliverySettings, on_change: Callable[[], None], on_receipt: OnReceipt, ledger: Database
) -> list[Route]:
    routes = [
        kind.make(kind.name, destination, settings, on_change, on_receipt)
        for kind in ROUTES
        if (destination := kind.destination(settings))
    ]
    if not routes:
        raise SettingsError(
            "No destination for SMS is named. Set delivery.smsc (--smsc), delivery.provider or gateway_url."
            " To try Gistline without one, start `gistline smsc` and name the URL that it prints."
        )
    if settings.smtp:
        from streams.delivery.routes.mail.route import MailRoute

        routes.append(MailRoute("smtp", settings, on_change, ledger))
    if settings.webhook_url:
        from streams.delivery.routes.webhook import WebhookRoute

        routes.append(WebhookRoute("webhook_url", settings, on_change))
    return routes

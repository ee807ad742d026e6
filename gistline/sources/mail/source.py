"""The mail folder as a `Source`. It is always watched, as it has a default place."""

from gistline.sources.mail.pickup import MailPickup
from gistline.sources.reception import Reception
from schemas.settings import Settings


def check(settings: Settings) -> None:
    """Nothing stops the start: a folder that cannot be read is reported while the service runs."""


async def open_watcher(reception: Reception, started_at: float) -> MailPickup:
    return MailPickup(reception)

"""The sources that `gistline serve` watches.

Uploads and live calls are not among them: both begin with a request to the HTTP listener, which is always open.
"""

from typing import Protocol

from gistline.sources.mail import source as mail
from gistline.sources.reception import Reception
from gistline.sources.spool import source as spool
from schemas.settings import Settings


class Watcher(Protocol):
    async def run(self) -> None:
        """Hand each new voicemail to `Reception.take`, until cancelled. Let go of it only when that has returned.

        An exception ends the service. Tell `Reception.problems` of a fault that may pass, such as an unreadable folder
        or `LedgerUnavailableError`, and try again.
        """


class Source(Protocol):
    """A place that voicemail is collected from. A module with these functions is one."""

    def check(self, settings: Settings) -> None:
        """Raise `SettingsError` for settings that will not do. It is called before the models load."""

    async def open_watcher(self, reception: Reception, started_at: float) -> Watcher | None:
        """None if the settings leave it off. `started_at` is when the process began, before the models loaded."""


SOURCES: list[Source] = [
    mail,
    spool,
]

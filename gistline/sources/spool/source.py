"""Asterisk's spool as a `Source`."""

from pathlib import Path

from gistline.sources.reception import Reception
from gistline.sources.spool.watcher import Spool
from schemas.errors import SettingsError
from schemas.settings import Settings


def check(settings: Settings) -> None:
    if not settings.intake.spool:
        return
    spool = Path(settings.intake.spool)
    if not settings.intake.directory:
        raise SettingsError("The spool has no mobile numbers, so intake.spool needs intake.directory.")
    if not spool.is_dir():
        raise SettingsError(f"intake.spool is {spool}, which is no folder. Try /var/spool/asterisk/voicemail.")
    if any(any(spool.glob(wrong)) for wrong in ("INBOX", "*/INBOX", "voicemail/*/*/INBOX")):
        raise SettingsError("intake.spool must be the folder that holds the contexts: /var/spool/asterisk/voicemail.")


async def open_watcher(reception: Reception, started_at: float) -> Spool | None:
    if not (root := reception.service.settings.intake.spool):
        return None
    spool = Spool(Path(root), reception)
    await spool.open(started_at)
    return spool

"""Keeps a subscriber's STOP the same in the service's ledger and in that of `gistline run`."""

from collections.abc import Collection
from contextlib import closing

from gistline.settings import existing_ledgers
from schemas.errors import SettingsError
from schemas.numbers import recipient_number
from schemas.settings import Settings
from streams.ledger.database import Database
from streams.ledger.migrations import open_ledger
from streams.ledger.replies import opted_out_among, set_opt_out


def opt_in(settings: Settings, number: str) -> bool:
    """Undo a STOP, and say whether there was one."""
    if not (urls := existing_ledgers(settings)):
        raise SettingsError("There is no ledger here. Give the service's --config.")
    changed = False
    for url in urls:
        with closing(open_ledger(url)) as ledger:
            changed |= ledger.call(set_opt_out, recipient_number(number, settings.profile.region), opted_out=False)
    return changed


async def copy_opt_outs(source: Database, target: Database, numbers: Collection[str]) -> None:
    """One by one, as each ledger keeps them under a key of its own."""
    stopped = await source.read(opted_out_among, numbers)
    for number in numbers:
        await target.run(set_opt_out, number, opted_out=number in stopped)

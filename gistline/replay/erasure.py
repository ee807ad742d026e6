"""Takes erased subscribers out of the files that `gistline record` has written."""

import os
import socket
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from gistline.replay.recording import Recording
from gistline.settings import ledger_url
from schemas.errors import BadInputError
from schemas.settings import Settings
from streams.ledger.database import Database, is_missing
from streams.ledger.erasure import erased_among
from streams.ledger.migrations import open_ledger
from streams.ledger.recordings import add_recording, forget_recording, recordings

_BATCH = 200


@dataclass(frozen=True)
class RecordingsErasure:
    cleaned: list[str] = field(default_factory=list)
    out_of_reach: dict[str, str] = field(default_factory=dict)
    """From a file to the reason."""


def register(ledger: Database, path: Path) -> None:
    """Tell the ledger of a finished recording, and apply any erasure that was made while it was being written."""
    path = path.resolve()
    ledger.call(add_recording, socket.gethostname(), str(path))
    _clean(ledger, path)


def erase_from_recordings(settings: Settings) -> RecordingsErasure:
    erasure = RecordingsErasure()
    if is_missing(url := ledger_url(settings)):
        return erasure
    with closing(open_ledger(url)) as ledger:
        for host, path in ledger.call(recordings):
            try:
                if _clean(ledger, Path(path)):
                    erasure.cleaned.append(path)
            except (FileNotFoundError, BadInputError):
                if host == socket.gethostname():
                    erasure.out_of_reach[path] = "it has been moved, replaced or deleted"
                    ledger.call(forget_recording, host, path)
                else:
                    erasure.out_of_reach[path] = f"it was written on {host}: run this there too"
            except OSError as error:
                erasure.out_of_reach[path] = f"it cannot be changed ({error.strerror}): run this again as its owner"
    return erasure


def _clean(ledger: Database, path: Path) -> bool:
    """Replace the file by a copy without erased voicemails, or delete it if no other is left. Say if it had any."""
    recording, erased = Recording(path), set()
    voicemails = recording.voicemails()
    while batch := list(islice(voicemails, _BATCH)):
        erased |= ledger.call(erased_among, batch)
    if not erased:
        return False
    with TemporaryDirectory(dir=path.parent) as folder:
        (copy := Path(folder, path.name)).touch(0o600)
        os.chown(copy, path.stat().st_uid, -1)
        with copy.open("wb") as file:
            left = recording.copy_without(erased, file)
        if left:
            copy.replace(path)
        else:
            path.unlink()
    return True

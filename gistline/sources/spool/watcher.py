"""Watches Asterisk's voicemail folders. It never writes there, nor takes their lock, for Asterisk deletes a new message
when it cannot get that.

It polls the folders' times, which also works over NFS, and leaves it to the ledger to know what has been taken. Its
own state is one time, before which messages are old: that of its first start, which later trails the present.
"""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gistline.sources.addressing import to_nobody
from gistline.sources.arrival import Arrival
from gistline.sources.files import read_file
from gistline.sources.reception import MOST_IN_SHORT_LANE, Reception
from gistline.sources.spool.asterisk import NEW_FOLDERS, best_recording, is_being_forwarded, is_details, read_details
from streams.ledger.database import LedgerUnavailableError
from streams.ledger.handovers import known_among
from streams.ledger.meta import read_or_add_meta, update_meta

_LEAST_PAUSE_SECONDS = 0.25
_PAUSE_PER_SCAN = 20
"""A pause is this many times as long as looking took, which bounds the cost of a large spool."""
_SETTLE_SECONDS = 2
"""A folder can change again without its time changing, on a file system with a coarse clock."""
_PATIENCE_SECONDS = 6
"""Asterisk itself waits five seconds for a lock."""


@dataclass(frozen=True)
class _SpooledVoicemail:
    details: Path
    arrival: Arrival

    @property
    def identity(self) -> tuple[str, str]:
        return self.arrival.mailbox, self.arrival.key


class Spool:
    def __init__(self, root: Path, reception: Reception) -> None:
        self._root, self._reception, self._ledger = root, reception, reception.service.ledger
        self._name = f"spool {root.resolve()}"
        self._since = 0.0
        self._finished: dict[str, int] = {}
        """The folders with nothing left to take, and the times that they had then."""
        self._refused: set[tuple[str, str]] = set()
        """Messages that the ledger has counted, but has no entry for."""
        self._old: set[tuple[str, str]] = set()
        """Messages from before `_since`. Forwarding one with a comment writes its file anew."""
        self._waiting: dict[tuple[str, str], float] = {}
        """When each message that could not be taken yet was first seen."""
        self._problem: str | None = None

    async def open(self, started_at: float) -> None:
        """`started_at` is when the process began: loading models takes a while, and callers do not wait."""
        self._since = float(await self._ledger.insist(read_or_add_meta, self._name, str(started_at)))
        self._reception.spool_read_at = 0

    async def run(self) -> None:
        while True:
            self._reception.call_ended.clear()
            seconds = await self.scan()
            await asyncio.sleep(seconds * _PAUSE_PER_SCAN)
            with suppress(TimeoutError):
                rest = max(_LEAST_PAUSE_SECONDS - seconds * _PAUSE_PER_SCAN, 0)
                await asyncio.wait_for(self._reception.call_ended.wait(), rest)

    async def scan(self) -> float:
        """Take what is new. Return the CPU seconds that finding the changed folders took."""
        self._problem, began = None, time.time()
        changed, seconds = await asyncio.to_thread(self._changed_folders)
        try:
            taken = 0
            for folder, stamp in changed:
                try:
                    taken += await self._take_from(folder, stamp, backlog=taken > MOST_IN_SHORT_LANE)
                except OSError as error:
                    self._note(error)
            if not self._problem:
                await self._move_on()
        except LedgerUnavailableError as error:
            self._problem = str(error)
        self._reception.problems.report("spool", self._problem)
        self._reception.spool_read_at = began
        return seconds

    def _changed_folders(self) -> tuple[list[tuple[str, int]], float]:
        started, changed = time.thread_time(), []
        for context in self._folders_in(str(self._root)):
            for mailbox in self._folders_in(context):
                for name in NEW_FOLDERS:
                    try:  # pathlib would take most of the time here.
                        stamp = os.stat(folder := f"{mailbox}/{name}").st_mtime_ns  # noqa: PTH116
                    except OSError as error:
                        self._note(error)
                    else:
                        if stamp != self._finished.get(folder):
                            changed.append((folder, stamp))
        return changed, time.thread_time() - started

    def _folders_in(self, folder: str) -> list[str]:
        """A link to another place in the spool is a second name for a mailbox, and is passed over."""

        def is_alias(entry: os.DirEntry[str]) -> bool:
            return entry.is_symlink() and Path(entry).resolve().is_relative_to(self._root.resolve())

        try:
            with os.scandir(folder) as entries:
                return [entry.path for entry in entries if entry.is_dir() and not is_alias(entry)]
        except OSError as error:
            self._note(error, may_vanish=folder != str(self._root))
            return []

    def _note(self, error: OSError, *, may_vanish: bool = True) -> None:
        if not (may_vanish and isinstance(error, FileNotFoundError)):  # The path may hold a number, so it is left out.
            self._problem = f"Some of {self._root} cannot be read: {error.strerror}. Its messages wait."

    async def _take_from(self, folder: str, stamp: int, *, backlog: bool) -> int:
        settled = abs(time.time() - stamp / 1e9) > _SETTLE_SECONDS
        messages = await self._not_in_ledger(await asyncio.to_thread(lambda: list(self._messages_in(Path(folder)))))
        taken = 0
        for message in messages:
            if message.identity in self._old:
                await self._pass_over(message)
                taken += 1
            elif recording := await asyncio.to_thread(self._read_recording, message):
                backlog = backlog or taken > MOST_IN_SHORT_LANE
                if (await self._reception.take(message.arrival, *recording, backlog=backlog)).refusal:
                    self._refused.add(message.identity)
                self._waiting.pop(message.identity, None)
                taken += 1
        if settled and taken == len(messages) and not self._problem:
            self._finished[folder] = stamp
        return taken

    async def _pass_over(self, message: _SpooledVoicemail) -> None:
        """The ledger must know, as after a restart the file would look new."""
        voicemail = self._reception.address(message.arrival).voicemail
        if (await self._reception.service.intake.withhold(voicemail, "before_first_start")).refusal:
            self._refused.add(message.identity)

    def _messages_in(self, folder: Path) -> Iterator[_SpooledVoicemail]:
        for path in sorted(path for path in folder.iterdir() if is_details(path.name)):
            try:
                if path.stat().st_mtime < self._since:
                    with suppress(OSError):
                        self._old.add(_SpooledVoicemail(path, read_details(path)).identity)
                elif not is_being_forwarded(path):
                    message = _SpooledVoicemail(path, read_details(path))
                    yield from () if message.identity in self._refused else [message]
            except OSError as error:
                self._note(error)

    async def _not_in_ledger(self, messages: list[_SpooledVoicemail]) -> list[_SpooledVoicemail]:
        """One that came while its mailbox was unknown is left to `Reception.claim`."""
        ids = [self._ids_of(message.arrival) for message in messages]
        known = await self._ledger.read(known_among, set().union(*ids)) if messages else {}
        return [message for message, names in zip(messages, ids, strict=True) if names.isdisjoint(known)]

    def _ids_of(self, arrival: Arrival) -> set[str]:
        either = self._reception.address(arrival), to_nobody(arrival, self._reception.service.settings.profile)
        return {id_ for voicemail, origin in either for id_ in (voicemail.id, *origin.other_ids)}

    def _read_recording(self, message: _SpooledVoicemail) -> tuple[bytes, str] | None:
        """The audio and its extension, or None for now. While Asterisk renumbers, a name may hold another's audio."""
        folder, now = message.details.parent, time.monotonic()
        patient = now - self._waiting.setdefault(message.identity, now) < _PATIENCE_SECONDS
        stamp = folder.stat().st_mtime_ns
        if patient and (message.arrival.called_at is None or (folder / ".lock").exists()):
            return None
        path = best_recording(message.details)
        data = read_file(path) if path else b""
        if read_details(message.details) != message.arrival or folder.stat().st_mtime_ns != stamp:
            return None
        if path:
            return data, path.suffix[1:]
        return None if patient else (b"", "")

    async def _move_on(self) -> None:
        """Keep ahead of the ledger's expiry, or a restart would find messages that the ledger has forgotten."""
        retention = self._reception.service.settings.retention_seconds
        if time.time() - self._since > retention / 2:
            self._since = time.time() - retention / 4
            await self._ledger.run(update_meta, self._name, str(self._since))

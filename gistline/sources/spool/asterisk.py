"""Reads the messages in Asterisk's voicemail folders: `<context>/<mailbox>/<folder>/msgNNNN.txt`, beside its audio."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from gistline.sources.arrival import Arrival
from gistline.sources.caller_id import decode_caller_id

NEW_FOLDERS = ("INBOX", "Urgent")
FOLDERS = (*NEW_FOLDERS, "Old", "Work", "Family", "Friends", "Deleted", *(f"Cust{number}" for number in range(1, 6)))
MESSAGE_NAME = re.compile(r"msg[0-9]{4,}")
_BEST_FIRST = "wav16 sln16 g722 wav sln ulaw alaw flac ogg mp3 WAV gsm g729".split()  # .WAV is GSM, .wav is PCM.
_LONGEST_DETAILS = 20_000
_KEY = (
    "msg_id",
    "origtime",
    "callerchan",
    "callerid",
)  # msg_id is unique on one host only, and old versions have none.
_COPYING_SECONDS = 2
_SAVING_SECONDS = 30
"""From the end of the speech, through `maxsilence` and the last prompts, to the copies for other mailboxes."""


def is_details(name: str) -> bool:
    return name.endswith(".txt") and bool(MESSAGE_NAME.fullmatch(name[:-4]))


def has_details(path: Path) -> bool:
    """Whether Asterisk wrote this file. People keep transcripts under the same name."""
    try:
        with path.open("rb") as file:
            return b"[message]" in file.read(_LONGEST_DETAILS)
    except OSError:
        return False


def read_details(path: Path) -> Arrival:
    """The voicemail that a `msgNNNN.txt` describes. Its key outlasts renumbering and a move to another folder."""
    details = _Details.read(path)
    folder, started = path.absolute().parent, details.number("origtime")
    mailbox = f"{folder.parent.name}@{folder.parent.parent.name}" if folder.name in FOLDERS else details["origmailbox"]
    forwarded = folder.name in FOLDERS and _was_forwarded(details, folder.parent)
    return Arrival(
        source="asterisk",
        key=details.key + (f" {details.comment}" if forwarded and details.comment else ""),
        former_key=details.former_key,
        label=path.stem,
        mailbox=mailbox,
        caller=details["callerid"],
        called_at=details.written_at if forwarded else started,
        urgent=folder.name == "Urgent" or details["flag"].lower() in ("urgent", "priority"),
        forwarded=forwarded,
    )


def is_being_forwarded(path: Path) -> bool:
    """While its subscriber records a comment, a message is changed in place. Asterisk then restores this backup."""
    backup = path.with_name(f"{path.stem}-bak.txt")
    return backup.exists() and _Details.read(backup).key == _Details.read(path).key  # A crash may have left another's.


@dataclass(frozen=True)
class _Details:
    content: bytes
    values: dict[str, str]
    written_at: float

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file:
            content, written_at = file.read(_LONGEST_DETAILS).removeprefix(BOM_UTF8), os.fstat(file.fileno()).st_mtime
        return cls(content, _values(map(decode_caller_id, content.splitlines())), written_at)

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "")

    def number(self, name: str) -> float | None:
        return float(self[name]) if re.fullmatch("[0-9]{1,12}", self[name]) else None

    @property
    def key(self) -> str:
        """When Asterisk rewrites the file, it takes whatever follows a semicolon for a comment, and drops it."""
        return " ".join(self[name].partition(";")[0].strip() for name in _KEY).strip() or str(self.written_at)

    @property
    def former_key(self) -> str:
        """The key of version 0.1, under which a ledger may have it."""
        values = _values(line.decode(errors="replace") for line in self.content.splitlines())
        return " ".join(values.get(name, "") for name in _KEY).strip()

    @property
    def comment(self) -> str:
        """Tells one forward with a comment from another. Empty if Asterisk has not rewritten the file."""
        return f"{self[';! Creation Date']} {self['duration']}" if self[";! Filename"] else ""


def _values(lines: Iterable[str]) -> dict[str, str]:
    """Each `name=value`, and each `;! Name: value` in the heading of a rewritten file."""
    pairs = (line.partition(":" if line.startswith(";!") else "=") for line in lines)
    return {name.strip(): value.strip() for name, _, value in pairs}


def _was_forwarded(details: _Details, mailbox: Path) -> bool:
    """Asterisk does not say. It copies the file as it is, as it also does for a call to several mailboxes at once."""
    rewritten_in = PurePosixPath(details[";! Filename"]).parent.parent.name
    if rewritten_in not in ("", mailbox.name):
        return True
    first_mailbox = details["origmailbox"].partition("@")[0]
    if first_mailbox in ("", mailbox.name):
        return False
    original = _written_at(details.key, mailbox.parent / Path(first_mailbox).name)
    if original is not None and original <= details.written_at:
        return details.written_at - original > _COPYING_SECONDS
    ended = (details.number("origtime") or details.written_at) + (details.number("duration") or 0)
    return details.written_at - ended > _SAVING_SECONDS


def _written_at(key: str, mailbox: Path) -> float | None:
    """When the message with this key was left there, if it is still new."""
    with suppress(OSError):
        for path in (path for name in NEW_FOLDERS for path in (mailbox / name).glob("msg*.txt")):
            if (details := _Details.read(path)).key == key:
                return details.written_at
    return None


def best_recording(details: Path) -> Path | None:
    """Asterisk saves each message in several formats."""

    def usable(path: Path) -> bool:
        return path != details and path.is_file() and path.stat().st_size > 0

    usual = (details.with_suffix(f".{extension}") for extension in _BEST_FIRST)
    return next(filter(usable, usual), None) or min(
        filter(usable, details.parent.glob(f"{details.stem}.*")), default=None
    )

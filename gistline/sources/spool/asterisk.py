"""Reads the messages in Asterisk's voicemail folders: `<context>/<mailbox>/<folder>/msgNNNN.txt`, beside its audio."""

import re
from pathlib import Path

from gistline.sources.arrival import Arrival

NEW_FOLDERS = ("INBOX", "Urgent")
FOLDERS = (*NEW_FOLDERS, "Old", "Work", "Family", "Friends", "Deleted", *(f"Cust{number}" for number in range(1, 6)))
MESSAGE_NAME = re.compile(r"msg[0-9]{4,}")
_BEST_FIRST = "wav16 sln16 g722 wav sln ulaw alaw flac ogg mp3 WAV gsm g729".split()  # .WAV is GSM, .wav is PCM.
_LONGEST_DETAILS = 20_000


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
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.partition("=") for line in file.read(_LONGEST_DETAILS).split("\n")]
    details = {name.strip(): value.strip() for name, _, value in lines}
    folder, started = path.absolute().parent, details.get("origtime", "")
    in_spool = folder.name in FOLDERS
    return Arrival(
        source="asterisk",
        # msg_id is unique on one host only, and old versions write none.
        key=" ".join(details.get(name, "") for name in ("msg_id", "origtime", "callerchan", "callerid")).strip()
        or str(path.stat().st_mtime_ns),
        label=path.stem,
        mailbox=f"{folder.parent.name}@{folder.parent.parent.name}" if in_spool else details.get("origmailbox", ""),
        caller=details.get("callerid", ""),
        called_at=float(started) if re.fullmatch("[0-9]{1,12}", started) else None,
        urgent=folder.name == "Urgent" or details.get("flag", "").lower() in ("urgent", "priority"),
    )


def best_recording(details: Path) -> Path | None:
    """Asterisk saves each message in several formats."""

    def usable(path: Path) -> bool:
        return path != details and path.is_file() and path.stat().st_size > 0

    usual = (details.with_suffix(f".{extension}") for extension in _BEST_FIRST)
    return next(filter(usable, usual), None) or min(
        filter(usable, details.parent.glob(f"{details.stem}.*")), default=None
    )

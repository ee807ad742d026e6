"""Reads `recognition.vocabulary`, as editors and spreadsheets save it, and keeps up with changes to it."""

import codecs
import logging
import re
import threading
import unicodedata
import weakref
from pathlib import Path

from agents.decoding.parakeet.vocabulary import Vocabulary
from gistline.tabular.watching import WatchedFile
from schemas.errors import SettingsError

log = logging.getLogger(__name__)

MOST_LINES = 50_000
LONGEST_LINE = 100
_MOST_BYTES = 10_000_000
_RELOAD_SECONDS = 0.5
_CELL = re.compile(r'"((?:[^"]|"")*)"(?=[,;]|$)|((?:[^,;]|[,;](?= )|(?<=\d),(?=\d))+)')
"""In quotes or bare. A comma with a space after it, or between digits, is a part of the text."""
_HEADERS = ("name", "names", "phrase", "phrases", "vocabulary")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u202a-\u202e\u2060\xad\x1a]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"Cannot read the vocabulary {path}: {error.strerror}.") from None
    if len(data) > _MOST_BYTES:
        raise SettingsError(f"The vocabulary {path} is over {_MOST_BYTES // 1_000_000} MB.")
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        text = _INVISIBLE.sub("", data.decode(encoding))
    except UnicodeDecodeError:
        text = None
    if text is None or _CONTROL.search(text) or text.startswith(("{\\rtf", "%PDF")):
        raise SettingsError(f'The vocabulary {path} is not plain text in UTF-8. Save it so (in Excel, "CSV UTF-8").')
    return unicodedata.normalize("NFC", text).replace("’", "'")


def read_lines(path: Path) -> list[str]:
    """The names and phrases, each once, with the cells of a row joined. `SettingsError` names the line at fault."""
    lines: dict[str, None] = {}
    for number, written in enumerate(_text_of(path).splitlines(), 1):
        cells = _CELL.findall(" ".join(written.split()))
        line = " ".join(word for quoted, bare in cells for word in (quoted.replace('""', '"') or bare).split())
        if line.startswith("#") or (not lines and line.lower() in _HEADERS) or not any(map(str.isalpha, line)):
            continue
        if len(line) > LONGEST_LINE:
            raise SettingsError(
                f"{path}, line {number}: over {LONGEST_LINE} characters. Put each name or phrase on a line of its own."
            )
        lines[line] = None
    if len(lines) > MOST_LINES:
        raise SettingsError(f"The vocabulary {path} has over {MOST_LINES:,} lines.")
    return list(lines)


def _follow(file: WatchedFile[Vocabulary], stopped: threading.Event) -> None:
    while not stopped.wait(_RELOAD_SECONDS):
        try:
            if file.refresh():
                log.info("Read the vocabulary again: %d lines", len(file.value))
        except SettingsError as error:
            log.warning("The last good vocabulary stays in use. %s", error)


class VocabularyFile:
    """The last good vocabulary. With no path, it is empty. A fault in the first version raises `SettingsError`.

    A thread follows the file for as long as this object lives, so no voicemail waits while it is read again.
    """

    def __init__(self, path: str) -> None:
        file = Path(path).expanduser()
        self._file = WatchedFile(file, lambda: Vocabulary(read_lines(file) if path else ()))
        if path:
            stopped = threading.Event()
            weakref.finalize(self, stopped.set)
            threading.Thread(target=_follow, args=(self._file, stopped), name="vocabulary", daemon=True).start()

    def current(self) -> Vocabulary:
        return self._file.value

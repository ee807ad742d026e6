"""Voicemails named on the command line: audio files, mail, Asterisk's messages, folders and manifests."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from agents.chunking.audio import extension_for
from gistline.sources.addressing import Addressed, to_number, to_subscriber
from gistline.sources.arrival import NO_RECORDING, Arrival
from gistline.sources.mail.context import mailbox_on_pbx
from gistline.sources.mail.parsing import MAX_MAIL_BYTES, is_mail, read_mail
from gistline.sources.spool import asterisk
from gistline.subscribers.contacts import Contacts
from gistline.subscribers.directory import Directory
from gistline.tabular import cells
from gistline.tabular.rows import Row, read_rows
from schemas.errors import BadInputError
from schemas.settings import Settings
from schemas.voicemail import Voicemail
from streams.admission.copies import Origin

_AUDIO_FILE = "file"
_MANIFESTS = {".jsonl", ".json", ".csv", ".tsv"}
# Audio hides behind any extension, so in a folder we pass over only what is surely something else.
_DOCUMENTS = {
    *_MANIFESTS,
    *".txt .md .rst .html .pdf .doc .docx .xls .xlsx .ods .png .jpg .jpeg .log .db .py .sh".split(),
    *".toml .yaml .yml .xml .ini .conf .cfg .service".split(),
}
_NOTES = {"license", "licence", "readme", "copying", "notice"}


@dataclass(frozen=True)
class Recording:
    voicemail: Voicemail
    origin: Origin
    data: bytes
    extension: str
    problem: str
    """Why a mail or an Asterisk message has no audio, if it has none."""


@dataclass(frozen=True)
class Item:
    """One voicemail that was asked for. Nothing is read until `load`, which raises BadInputError."""

    label: str
    path: Path
    recipient: str
    """Whom to text, whatever the directory says."""
    caller_number: str = ""
    caller_name: str = ""
    mailbox: str = ""
    key: str = ""
    """Tells it from another voicemail with the same audio."""
    problem: str = ""
    directory: Directory = field(default_factory=Directory)
    contacts: Contacts = field(default_factory=Contacts)
    fallback: str = ""
    """Whom to text if neither `recipient` nor the directory can say."""

    def load(self, settings: Settings) -> Recording:
        if self.problem:
            raise BadInputError(self.problem)
        try:
            arrival, data, extension = self._read(settings)
        except (OSError, ValueError) as error:
            raise BadInputError(f"cannot read the file: {getattr(error, 'strerror', error)}") from None
        arrival = replace(
            arrival,
            key=f"{arrival.key} {self.key}".strip(),
            former_key=arrival.former_key and f"{arrival.former_key} {self.key}".strip(),
            label=self.label,
            mailbox=self.mailbox or arrival.mailbox,
            caller=self.caller_number or arrival.caller,
            caller_name=self.caller_name or arrival.caller_name,
        )
        problem = "" if data or arrival.source == _AUDIO_FILE else NO_RECORDING
        voicemail, origin = self._address(arrival, settings)
        return Recording(self.contacts.named(voicemail, self.directory), origin, data, extension, problem)

    def _read(self, settings: Settings) -> tuple[Arrival, bytes, str]:
        if details := _details_of(self.path):
            path = asterisk.best_recording(details) if self.path == details else self.path
            return asterisk.read_details(details), read_file(path) if path else b"", path.suffix[1:] if path else ""
        data = read_file(self.path)
        if self.path.suffix.lower() == ".eml" or is_mail(data):
            mail = read_mail(data)
            arrival = replace(mail.arrival, mailbox=mailbox_on_pbx(mail, settings) or mail.arrival.mailbox)
            return arrival.for_each_mailbox(self.directory)[0], mail.data, extension_for(mail.filename, mail.media_type)
        arrival = Arrival(source=_AUDIO_FILE, key=f"{hashlib.sha256(data).hexdigest()} {self.caller_number}")
        return arrival, data, self.path.suffix[1:]

    def _address(self, arrival: Arrival, settings: Settings) -> Addressed:
        if not self.recipient and arrival.mailbox and self.directory.subscribers:
            if addressed := to_subscriber(arrival, self.directory):
                return addressed
            raise BadInputError("its mailbox is not in the directory, or has no mobile there")
        if not (recipient := self.recipient or self.fallback):
            also = ", or set intake.directory" if arrival.mailbox else ""
            raise BadInputError(f"nobody is named to text: give --to NUMBER{also}")
        return to_number(arrival, recipient, settings.profile)


def find_items(
    paths: Iterable[Path],
    recipient: str,
    caller_number: str,
    *,
    directory: Directory | None = None,
    contacts: Contacts | None = None,
    fallback: str = "",
) -> Iterator[Item]:
    """`recipient` and `caller_number` hold wherever a manifest does not give its own."""
    messages: set[Path] = set()
    directory, contacts = directory or Directory(), contacts or Contacts()
    for path in paths:
        item = Item(
            _label(path), path, recipient, caller_number, directory=directory, contacts=contacts, fallback=fallback
        )
        if path.is_dir():
            files = [replace(item, label=_label(file), path=file) for file in _recordings_in(path)]
            yield from files or [replace(item, problem="the folder holds no recordings")]
        elif path.suffix.lower() in _MANIFESTS:
            yield from _listed_in(item)
        elif (details := _details_of(path)) is None:
            yield item
        elif details not in messages:  # `msg0000.*` is one message.
            messages.add(details)
            yield item


def read_file(path: Path) -> bytes:
    """No more of it than shows that it is over every limit."""
    with path.open("rb") as file:
        return file.read(min(os.fstat(file.fileno()).st_size or MAX_MAIL_BYTES, MAX_MAIL_BYTES) + 1)


def _label(path: Path) -> str:
    return path.stem.encode(errors="replace").decode() or str(path)


def _details_of(path: Path) -> Path | None:
    """The `msgNNNN.txt` of which this file is a part."""
    if not asterisk.MESSAGE_NAME.fullmatch(path.stem) or path.suffix.lower() == ".eml":
        return None
    details = path.with_suffix(".txt")
    return details if asterisk.has_details(details) else None


def _recordings_in(folder: Path) -> Iterator[Path]:
    """Of an Asterisk mailbox, only the new messages: neither its greetings nor what has been listened to."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        if _is_mailbox(paths):
            paths = [path for path in paths if path.name in asterisk.NEW_FOLDERS]
    except OSError:
        paths = []
        yield folder  # Loading it names the cause.
    for path in paths:
        if path.is_dir():
            yield from () if path.is_symlink() else _recordings_in(path)
        elif details := _details_of(path):
            yield from [path] if path == details else ()
        elif not (path.suffix.lower() in _DOCUMENTS or path.name.lower() in _NOTES):
            yield path


def _is_mailbox(paths: list[Path]) -> bool:
    folders = [path for path in paths if path.name in asterisk.FOLDERS and path.is_dir()]
    names = (file.stem for folder in folders for file in folder.iterdir() if not file.name.startswith("."))
    has_inbox = any(folder.name in asterisk.NEW_FOLDERS for folder in folders)
    return has_inbox and all(map(asterisk.MESSAGE_NAME.fullmatch, names))


def _listed_in(manifest: Item) -> list[Item]:
    """A manifest that is broken anywhere gives nothing but its error, so that mending it sends nothing twice."""
    try:
        items = [_from_row(manifest, line, row) for line, row in read_rows(manifest.path, "audio")]
        return items or [replace(manifest, problem="the manifest lists no recordings")]
    except BadInputError as error:
        return [replace(manifest, problem=str(error))]
    except OSError as error:
        return [replace(manifest, problem=f"cannot read the manifest: {error.strerror}")]


def arrival_in(row: Row, source: str, label: str) -> Arrival:
    """What a row of a manifest, or of written voicemails, tells of the caller and the mailbox."""
    return Arrival(
        source=source,
        key=label,
        label=label,
        caller="" if cells.is_no_value(_cell(row, "from")) else _number(row, "from"),
        caller_name=_cell(row, "from_name"),
        mailbox=_number(row, "mailbox"),
    )


def _cell(row: Row, name: str) -> str:
    return "" if row.get(name) is None else str(row[name]).strip()


def _number(row: Row, name: str) -> str:
    try:
        return cells.digits(cells.text_of(row.get(name)))
    except BadInputError as error:
        raise BadInputError(f"`{name}` {error}") from None


def _from_row(manifest: Item, line: int, row: Row) -> Item:
    audio, key = _cell(row, "audio"), _cell(row, "id")
    path = manifest.path.parent / audio.replace("\\", "/")
    try:
        recipient, arrival = _number(row, "to"), arrival_in(row, _AUDIO_FILE, key)
    except BadInputError as error:
        raise BadInputError(f"{manifest.path}, line {line}: {error}.") from None
    return replace(
        manifest,
        label=key or (_label(path) if audio else f"line {line}"),
        path=path,
        recipient=recipient or manifest.recipient,
        caller_number=arrival.caller or manifest.caller_number,
        caller_name=arrival.caller_name,
        mailbox=arrival.mailbox,
        key=key,
        problem="" if audio else f"line {line} of the manifest has no `audio`",
    )

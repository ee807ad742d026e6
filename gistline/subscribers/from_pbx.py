"""Starts a directory from the mailboxes that a PBX already has. PINs and SIP passwords are left behind."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from gistline.subscribers.voicemail_conf import PbxMailbox, read_mailboxes
from gistline.tabular import cells
from gistline.tabular.rows import read_rows
from schemas.addresses import mailbox_name
from schemas.errors import BadInputError

_NO_VOICEMAIL = ("novm", "disabled")


def write_directory(source: Path, output: TextIO) -> int:
    """Write it as CSV, with an empty `mobile` for each mailbox, and return how many there are."""
    try:
        mailboxes = read_mailboxes(source) or list(_read_freepbx(source))
    except OSError as error:
        raise BadInputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not mailboxes:
        raise BadInputError(f"{source} lists no mailboxes.")
    rows = {mailbox_name(f"{one.number}@{one.context}"): one for one in mailboxes}
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["mailbox", "name", "mobile", "email"])
    writer.writerows(map(_as_text, [name, one.name, "", " ".join(one.addresses)]) for name, one in rows.items())
    return len(rows)


def _read_freepbx(path: Path) -> Iterator[PbxMailbox]:
    """Bulk Handler's export of extensions. Its `voicemail` column is the mailbox's context; `context` is for calls."""
    if path.suffix == ".conf":
        return
    for _, row in read_rows(path, "extension"):
        number, context, name, email, enabled = (
            cells.text_of(row.get(column))
            for column in ("extension", "voicemail", "name", "voicemail_email", "voicemail_enable")
        )
        if number and context.lower() not in _NO_VOICEMAIL and enabled.lower() != "no":
            yield PbxMailbox(cells.digits(number), context or "default", name, cells.mail_addresses(email))


def _as_text(cell: str) -> str:
    """A spreadsheet would take it for a formula, or drop its leading zero. The directory's reader undoes the mark."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "0")) else cell

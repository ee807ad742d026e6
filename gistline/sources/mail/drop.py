"""Leaves mail in a folder for `gistline serve`. It needs no model, ledger or broker, nor the service to be up."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from gistline.settings import state_folder
from gistline.sources.mail.context import mailbox_on_pbx
from gistline.sources.mail.parsing import read_mail, with_mailbox
from schemas.errors import SettingsError
from schemas.settings import Settings

SUFFIX, UNFINISHED = ".eml", ".unfinished"


def mail_folder(settings: Settings) -> Path:
    named = settings.intake.mail_folder
    return Path(named).expanduser() if named else state_folder(settings) / "mail"


def make_mail_folder(settings: Settings) -> None:
    if not settings.intake.mail_folder:
        state_folder(settings).mkdir(mode=0o700, parents=True, exist_ok=True)
    mail_folder(settings).mkdir(mode=0o770, parents=True, exist_ok=True)


def leave_mail(raw: bytes, settings: Settings) -> None:
    """When this returns, the mail would survive a power cut. Raises BadInputError if it is no voicemail."""
    if mailbox := mailbox_on_pbx(read_mail(raw), settings):  # Here, as the service may not read a file with PINs.
        raw = with_mailbox(raw, mailbox)
    folder = mail_folder(settings)
    # The default folder depends on who runs the command: made here, it would be one that no service reads.
    if settings.intake.mail_folder or settings.state_dir:
        make_mail_folder(settings)
    elif not folder.is_dir():
        raise SettingsError(f"No service of this user reads {folder}. Set intake.mail_folder as the service has it.")
    with tempfile.NamedTemporaryFile(dir=folder, suffix=UNFINISHED) as file:
        file.write(raw)
        file.flush()
        os.fchmod(file.fileno(), 0o640)  # The service may be another user, in the folder's group.
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(file.name, folder / (hashlib.sha256(raw).hexdigest()[:32] + SUFFIX))
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

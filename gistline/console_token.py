"""The token that guards subscribers' text from the host's other users, where `intake.tokens` names none."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from gistline.settings import state_folder
from schemas.addresses import host_and_port
from schemas.errors import GistlineError
from schemas.settings import Settings
from schemas.settings.intake import IntakeSettings


def token_file(settings: Settings) -> Path:
    return state_folder(settings) / "console-token"


def read_token(settings: Settings) -> str:
    try:
        token = token_file(settings).read_text().strip()
    except OSError as error:
        raise GistlineError(
            f"Cannot read {token_file(settings)}: {error.strerror}. `gistline serve` makes it when it starts. "
            "Run this as the same user, with the same settings."
        ) from None
    if not token:
        raise GistlineError(f"{token_file(settings)} is empty. Delete it, and start `gistline serve` again.")
    return token


def read_or_make_token(settings: Settings) -> str:
    """Only its owner can read the file. It appears whole, and of two services that start at once the first wins."""
    path = token_file(settings)
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
            print(secrets.token_hex(24), file=file, flush=True)
            os.fsync(file.fileno())
            os.link(file.name, path)
    return read_token(settings)


def local_url(settings: IntakeSettings) -> str:
    """Where `gistline serve` is reached from its own host."""
    host, port = host_and_port(settings.http)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{'https' if settings.cert_file else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def sign_in_link(settings: IntakeSettings, token: str) -> str:
    """The token is in the fragment, which a browser sends to no server or proxy."""
    return f"{local_url(settings)}/#token={token}"

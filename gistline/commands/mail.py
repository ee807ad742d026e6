"""`gistline mail`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import click

from gistline.terminal.options import with_settings
from schemas.errors import BadInputError
from schemas.settings import Settings


class _MailCommand(click.Command):
    """Exits as sysexits.h says. A mail server bounces a message on any status but 75, so that is the default."""

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _temporary_failure():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> None:
        with _temporary_failure():
            super().invoke(ctx)


@contextmanager
def _temporary_failure() -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except Exception as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(os.EX_TEMPFAIL)


@click.command(cls=_MailCommand, short_help="Hand a voicemail that came as mail to the service.")
@click.argument("file", default="-", type=click.File("rb"))
@with_settings()
def command(file: BinaryIO, settings: Settings) -> None:
    """Leave a mail message, from FILE or standard input, for `gistline serve`, which need not be running.

    It is made for a mail server's pipe, and exits with 0 once the mail is safely stored, 65 if it is no voicemail, and
    75 to be tried again. As Asterisk's mailcmd, use `gistline mailcmd`, which also sends the mail on.
    """
    from gistline.sources.mail.drop import leave_mail
    from gistline.sources.mail.parsing import MAX_MAIL_BYTES

    try:
        leave_mail(file.read(MAX_MAIL_BYTES + 1), settings)
    except BadInputError as error:
        click.echo(f"Error: {error}.", err=True)
        sys.exit(os.EX_DATAERR)

"""`gistline console`."""

import click

from gistline.console_token import local_url, read_token, sign_in_link
from gistline.settings import tokens_for
from gistline.terminal.options import with_settings
from schemas.settings import Settings


@click.command(short_help="Print a link that signs in to the console.")
@with_settings()
def command(settings: Settings) -> None:
    """Print a link that signs in to the console of `gistline serve`. Run it as the same user, with the same settings.

    Whoever has the link can read every transcript.
    """
    if tokens_for(settings.intake.http, settings.intake):
        click.echo(f"{local_url(settings.intake)}/")
        click.echo("When the browser asks, give one of intake.tokens as the password, with any user name.", err=True)
    else:
        click.echo(sign_in_link(settings.intake, read_token(settings)))

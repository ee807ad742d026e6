"""`gistline opt-in`."""

import click

from gistline.terminal.options import with_settings
from schemas.settings import Settings


@click.command(short_help="Undo a subscriber's STOP, at their request.")
@click.argument("number")
@with_settings()
def command(number: str, settings: Settings) -> None:
    """Text a NUMBER again that has replied STOP, or that a provider called unsubscribed.

    Over SMPP, the subscriber's own START does this. Through an HTTP provider, Gistline never sees that START.
    """
    from gistline.subscribers.opt_outs import opt_in

    if not opt_in(settings, number):
        raise click.ClickException("That number has not opted out by a reply. See also the directory's opt_out column.")
    click.echo("Their voicemail will be texted again. `gistline resend` sends what was withheld.")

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
    import asyncio

    from gistline.replay.stores import service_ledger
    from schemas.numbers import recipient_number
    from streams.ledger.replies import set_opt_out

    async def opt_in() -> bool:
        async with service_ledger(settings) as ledger:
            return await ledger.run(set_opt_out, recipient_number(number, settings.profile.region), opted_out=False)

    if not asyncio.run(opt_in()):
        raise click.ClickException("That number has not opted out by a reply. See also the directory's opt_out column.")
    click.echo("Their voicemail will be texted again. `gistline resend` sends what was withheld.")

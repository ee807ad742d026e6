"""`gistline resend`, and the last step of `replay --send`: say what sending means, ask, and queue."""

import secrets
from collections import Counter

import click

from gistline.replay.cli.options import Request
from gistline.replay.cli.report import tell_plan
from gistline.replay.cli.wording import several
from gistline.replay.outcome import ReplayOutcome
from gistline.replay.sending import Sending
from gistline.replay.stores import agreed, present_profiles, service_ledger
from gistline.replay.traffic import Original
from gistline.terminal.options import print_json
from schemas.settings import Settings
from streams.ledger.selection import Selection, standings_of


async def resend(settings: Settings, selection: Selection, request: Request) -> bool:
    """Returns whether some voicemail matched, and the operator did not say no."""
    async with service_ledger(settings) as ledger:
        sending = Sending(ledger, settings, secrets.token_hex(4), even_delivered=request.even_delivered, notices=True)
        matched = 0
        async for standing in standings_of(ledger, selection):
            sending.add(ReplayOutcome(standing.voicemail, Original(), standing.result))
            matched += 1
        if not matched:
            click.echo("No voicemail in the ledger matches.", err=True)
        sent = await confirm_and_send(sending, settings, request) if matched else None
    queued = tell_queued(sent, request)
    if request.as_json:
        print_json({"matched": matched, "queued": queued})
    return sent is not None


async def confirm_and_send(sending: Sending, settings: Settings, request: Request) -> Counter[str] | None:
    """Show the plan, ask, and queue the messages. Return their counts by state, or None if the operator says no."""
    plan = await sending.plan(present_profiles(settings, request.changed))
    click.echo("\n".join(tell_plan(plan)), err=True)
    if plan.messages and not agreed("Send them?", request.yes):
        return None
    return await sending.send(present_profiles(settings, request.changed))


def tell_queued(sent: Counter[str] | None, request: Request) -> int:
    """Returns how many were queued."""
    queued = sent["queued"] if sent else 0
    told = f"Queued {several(queued, 'message')} in the outbox, for the running service to send."
    click.echo(told if queued else "Nobody was texted.", err=request.as_json)
    if sent and sent["withheld"]:
        click.echo(f"Withheld by the hourly cap: {sent['withheld']:,}.", err=request.as_json)
    return queued

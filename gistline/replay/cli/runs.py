"""`gistline replay`, `record` and `play`. Each returns False when its command should exit with an error."""

import asyncio
import math
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing, nullcontext
from pathlib import Path

import click
from msgspec import structs

from gistline.replay import recording
from gistline.replay.cli.options import Request
from gistline.replay.cli.report import Report
from gistline.replay.cli.resend import confirm_and_send, tell_queued
from gistline.replay.cli.wording import listed, several, tell_gaps
from gistline.replay.erasure import register
from gistline.replay.outcome import ReplayOutcome
from gistline.replay.reader import open_reader
from gistline.replay.rerun import Rerun
from gistline.replay.sending import Sending
from gistline.replay.stores import present_profiles, service_ledger, stored_traffic
from gistline.replay.traffic import Traffic
from gistline.service import load_processors
from gistline.settings import ledger_url, thread_count
from gistline.subscribers.contacts import load_contacts
from gistline.subscribers.directory import Directory, load_directory
from gistline.terminal.options import print_json
from gistline.terminal.progress import Progress
from schemas.settings import Settings
from schemas.voicemail import Voicemail
from streams.ledger.database import Database, is_missing
from streams.ledger.selection import Selection
from streams.runtime.kafka.flow import open_flow
from streams.runtime.pool import Pool
from streams.runtime.topics import STAGES

RunStages = Callable[[Rerun, Callable[[ReplayOutcome], None]], Awaitable[None]]
"""Feeds a rerun to the stages, wherever they are, and passes each outcome to the callback."""


async def replay(settings: Settings, stage: str, selection: Selection, request: Request) -> bool:
    async with stored_traffic(settings, stage, selection) as (traffic, ledger), AsyncExitStack() as stack:
        run = await _in_this_process(settings, traffic, request, stack)
        return await _run_and_report(run, traffic, None, ledger, settings, request)


async def record(settings: Settings, stage: str, selection: Selection, path: Path, as_json: bool) -> bool:
    async with stored_traffic(settings, stage, selection) as (traffic, ledger):
        with Progress("Recording", traffic.total) as progress:
            total = await recording.record(traffic, path, progress.advance)
        if total:
            await asyncio.to_thread(register, ledger, path)
    done = f"Recorded {several(total, 'voicemail')} from {traffic.topic.name}. The file holds private speech and text."
    lines = [done if total else "No stored voicemail matches.", *tell_gaps(traffic.gaps, traffic.topic.name)]
    click.echo("\n".join(lines), err=as_json)
    if as_json:
        print_json({"topic": traffic.topic.name, "recorded": total, "left_out": traffic.gaps})
    return total > 0


async def play(settings: Settings, path: Path, speed: float | None, patience: float | None, request: Request) -> bool:
    """Play into the cluster that the settings name, waiting `patience` seconds for it; or if None, in this process."""
    async with AsyncExitStack() as stack:
        ledger = None
        if patience or request.send or not is_missing(ledger_url(settings)):
            ledger = await stack.enter_async_context(service_ledger(settings))
        traffic = recording.Recording(path, ledger)
        pace = f"over {traffic.seconds / speed:,.0f} s" if speed else "flat out"
        where = f"the {settings.kafka.prefix} topics at {settings.kafka.brokers}" if patience else "this process"
        click.echo(f"Playing {several(traffic.total, 'voicemail')} into {where}, {pace}.", err=True)
        if traffic.damage:
            click.echo(f"Only the start of {path} can be played: {traffic.damage}.", err=True)
        if patience and ledger:
            run = await _in_cluster(settings, ledger, patience, stack)
        else:
            run = await _in_this_process(settings, traffic, request, stack)
        went_well = await _run_and_report(run, traffic, speed, ledger, settings, request)
    if traffic.damage:
        click.echo(f"Error: {path} was not played in full: {traffic.damage}.", err=True)
    return went_well and not traffic.damage


async def _in_this_process(settings: Settings, traffic: Traffic, request: Request, stack: AsyncExitStack) -> RunStages:
    first = [traffic.topic in stage.inputs for stage in STAGES.values()].index(True)
    stages = list(STAGES)[first:]
    request.check_reach(stages[0])
    pool = stack.enter_context(closing(Pool(thread_count(settings))))
    # However long a voicemail's next piece takes to read, it is no reason to cut the voicemail short.
    patient = structs.replace(settings, audio_timeout_seconds=math.inf)
    consumers = await load_processors(patient, stages[:-1], pool, pool)
    return lambda rerun, report: rerun.run_here(consumers, report)


async def _in_cluster(settings: Settings, ledger: Database, patience: float, stack: AsyncExitStack) -> RunStages:
    reader = await stack.enter_async_context(open_reader(settings, ledger))
    flow = await stack.enter_async_context(open_flow(settings, ledger))
    return lambda rerun, report: rerun.run_in_cluster(flow, reader, patience, report)


def _amendment(settings: Settings, request: Request) -> Callable[[Voicemail], Voicemail]:
    """The profile and the listed names travel with a voicemail, so only the command line overrules them."""
    profile = request.profile(settings)
    contacts = load_contacts(settings) if "intake.contacts" in request.changed else None
    directory = load_directory(settings) if contacts else Directory()

    def amend(voicemail: Voicemail) -> Voicemail:
        voicemail = structs.replace(voicemail, profile=structs.replace(voicemail.profile, **profile))
        return contacts.named(voicemail, directory) if contacts else voicemail

    return amend


async def _run_and_report(
    run: RunStages, traffic: Traffic, speed: float | None, ledger: Database | None, settings: Settings, request: Request
) -> bool:
    rerun = Rerun(traffic, speed, _amendment(settings, request))
    report, sending = Report(traffic, rerun.id, request.as_json), None
    if request.send and ledger:
        present = present_profiles(settings, request.changed)
        recorded = isinstance(traffic, recording.Recording)
        sending = Sending(ledger, settings, rerun.id, even_delivered=request.even_delivered, recorded=recorded)

    def take(outcome: ReplayOutcome) -> None:
        progress.advance()
        with progress.aside() if report.shows(outcome) else nullcontext():
            report.add(outcome)
        if sending:
            present(outcome.voicemail)  # If the directory is missing, say so now and not after hours of decoding.
            sending.add(outcome)

    try:
        with Progress("Replaying", traffic.total) as progress:
            await run(rerun, take)
    except BaseException:
        if report.verdicts:
            click.echo(f"Stopped early, after {listed(report.verdicts)}. Nobody was texted.", err=True)
        raise
    report.conclude()
    sent = await confirm_and_send(sending, settings, request) if sending else Counter()
    queued = tell_queued(sent, request)
    if request.as_json:
        print_json(report.totals() | {"queued": queued})
    return bool(report.verdicts) and not report.verdicts["failed"] and sent is not None

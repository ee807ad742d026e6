"""Opens what a replay reads: the service's ledger, its topics and its directory of subscribers."""

import asyncio
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, closing

import click

from gistline.replay.consent import PresentProfile
from gistline.replay.reader import open_reader
from gistline.replay.traffic import TopicTraffic
from gistline.settings import ledger_url
from gistline.subscribers.directory import load_directory
from schemas.errors import SettingsError
from schemas.profile import Profile
from schemas.settings import Settings
from schemas.voicemail import Voicemail
from streams.ledger.database import Database, is_missing
from streams.ledger.migrations import open_ledger
from streams.ledger.selection import Selection
from streams.runtime.topics import STAGES


@asynccontextmanager
async def service_ledger(settings: Settings) -> AsyncIterator[Database]:
    """The existing ledger. A missing one is an error: a new one would not know who was erased or texted."""
    if is_missing(url := ledger_url(settings)):
        raise SettingsError(f"There is no ledger at {url}. Give the ledger.url or state_dir that the service has.")
    with closing(await asyncio.to_thread(open_ledger, url)) as ledger:
        yield ledger


@asynccontextmanager
async def stored_traffic(
    settings: Settings, stage: str, selection: Selection
) -> AsyncIterator[tuple[TopicTraffic, Database]]:
    if not settings.kafka.brokers:
        raise SettingsError("Stored traffic lies in Kafka: give --brokers HOST:PORT, or the service's --config.")
    async with service_ledger(settings) as ledger, open_reader(settings, ledger) as reader:
        yield await TopicTraffic.find(reader, ledger, STAGES[stage].inputs[0], selection, settings), ledger


def present_profiles(settings: Settings, changed: Collection[str]) -> PresentProfile:
    """Reads the directory as it is now. `changed` names the settings that the command line gave."""
    directory = load_directory(settings)

    def present(voicemail: Voicemail) -> Profile | None:
        if voicemail.mailbox and not (settings.intake.directory or "intake.directory" in changed):
            raise SettingsError(
                "No directory is set, so there is no telling who has opted out since. Give the service's --config or "
                "intake.directory. If it has no directory, say so with --set intake.directory="
            )
        return directory.present_profile(voicemail)

    return present


def agreed(question: str, yes: bool) -> bool:
    """Ask on standard error. No answer is a no."""
    if yes:
        return True
    click.echo(f"{question} [y/N]: ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not (answer and sys.stdin.isatty()):
        click.echo(answer.strip() or "no answer. Add --yes to go ahead without being asked.", err=True)
    return answer.strip().lower() in ("y", "yes")

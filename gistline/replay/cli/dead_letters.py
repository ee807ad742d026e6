"""`gistline dead-letters list`, `show` and `retry`."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

import click
import msgspec
import orjson

from gistline.replay.cli.options import Request
from gistline.replay.cli.wording import listed, local_time, one_line, several
from gistline.replay.consent import PresentProfile, unwanted_because
from gistline.replay.dead_letters import failed_record, find_cases, republish, resubmit
from gistline.replay.reader import Reader, open_reader
from gistline.replay.scratch import Scratch
from gistline.replay.stores import agreed, present_profiles, service_ledger
from gistline.terminal.options import print_json
from schemas.errors import GistlineError
from schemas.record import Record
from schemas.settings import Settings
from streams.ledger.database import Database
from streams.ledger.dead_letters import DeadLetterCase
from streams.ledger.entries import history
from streams.ledger.selection import Selection
from streams.runtime.kafka.flow import KafkaFlow, open_flow
from streams.runtime.topics import STAGES

_CAUSES_SHOWN = 5
_RETRY_BATCH = 1000


@dataclass(frozen=True)
class _Stores:
    settings: Settings
    ledger: Database
    reader: Reader | None

    async def cases(self, selection: Selection, stage: str | None = None) -> AsyncIterator[DeadLetterCase]:
        async for case in find_cases(self.ledger, self.reader, selection, self.settings):
            if stage in (None, case.letter.stage):
                yield case


@asynccontextmanager
async def _open(settings: Settings) -> AsyncIterator[_Stores]:
    async with service_ledger(settings) as ledger, AsyncExitStack() as stack:
        reader = await stack.enter_async_context(open_reader(settings, ledger)) if settings.kafka.brokers else None
        yield _Stores(settings, ledger, reader)


async def list_letters(settings: Settings, selection: Selection, stage: str | None, every: bool, as_json: bool) -> None:
    statuses: Counter[str] = Counter()
    causes: Counter[str] = Counter()
    async with _open(settings) as stores:
        async for case in stores.cases(selection, stage):
            statuses[case.status] += 1
            if case.status == "resolved" and not every:
                continue
            letter = case.letter
            causes[cause := one_line(f"{letter.stage}: {letter.cause}")] += 1
            if as_json:
                print_json(_facts(case))
            else:
                click.echo(f"{local_time(letter.failed_at)}  {one_line(letter.key):<32}  {case.status:<8}  {cause}")
    if not as_json:
        click.echo(f"\nDead letters: {listed(statuses)}." if statuses else "No dead letters.")
        for cause, total in causes.most_common(_CAUSES_SHOWN):
            click.echo(f"{total:>8,}  {cause}")


async def show_letter(settings: Settings, id_: str, as_json: bool) -> None:
    async with _open(settings) as stores:
        cases = [case async for case in stores.cases(Selection(ids=frozenset([id_])))]
        if not cases:
            raise GistlineError(
                f"There is no dead letter for {id_!r}. Give a whole id from `gistline dead-letters list`."
            )
        letter = cases[0].letter
        record = await failed_record(stores.reader, letter) if stores.reader else "there is no broker to keep it"
        events = await stores.ledger.read(history, id_)
    facts = _facts(cases[0]) | {"record": _without_bytes(record) if isinstance(record, Record) else record}
    if as_json:
        print_json(facts | {"events": events})
        return
    for name, value in (facts | {"failed_at": local_time(letter.failed_at)}).items():
        if value not in ("", None):
            text = value if isinstance(value, str) else orjson.dumps(value).decode()
            click.echo(f"{name.replace('_', ' '):<14}{one_line(text)}")
    for event in events:
        click.echo(one_line(f"  {local_time(event.at)}  {event.event.replace('_', ' ')}  {event.detail}").rstrip())


async def retry_letters(settings: Settings, selection: Selection, stage: str | None, request: Request) -> bool:
    """Return False if the operator said no, or if a letter was not found or has nothing stored to retry from."""
    present = present_profiles(settings, request.changed)
    async with _open(settings) as stores:
        retry = _Retry(stores, request.as_json)
        if total := await retry.choose(selection, stage, present):
            click.echo(f"Retrying means up to {several(total, 'message')}: a text for each that now works.", err=True)
            if not agreed("Retry them?", request.yes):
                return False
        await retry.submit()
    outcomes = retry.outcomes
    click.echo(f"{listed(outcomes)}." if outcomes else "No dead letter is open.", err=True)
    if outcomes["retrying"]:
        click.echo("The running service does the rest. `gistline dead-letters list` shows how far it is.", err=True)
    return not (outcomes["nothing_stored"] or outcomes["not_found"])


class _Retry:
    """The two steps of a retry, between which the operator is asked. Each letter's outcome is printed and counted."""

    def __init__(self, stores: _Stores, as_json: bool) -> None:
        self._stores, self._as_json = stores, as_json
        self._chosen = Scratch(DeadLetterCase)
        self.outcomes: Counter[str] = Counter()

    async def choose(self, selection: Selection, stage: str | None, present: PresentProfile) -> int:
        """Find the letters that can be retried, and return how many there are. Nothing is changed yet."""
        unseen = set(selection.ids)
        async for case in self._stores.cases(selection, stage):
            unseen.discard(key := case.letter.key)
            reason = self._reason_against(case, present)
            if not reason:
                self._chosen.put(key, case, case.letter.failed_at)
            elif reason != "resolved" or selection.ids:  # A resolved letter is worth a line only if it was asked for.
                self._tell(key, reason)
        for id_ in sorted(unseen):
            self._tell(id_, "not_found")
        return len(self._chosen)

    async def submit(self) -> None:
        """Start each chosen voicemail again: from its stored audio, or else from the record that failed."""
        settings, ledger, reader = self._stores.settings, self._stores.ledger, self._stores.reader
        flow: KafkaFlow | None = None
        async with AsyncExitStack() as stack:
            for cases in self._chosen.batches(_RETRY_BATCH):
                retried = await resubmit(ledger, [case.letter.key for case in cases if case.has_audio])
                if reader and (letters := [case.letter for case in cases if not case.has_audio]):
                    flow = flow or await stack.enter_async_context(open_flow(settings, ledger))
                    retried += await republish(ledger, reader, flow, letters, settings)
                for case in cases:
                    failure = "resolved" if case.has_audio else "nothing_stored"
                    self._tell(case.letter.key, "retrying" if case.letter.key in retried else failure)

    def _reason_against(self, case: DeadLetterCase, present: PresentProfile) -> str | None:
        if case.status == "resolved":
            return "resolved"
        voicemail, on_a_topic = case.letter.voicemail, self._stores.reader and case.letter.stage in STAGES
        if not voicemail or not (case.has_audio or on_a_topic):
            return "nothing_stored"
        return unwanted_because(voicemail, present(voicemail))

    def _tell(self, id_: str, outcome: str) -> None:
        self.outcomes[outcome] += 1
        if self._as_json:
            print_json({"voicemail_id": id_, "outcome": outcome})
        else:
            click.echo(f"{one_line(id_):<32}  {outcome.replace('_', ' ')}")


def _facts(case: DeadLetterCase) -> dict[str, Any]:
    letter = case.letter
    return {
        "voicemail_id": letter.key,
        "mailbox": letter.voicemail and letter.voicemail.mailbox,
        "status": case.status,
        "stage": letter.stage,
        "cause": letter.cause,
        "failed_at": letter.failed_at,
        "origin": letter.origin,
        "audio_stored": case.has_audio,
    }


def _without_bytes(record: Record) -> object:
    def shorten(value: object) -> object:
        if isinstance(value, dict):
            return {name: shorten(inner) for name, inner in value.items()}
        return f"<{len(value):,} bytes>" if isinstance(value, bytes) else value

    return shorten(msgspec.to_builtins(record, builtin_types=[bytes]))

"""Takes a list of voicemails through the whole flow in this process, and reports each in the order given."""

import asyncio
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import cast

from msgspec import structs

from gistline.service import Service, open_service
from gistline.settings import ledger_url, run_ledger_url
from gistline.simulator.server import Simulator
from gistline.sources.files import Item
from gistline.subscribers.opt_outs import copy_opt_outs
from schemas.channel import Channel, channel_of
from schemas.errors import BadInputError
from schemas.settings import Settings
from schemas.settings.delivery import DeliverySettings
from schemas.settings.kafka import KafkaSettings
from schemas.settings.ledger import LedgerSettings
from schemas.state import State
from streams.delivery import policy
from streams.delivery.outbox.reports import any_unsent
from streams.delivery.routes.table import names_a_destination
from streams.ledger.database import Database, is_missing
from streams.ledger.entries import Admission, Standing, standings
from streams.ledger.migrations import open_ledger
from streams.ledger.result_record import RunResult, result_in_ledger
from streams.ledger.retention import expire_all
from streams.runtime.topics import STAGES

_ROUTE_PATIENCE_SECONDS = 10
_LOOK_AHEAD = 64
_ANY_AGE_DAYS = 36_500


def simulates(settings: Settings) -> bool:
    return not names_a_destination(settings.delivery)


async def run_batch(items: Sequence[Item], settings: Settings, report: Callable[[RunResult], None]) -> None:
    async with (
        _reply_ledger(settings) as reply_ledger,
        _own_settings(settings) as own,
        open_service(own, STAGES, lasting=False, reply_ledger=reply_ledger) as service,
    ):
        await expire_all(service.ledger, settings.retention_seconds)
        await _Batch(service, simulates(settings), report, reply_ledger).run(items)


@asynccontextmanager
async def _reply_ledger(settings: Settings) -> AsyncIterator[Database | None]:
    """The service's, if there is one and we text real people. It alone knows who has said STOP."""
    if simulates(settings) or is_missing(url := ledger_url(settings)):
        yield None
        return
    with closing(await asyncio.to_thread(open_ledger, url)) as ledger:
        yield ledger


@asynccontextmanager
async def _own_settings(settings: Settings) -> AsyncIterator[Settings]:
    """Never a service's broker or outbox: our sender would take its SMS, and send them our way."""
    settings = structs.replace(settings, kafka=KafkaSettings(), ledger=LedgerSettings(url=run_ledger_url(settings)))
    if not simulates(settings):
        yield settings
        return
    with tempfile.TemporaryDirectory(prefix="gistline-") as folder:
        async with Simulator() as simulator:
            delivery = DeliverySettings(smsc=simulator.url, hourly_cap=0)
            ledger = LedgerSettings(url=f"sqlite:///{folder}/run.db")
            yield structs.replace(settings, delivery=delivery, ledger=ledger, retention_days=_ANY_AGE_DAYS)


@dataclass(frozen=True)
class _Pending:
    label: str
    id: str = ""
    duplicate: bool = False
    error: str = ""


class _Batch:
    def __init__(
        self, service: Service, simulated: bool, report: Callable[[RunResult], None], reply_ledger: Database | None
    ) -> None:
        self._reply_ledger = reply_ledger
        self._service, self._simulated, self._report = service, simulated, report
        self._pending: deque[_Pending] = deque()
        self._route_seen_at = dict.fromkeys(Channel, time.monotonic())

    async def run(self, items: Sequence[Item]) -> None:
        async with asyncio.TaskGroup() as tasks:
            submitting = tasks.create_task(self._submit_all(items))
            while self._pending or not submitting.done():
                if not await self._report_finished():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._service.progress.wait(), 0.25)
                    self._service.progress.clear()
        if self._service.settings.delivery.webhook_url:
            await self._wait_for_webhook()

    async def _wait_for_webhook(self) -> None:
        """No voicemail's state waits for it. What it refuses goes out with the next run."""
        ledger = self._service.ledger
        while not self._lasting_problem(Channel.WEBHOOK) and await ledger.read(any_unsent, Channel.WEBHOOK):  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def _submit_all(self, items: Sequence[Item]) -> None:
        for position, item in enumerate(items):
            await self._service.intake.room()
            try:
                self._pending.append(await self._submit(replace(item, key=str(position)) if self._simulated else item))
            except BadInputError as error:
                self._pending.append(_Pending(item.label, error=str(error)))
        self._service.progress.set()

    async def _submit(self, item: Item) -> _Pending:
        intake = self._service.intake
        recording = await asyncio.to_thread(item.load, self._service.settings)
        voicemail, origin = recording.voicemail, None if self._simulated else recording.origin
        if self._reply_ledger:
            await copy_opt_outs(self._reply_ledger, self._service.ledger, voicemail.recipients)
        if recording.problem:
            admission = await intake.notify(voicemail, recording.problem, origin)
        else:
            admission = await intake.accept_or_notify(voicemail, recording.data, recording.extension, origin)
        if admission.refusal:
            raise BadInputError(admission.refusal)
        if admission is Admission.ACCEPTED:
            return _Pending(item.label, voicemail.id)
        known = await intake.known_as(voicemail, recording.origin)
        id_ = known.entry if known else voicemail.id
        await intake.resubmit(id_)  # An earlier run may have been cut off before it finished this one.
        return _Pending(item.label, id_, duplicate=True)

    async def _report_finished(self) -> bool:
        """Report those at the head of the line that are done. Return whether there were any."""
        head = list(islice(self._pending, _LOOK_AHEAD))
        found = await self._service.ledger.read(standings, [pending.id for pending in head])
        problems = {channel: self._lasting_problem(channel) for channel in Channel}
        for reported, pending in enumerate(head):
            if pending.error:
                self._report({"id": pending.label, "status": "failed", "error": pending.error})
            elif result := self._result(pending, found[pending.id], problems):
                self._report(result)
            else:
                return reported > 0
            self._pending.popleft()
        return bool(head)

    def _result(self, pending: _Pending, standing: Standing, problems: dict[Channel, str | None]) -> RunResult | None:
        now, problem = time.time(), None
        held = standing.result is not None and policy.not_before(standing.result, now) > now
        if sender := self._service.sender:
            recipients = standing.voicemail.recipients
            causes = (problems[channel_of(one)] or sender.refusal(one, _ROUTE_PATIENCE_SECONDS) for one in recipients)
            problem = next(filter(None, causes), None)
        stuck_because = problem if standing.state is State.QUEUED else None
        if not (standing.final or held or stuck_because):
            return None
        result = cast(RunResult, result_in_ledger(standing))
        result["id"], result["simulated"] = pending.label, self._simulated
        if stuck_because:
            result["delivery_error"] = stuck_because
        if pending.duplicate:
            result["duplicate"] = True
        return result

    def _lasting_problem(self, channel: Channel) -> str | None:
        problem = self._service.sender.problem_with(channel) if self._service.sender else None
        if not problem:
            self._route_seen_at[channel] = time.monotonic()
        return problem if time.monotonic() - self._route_seen_at[channel] > _ROUTE_PATIENCE_SECONDS else None

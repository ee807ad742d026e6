"""The storm's last leg: an HTTP provider, e-mail and the webhook, through faults at both ends.

Finished voicemails are put in a PostgreSQL ledger, with their audio, and `serve` sends each by all three routes.
"""

import asyncio
import signal
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from benchmarks.cases.audio import serve
from benchmarks.ledgers import subscriber_of
from benchmarks.recordings import EXAMPLES
from devtools.deployment import Deployment, Process
from devtools.postgres import Postgres
from devtools.providers import MockTwilio
from devtools.receivers import LOSE_ANSWER, MailReceiver, WebhookReceiver
from streams.admission.intake import audio_pieces
from streams.delivery.stage import Delivery
from streams.ledger.arrivals import mark_published, store_voicemail
from streams.ledger.outbox_tables import messages, parts
from streams.ledger.tables import audio
from tests.support.channels import result
from tests.support.waiting import until

_TEXT = "Odile: Mama fell on the back steps. At Mercy emergency. Bring her medicines. Call 504-555-0120"
_BATCH = 200
_HOUR = 3600
_PATIENCE_SECONDS = 300


def use_routes(deployment: Deployment, settings: Mapping[str, object]) -> None:
    deployment.values |= {f"delivery.{name}": value for name, value in settings.items()}


async def queue_finished(deployment: Deployment, numbers: Sequence[int], *, sms: bool, mail: bool) -> None:
    """Do what intake and the stages would, for a subscriber of its own for each number."""
    ledger, recording = deployment.ledger, (EXAMPLES / "lunch.wav").read_bytes()
    delivery = Delivery(ledger, deployment.settings, lambda: None)
    for start in range(0, len(numbers), _BATCH):
        recipients = [[subscriber_of(n)] * sms + [f"{n}@example.com"] * mail for n in numbers[start : start + _BATCH]]
        records = [result(*theirs, text=_TEXT) for theirs in recipients]
        for voicemail in (record.voicemail for record in records if mail):
            await ledger.insist(store_voicemail, voicemail, audio_pieces(voicemail, recording, "wav"), 0, _HOUR)
            await ledger.insist(mark_published, voicemail.id, _HOUR)
        await delivery.record(records)


@dataclass
class _Storm:
    """Each fault strikes as a batch has been queued."""

    deployment: Deployment
    postgres: Postgres
    provider: MockTwilio
    mail: MailReceiver
    webhook: WebhookReceiver
    service: Process

    async def kill_sender(self) -> None:
        await self._mail_leaves()
        self.service.stop(signal.SIGKILL)
        self.service = await asyncio.to_thread(serve, self.deployment)

    async def lose_answers(self) -> None:
        self.mail.script.append(LOSE_ANSWER)
        self.webhook.script.append(LOSE_ANSWER)
        self.provider.refusals.append((500, "20500"))

    async def refuse(self) -> None:
        self.mail.script.extend(["451 4.3.0 Try later"] * 4)
        self.webhook.script.extend([429, 500, 503, 401])
        self.provider.refusals.extend([(429, "20429"), (401, "20003"), (503, "20503")])

    async def interrupt_mail_server(self) -> None:
        await self.mail.__aexit__()
        await asyncio.sleep(3)
        await self.mail.__aenter__()

    async def restart_ledger(self) -> None:
        await self._mail_leaves()
        await asyncio.to_thread(self.postgres.crash)
        await asyncio.to_thread(self.postgres.start)

    async def _mail_leaves(self) -> None:
        before = len(self.mail.mails)
        await until(lambda: len(self.mail.mails) > before)

    async def until_quiet(self) -> None:
        """Wait until nothing is queued, or nothing has changed for a long time."""
        query = sa.select(sa.func.count()).where(messages.c.state == "queued")
        last, last_change = 0, time.monotonic()
        while queued := await self.deployment.ledger.insist(lambda connection: connection.scalar(query)):
            if queued != last:
                last, last_change = queued, time.monotonic()
            elif time.monotonic() - last_change > _PATIENCE_SECONDS:
                return
            await asyncio.sleep(0.5)

    def tally(self, total: int) -> dict[str, dict[str, int]]:
        """A repeat is explained only by an `outcome_unknown` of that very message."""
        by_recipient = sa.select(messages.c.channel, messages.c.recipient, parts.c.doubts).join_from(parts, messages)
        rows = self.deployment.ledger.call(lambda connection: connection.execute(by_recipient).all())
        arrived = {
            "sms": Counter(taken.to for taken in self.provider.taken.values()),
            "email": Counter(mail["Delivered-To"] for mail in self.mail.mails if mail.is_multipart()),
            "webhook": Counter(id_ for id_, _ in self.webhook.calls),
        }
        figures = {}
        for channel, copies in arrived.items():
            doubts = Counter({row.recipient: row.doubts for row in rows if row.channel == channel})
            repeats = copies - Counter(copies.keys())
            figures[channel] = {
                "lost": total - len(copies),
                "duplicated": repeats.total(),
                "unexplained_repeats": (repeats - doubts).total(),
                "outcome_unknown": doubts.total(),
            }
        return figures


async def _run(deployment: Deployment, postgres: Postgres, total: int) -> dict[str, object]:
    async with MockTwilio() as provider, MailReceiver() as mail, WebhookReceiver() as webhook:
        use_routes(deployment, provider.settings | mail.settings | webhook.settings | {"unknown_grace_seconds": 2})
        storm = _Storm(deployment, postgres, provider, mail, webhook, await asyncio.to_thread(serve, deployment))
        faults = [storm.lose_answers, storm.kill_sender, storm.refuse, storm.interrupt_mail_server]
        faults.append(storm.restart_ledger)
        for turn, fault in enumerate(faults):
            await queue_finished(deployment, range(turn, total, len(faults)), sms=True, mail=True)
            await fault()
        await storm.until_quiet()
        kept = deployment.ledger.call(
            lambda connection: connection.scalar(sa.select(sa.func.count()).select_from(audio))
        )
        return {"voicemails": total, "faults": len(faults), "audio_left": kept, **storm.tally(total)}


def through_other_routes(folder: Path, total: int) -> dict[str, object]:
    with Postgres() as postgres, Deployment(folder, changes={"ledger.url": postgres.new_database()}) as deployment:
        return asyncio.run(_run(deployment, postgres, total))

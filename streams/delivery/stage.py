"""The delivery stage: writes each finished SMS to the ledger and the outbox, and turns dead letters into notices."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from agents.sms.agent import SmsAgent
from schemas.dead_letter import DeadLetter
from schemas.notification import Labels, Notification
from schemas.numbers import with_one_spelling
from schemas.settings import Settings
from schemas.sms import Pdus
from schemas.speech import Speech
from schemas.state import State
from schemas.summary import Gist
from schemas.voicemail import LIVE_RUN, Voicemail
from streams.delivery import policy
from streams.delivery.outbox.queue import OutgoingSms, enqueue
from streams.delivery.outbox.webhooks import enqueue_webhooks
from streams.ledger.database import Connection, Database, count, note
from streams.ledger.entries import Admission, open_entries, standing_of, standings
from streams.ledger.handovers import SUPERSEDED
from streams.ledger.outbox_tables import lock_outbox
from streams.ledger.results import EntryRow, clear_deadline, lock_entries, mark_withheld, release_audio, save_results
from streams.runtime import metrics
from streams.runtime.codec import decode
from streams.runtime.topics import PDUS
from streams.runtime.transport import Inbox, Outlet, RawRecord, cause_of, dead_letter

log = logging.getLogger(__name__)

BATCH = 200


class Delivery:
    """`recorded` is called after each transaction, which may have added to the outbox."""

    def __init__(self, ledger: Database, settings: Settings, recorded: Callable[[], None]) -> None:
        self._ledger, self._settings, self._recorded = ledger, settings, recorded
        self._sms = SmsAgent(settings.summary)

    async def consume(self, inbox: Inbox, outlet: Outlet) -> None:
        while messages := await inbox.take(BATCH):
            for message in messages:
                metrics.consumed("delivery", message)
            try:
                await self.record([decode(message.topic, message.value) for message in messages])
            except Exception:
                for message in messages:  # Find the one at fault.
                    await self._record_alone(message, outlet)
            for message in messages:
                message.handle.ack()

    async def record(self, records: Sequence[Pdus | DeadLetter]) -> None:
        """Safe to repeat. A replay's records are passed over: only its explicit sending may text anyone."""
        live = [
            _with_one_spelling(record) for record in records if not record.voicemail or record.voicemail.run == LIVE_RUN
        ]
        for pdus in await self._ledger.insist(self._write, live):
            metrics.transcribed(pdus)
        self._recorded()

    async def _record_alone(self, message: RawRecord, outlet: Outlet) -> None:
        voicemail = None
        try:
            with metrics.errors_of("delivery"):
                record = decode(message.topic, message.value)
                voicemail = record.voicemail
                await self.record([record])
        except Exception as error:
            if message.topic is PDUS:
                await outlet.send_all(
                    [dead_letter("delivery", message.key, voicemail, cause_of(error), message.origin)]
                )
            else:
                log.error("The dead letter at %s cannot be handled: %s", message.origin, cause_of(error))
                await self._ledger.insist(count, {"dead_letter_unreadable": 1})

    def _write(self, connection: Connection, records: Sequence[Pdus | DeadLetter]) -> list[Pdus]:
        """Return the real texts that were new."""
        started = time.thread_time()
        lock_outbox(connection)
        batch = _Batch(connection, self._settings)
        nameless = standings(connection, [r.key for r in records if isinstance(r, DeadLetter) and not r.voicemail])
        batch.open(
            [record.voicemail for record in records if record.voicemail] + [s.voicemail for s in nameless.values()]
        )
        for record in records:
            if isinstance(record, Pdus):
                batch.add_text(record)
            else:
                batch.add_dead_letter(record, self._notice)
        batch.close()
        metrics.processed("delivery", time.thread_time() - started)
        return list(batch.texts.values())

    def _notice(self, voicemail: Voicemail, duration: float, cause: str) -> Pdus:
        speech = Speech(status="failed", duration=duration, error=cause)
        labels = Labels(priority="high" if voicemail.urgent else "medium")
        return self._sms.process(Notification(voicemail=voicemail, speech=speech, gist=Gist(), labels=labels))[0]


def _with_one_spelling(record: Pdus | DeadLetter) -> Pdus | DeadLetter:
    return replace(record, voicemail=with_one_spelling(record.voicemail)) if record.voicemail else record


class _Batch:
    """One transaction. A voicemail's first real text wins; a notice is made only while it has no result at all."""

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection, self._settings = connection, settings
        self._now = time.time()
        self._rows: dict[str, EntryRow] = {}
        self.texts: dict[str, Pdus] = {}
        self._notices: dict[str, Pdus] = {}
        self._events: list[tuple[str, str, str]] = []
        self._counts: Counter[str] = Counter()

    def open(self, arrivals: list[Voicemail]) -> None:
        """Lock the entries. A voicemail that an outside producer wrote to a topic gets its entry here."""
        admissions = open_entries(self._connection, arrivals, self._settings.retention_seconds)
        self._events += [
            (id_, "accepted", "from a topic") for id_, was in admissions.items() if was is Admission.ACCEPTED
        ]
        ids = [id_ for id_, was in admissions.items() if was in (Admission.ACCEPTED, Admission.DUPLICATE)]
        self._rows = {id_: row for id_, row in lock_entries(self._connection, ids).items() if row.reason != SUPERSEDED}

    def add_text(self, pdus: Pdus) -> None:
        row = self._rows.get(id_ := pdus.voicemail.id)
        if row is None:
            return
        if pdus.speech.status == "failed" and row.result is None:
            self._notices.setdefault(id_, pdus)
        elif pdus.speech.status == "failed" or row.transcribed_at is not None or id_ in self.texts:
            self._counts["repeat_ignored"] += 1
        elif pdus.speech.cut_short and row.due_at and row.duration > pdus.speech.duration + 1:
            # Its intake lost the broker, but not the ledger. The sweeper will submit the whole call.
            self._events.append((id_, "fragment_ignored", "the ledger holds more of the call"))
        else:
            self.texts[id_] = pdus
            self._events.append((id_, "transcribed", "cut short" if pdus.speech.cut_short else pdus.speech.status))

    def add_dead_letter(self, letter: DeadLetter, notice: Callable[[Voicemail, float, str], Pdus]) -> None:
        row = self._rows.get(letter.voicemail.id if letter.voicemail else letter.key)
        if row is None:
            self._counts["dead_letter"] += 1
            return
        self._events.append((row.id, "dead_letter", f"{letter.stage}: {letter.cause}"))
        if row.result is not None and row.published:  # A retry has failed too.
            clear_deadline(self._connection, row.id)
        elif row.result is None and row.id not in self._notices:
            self._notices[row.id] = notice(standing_of(row).voicemail, row.duration, letter.cause)

    def close(self) -> None:
        results = self._notices | self.texts
        entries = []
        for id_, pdus in results.items():
            if reason := policy.withheld_because(pdus) or self._unreachable(pdus.voicemail):
                self._withhold(id_, reason)
            else:
                entries.append(OutgoingSms(pdus, policy.not_before(pdus, self._now)))
        save_results(self._connection, self._rows, results.values(), self._now)
        note(self._connection, self._events)
        enqueue(self._connection, entries, self._settings.delivery)
        release_audio(self._connection, self.texts)
        if self._settings.delivery.webhook_url:
            allowed = [pdus for pdus in results.values() if not pdus.voicemail.profile.opt_out]
            enqueue_webhooks(self._connection, allowed, self._settings.delivery)
        count(self._connection, self._counts)

    def _unreachable(self, voicemail: Voicemail) -> str | None:
        """Why no recipient can be reached, if none can. A mail that cannot be sent is recorded either way."""
        reachable = policy.recipients_of(voicemail, can_mail=bool(self._settings.delivery.smtp))
        if reachable != policy.recipients_of(voicemail, can_mail=True):
            log.warning("A mailbox asks for e-mail, and delivery.smtp is not set", extra={"voicemail": voicemail.id})
            self._events.append((voicemail.id, "email_withheld", policy.NO_MAIL_SERVER))
        return None if reachable else policy.NO_MAIL_SERVER

    def _withhold(self, id_: str, reason: str) -> None:
        if self._rows[id_].state == State.ACCEPTED:  # Otherwise the state is that of a notice, which the outbox keeps.
            mark_withheld(self._connection, id_, reason)
        self._events.append((id_, "withheld", reason))
        self._counts[f"withheld_{reason}"] += 1

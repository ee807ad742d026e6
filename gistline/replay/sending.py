"""Sends a replay's texts through the outbox, in two steps: say what that means, then do it."""

import time
from collections import Counter

from msgspec import Struct, field
from msgspec.structs import replace

from gistline.replay.consent import PresentProfile, unwanted_because
from gistline.replay.outcome import ReplayOutcome
from gistline.replay.scratch import Scratch
from gistline.replay.traffic import Original
from schemas.numbers import with_one_spelling
from schemas.profile import Profile
from schemas.settings import Settings
from schemas.state import State
from streams.delivery import policy
from streams.delivery.outbox.queue import OutgoingSms, resend, resendable
from streams.delivery.stage import Delivery
from streams.ledger.database import Connection, Database
from streams.ledger.entries import Admission, open_entries, standings
from streams.ledger.erasure import erased_among
from streams.ledger.handovers import SUPERSEDED
from streams.ledger.outbox_tables import lock_outbox
from streams.ledger.replies import opted_out_among


class SendingPlan(Struct, kw_only=True):
    messages: int = 0
    sms: int = 0
    """Parts, which is what an operator pays for. A late message carries the time of the call, and is counted so.

    Every mobile of a mailbox is counted, though those that have the text get no other.
    """
    subscribers: int = 0
    repeats: int = 0
    """Messages whose text has arrived before, or may have."""
    left_out: Counter[str] = field(default_factory=Counter)
    """By a short code for the reason."""


class Sending:
    """Collects a replay's outcomes, plans what would be sent, and sends it.

    `recorded` says that the traffic came from a file. Its voicemails may have been texted through another ledger, so
    having no entry in this one does not show that they are unsent.

    `notices` says that plain notices are sent too. A replay's are not: its own failure is no news for a subscriber.
    """

    def __init__(
        self,
        ledger: Database,
        settings: Settings,
        run: str,
        *,
        even_delivered: bool,
        recorded: bool = False,
        notices: bool = False,
    ) -> None:
        self._ledger, self._settings, self._run = ledger, settings, run
        self._even_delivered, self._recorded, self._notices = even_delivered, recorded, notices
        self._outcomes, self._planned = Scratch(ReplayOutcome), Scratch(ReplayOutcome)

    def add(self, outcome: ReplayOutcome) -> None:
        outcome = replace(outcome, voicemail=with_one_spelling(outcome.voicemail))
        self._outcomes.put(outcome.voicemail.id, outcome, outcome.voicemail.accepted_at)

    async def plan(self, present: PresentProfile) -> SendingPlan:
        """Count what `send` would queue, and what it would leave out. The ledger is only read."""
        plan, subscribers = SendingPlan(), Scratch(bool)
        for outcomes in self._outcomes.batches():
            entries = _entries(outcomes, present, plan.left_out, self._notices)
            reasons = await self._ledger.read(self._reasons_against, entries)
            for outcome in outcomes:
                if entry := entries.get(id_ := outcome.voicemail.id):
                    reason = reasons.get(id_) or self._recorded_reason(outcome.original)
                    if reason and not (reason == "already_sent" and self._even_delivered):
                        plan.left_out[reason] += 1
                        continue
                    plan.messages += 1
                    plan.repeats += bool(reason)
                    mobiles = policy.recipients_of(entry.pdus.voicemail, can_mail=False)
                    plan.sms += len(mobiles) * max(len(entry.pdus.sms.pdus), len(entry.pdus.late_sms.pdus))
                    subscribers.put(outcome.voicemail.recipient, True)
                    self._planned.put(id_, outcome)
        plan.subscribers = len(subscribers)
        return plan

    async def send(self, present: PresentProfile) -> Counter[str]:
        """Queue what was planned, less what has been texted, erased or opted out of since. Count by ledger state."""
        states: Counter[str] = Counter()
        delivery = Delivery(self._ledger, self._settings, lambda: None)
        for outcomes in self._planned.batches():
            entries = _entries(outcomes, present, Counter(), self._notices)
            queued, found = await self._ledger.run(self._queue, list(entries.values()))
            states += found
            # Where this is a voicemail's first text, it becomes the result in the ledger. It is not queued twice.
            await delivery.record([entry.pdus for entry in queued])
        return states

    def _recorded_reason(self, original: Original) -> str | None:
        only_notice = original.result is not None and original.result.speech.status == "failed"
        unsent = only_notice or original.state in (State.FAILED, State.EXPIRED, State.WITHHELD)
        return "already_sent" if self._recorded and not unsent else None

    def _reasons_against(self, connection: Connection, entries: dict[str, OutgoingSms]) -> dict[str, str]:
        voicemails = [entry.pdus.voicemail for entry in entries.values()]
        unsent = resendable(
            connection, list(entries.values()), self._settings.delivery, run=self._run, even_delivered=False
        )
        found = standings(connection, entries)
        sent = found.keys() - {entry.pdus.voicemail.id for entry in unsent}
        stopped = opted_out_among(connection, {one for voicemail in voicemails for one in voicemail.recipients})
        can_mail = bool(self._settings.delivery.smtp)
        horizon = time.time() - self._settings.retention_seconds
        return (
            dict.fromkeys(sent, "already_sent")
            | {v.id: policy.NO_MAIL_SERVER for v in voicemails if not policy.recipients_of(v, can_mail=can_mail)}
            | {v.id: policy.OPTED_OUT for v in voicemails if stopped.issuperset(v.recipients)}
            | {v.id: SUPERSEDED for v in voicemails if (found[v.id].reason == SUPERSEDED if v.id in found else v.draft)}
            | {v.id: Admission.TOO_OLD.value for v in voicemails if min(v.called_at, v.accepted_at) < horizon}
            | dict.fromkeys(erased_among(connection, voicemails), Admission.ERASED.value)
        )

    def _queue(self, connection: Connection, entries: list[OutgoingSms]) -> tuple[list[OutgoingSms], Counter[str]]:
        lock_outbox(connection)
        admissions = open_entries(connection, [e.pdus.voicemail for e in entries], self._settings.retention_seconds)
        allowed = [entry for entry in entries if not admissions[entry.pdus.voicemail.id].refusal]
        taken = resend(connection, allowed, self._settings.delivery, run=self._run, even_delivered=self._even_delivered)
        after = standings(connection, [entry.pdus.voicemail.id for entry in taken])
        return taken, Counter(standing.state.value for standing in after.values())


def _entries(
    outcomes: list[ReplayOutcome], present: PresentProfile, left_out: Counter[str], notices: bool
) -> dict[str, OutgoingSms]:
    """Those that the subscribers' present choices allow, each in its live envelope again."""
    entries, now = {}, time.time()
    for outcome in outcomes:
        profile = present(outcome.voicemail)
        if not outcome.result or (outcome.result.speech.status == "failed" and not notices):
            left_out["no_text"] += 1
            continue
        pdus = replace(outcome.result, voicemail=replace(outcome.voicemail, profile=profile or Profile()))
        if reason := unwanted_because(outcome.voicemail, profile) or policy.withheld_because(pdus):
            left_out[reason] += 1
        else:
            entries[outcome.voicemail.id] = OutgoingSms(pdus, policy.not_before(pdus, now))
    return entries

"""Writes each outcome as it comes, the totals at the end, and what sending would mean."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, get_args

import click

from gistline.replay.cli.wording import listed, move, several, tell_gaps, tell_outcome
from gistline.replay.outcome import LABELS, ReplayOutcome, Verdict
from gistline.replay.sending import SendingPlan
from gistline.replay.traffic import Traffic
from gistline.terminal.options import print_json


class Report:
    def __init__(self, traffic: Traffic, run: str, as_json: bool) -> None:
        self._traffic, self._run, self._as_json = traffic, run, as_json
        self._started = time.monotonic()
        self.verdicts: Counter[str] = Counter()
        self._fields: Counter[str] = Counter()
        self._moves: dict[str, Counter[str]] = defaultdict(Counter)
        self._seconds = 0.0

    def shows(self, outcome: ReplayOutcome) -> bool:
        return self._as_json or outcome.verdict != "same"

    def add(self, outcome: ReplayOutcome) -> None:
        changes, voicemail = outcome.changes, outcome.voicemail
        self.verdicts[outcome.verdict] += 1
        self._fields.update(changes.keys())
        for name in changes.keys() & LABELS:
            self._moves[name][move(changes[name])] += 1
        self._seconds = time.monotonic() - self._started
        if self._as_json:
            print_json(
                {
                    "type": "voicemail",
                    "voicemail_id": voicemail.id,
                    "mailbox": voicemail.mailbox,
                    "accepted_at": voicemail.accepted_at,
                    "verdict": outcome.verdict,
                    "changes": changes,
                    **({"sms": outcome.result.sms.text} if outcome.result else {"error": outcome.error}),
                }
            )
        elif self.shows(outcome):
            click.echo("\n".join(tell_outcome(outcome)))

    def conclude(self) -> None:
        """The totals for a person, who may go on to decide about sending. Beside JSON they go to standard error."""
        total, verdicts = self.verdicts.total(), {name: self.verdicts[name] for name in get_args(Verdict)}
        shown = {name: count for name, count in verdicts.items() if count or name == "changed"}
        lines = [f"Replayed {several(total, 'voicemail')} in {self._seconds:.1f} s: {listed(shown)}."]
        for name, count in self._fields.most_common():
            moves = f" ({listed(dict(self._moves[name].most_common()))})" if name in self._moves else ""
            lines.append(f"  {name.replace('_', ' ')} changed in {count:,}{moves}")
        lines = lines if total else ["No stored voicemail matches."]
        click.echo("\n".join([*lines, *tell_gaps(self._traffic.gaps, self._traffic.topic.name)]), err=self._as_json)

    def totals(self) -> dict[str, Any]:
        return {
            "type": "totals",
            "run": self._run,
            "topic": self._traffic.topic.name,
            "replayed": self.verdicts.total(),
            **{name: self.verdicts[name] for name in get_args(Verdict)},
            "seconds": round(self._seconds, 3),
            "fields": self._fields,
            "labels": self._moves,
            "left_out": self._traffic.gaps,
        }


def tell_plan(plan: SendingPlan) -> Iterator[str]:
    to_whom = f"{several(plan.messages, 'message')} to {several(plan.subscribers, 'subscriber')}"
    yield f"Sending means {plan.sms:,} SMS: {to_whom}."
    if plan.repeats:
        yield f"{plan.repeats:,} of them repeat a text that has arrived, or may have."
    if plan.left_out:
        yield f"Not sent: {listed(plan.left_out)}."

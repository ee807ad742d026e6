"""The one list of what is wrong, for the console's sentence, `gistline topics`, `/readyz` and the alerts. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct

from gistline.monitoring.bottleneck import BEHIND_SECONDS, bottleneck, waiting
from gistline.monitoring.ledger import LATELY_SECONDS, Totals
from gistline.monitoring.reports import Report
from gistline.monitoring.status import TopicStatus, span

Severity = Literal["critical", "warning", "notice"]
ALL_WELL = "Every stage is keeping up."
SENDER = "sender"
_LONG_SECONDS = 120
_STUCK_SECONDS = 3600
_LATELY = f"in the last {LATELY_SECONDS // 60} min"


class Kind(NamedTuple):
    severity: Severity
    """A notice is shown to whoever looks. Each of the others has an alert, and is a warning in `/readyz`."""
    label: str = ""
    """The metric's label for the problem's subject, if it has one."""


KINDS = {
    "source_down": Kind("critical", "source"),
    "ledger_unwritable": Kind("critical"),
    "stage_stopped": Kind("critical", "stage"),
    "delivery": Kind("critical"),
    "sms_failing": Kind("critical"),
    "voicemail_expired": Kind("critical"),
    "intake": Kind("warning", "source"),
    "route_down": Kind("warning", "route"),
    "stage_behind": Kind("warning", "stage"),
    "record_stuck": Kind("warning", "topic"),
    "outbox_behind": Kind("warning"),
    "dead_letters": Kind("warning"),
    "unknown_mailbox": Kind("warning"),
    "possible_duplicate": Kind("warning"),
    "busy": Kind("notice", "stage"),
    "sms_failed": Kind("notice"),
    "no_ledger": Kind("notice"),
}


class Problem(Struct, frozen=True):
    kind: str
    text: str
    """For a person. Like the log, it holds no speech, text or full number."""
    subject: str = ""

    @property
    def severity(self) -> Severity:
        return KINDS[self.kind].severity


class Overview(Struct, frozen=True):
    """How the deployment stands."""

    topics: list[TopicStatus] | None
    """None if the broker does not answer."""
    bottleneck: str | None
    """A stage, or `SENDER`."""
    problems: list[Problem]
    """The most severe first."""


@dataclass(frozen=True)
class Readings:
    """What could be found out. For a source that could not be read, `faults` has the problem."""

    topics: list[TopicStatus] | None
    totals: Totals | None
    reports: list[Report]
    faults: list[Problem]
    engine: str
    on_kafka: bool


def judge(readings: Readings) -> Overview:
    totals, lanes = readings.totals, waiting(readings.topics or [], readings.engine)
    slowest = bottleneck(lanes, [report.load for report in readings.reports])
    problems = [*readings.faults, *_reported(readings.reports), *_routes(readings.reports)]
    if readings.on_kafka:
        stopped = dict.fromkeys(one.stage for one in readings.topics or [] if one.stage and not one.consumers)
        problems += [Problem("stage_stopped", f"No worker runs {stage}.", stage) for stage in stopped]
    problems += [*_backlog(slowest, lanes, totals), *_stuck(readings.topics or [])]
    if totals:
        problems += [*_outbox(totals), *_lately(totals)]
        if totals.outbox_oldest_seconds >= max([BEHIND_SECONDS, *(lane.oldest_seconds for lane in lanes)]):
            slowest = SENDER
    order = list(KINDS)
    return Overview(readings.topics, slowest, sorted(dict.fromkeys(problems), key=lambda one: order.index(one.kind)))


def sentence(problems: list[Problem]) -> str:
    return " ".join(problem.text.rstrip(".") + "." for problem in problems) or ALL_WELL


def _reported(reports: list[Report]) -> Iterator[Problem]:
    for report in reports:
        yield from (Problem("intake", text, source) for source, text in report.sources.items())
        if report.unwritable:
            yield Problem("ledger_unwritable", f"No voicemail can be accepted. {report.unwritable}")


def _routes(reports: list[Report]) -> Iterator[Problem]:
    """A route works if any sender can use it."""
    faults = {route: text for report in reports for route, text in report.routes.items() if text}
    working = {route for report in reports for route, text in report.routes.items() if not text}
    if {report.sends_sms for report in reports} - {None} == {False}:
        yield Problem("delivery", "No SMS can leave.")
    yield from (Problem("route_down", text, route) for route, text in faults.items() if route not in working)


def _backlog(slowest: str | None, lanes: list[TopicStatus], totals: Totals | None) -> Iterator[Problem]:
    """The ledger counts voicemails and knows their whole wait. A topic has only records, and their time on it."""
    on_topics = max((lane.oldest_seconds for lane in lanes), default=0)
    pressing = max([totals.pressing_seconds if totals else 0, *(x.oldest_seconds for x in lanes if x.lane != "bulk")])
    if not slowest and pressing < _LONG_SECONDS:
        return
    if totals and totals.in_stages:
        queue = (
            f"{_some(totals.in_stages, 'voicemail')} waiting for up to {span(max(totals.waited_seconds, on_topics))}"
        )
    else:
        queue = f"{_some(sum(lane.lag for lane in lanes), 'record')} waiting for up to {span(on_topics)}"
    text = f"Bottleneck: {slowest}, with {queue}." if slowest else f"The stages have {queue}."
    yield Problem("stage_behind" if pressing >= _LONG_SECONDS else "busy", text, slowest or "unknown")


def _stuck(topics: list[TopicStatus]) -> Iterator[Problem]:
    for topic in topics:
        if topic.oldest_seconds > _STUCK_SECONDS:
            yield Problem("record_stuck", f"A record has been on {topic.name} for over an hour.", topic.name)


def _outbox(totals: Totals) -> Iterator[Problem]:
    if (seconds := totals.outbox_oldest_seconds) >= BEHIND_SECONDS:
        text = f"The sender is behind, with {totals.outbox_waiting:,} SMS due for up to {span(seconds)}."
        yield Problem("outbox_behind", text) if seconds >= _LONG_SECONDS else Problem("busy", text, SENDER)


def _lately(totals: Totals) -> Iterator[Problem]:
    """Counted by when they happened, however long ago their voicemails came."""
    counts = totals.lately
    if lost := counts["failed"] + counts["expired"]:
        many = lost >= 5 and lost > 0.1 * (lost + counts["delivered"] + counts["sent"])
        yield Problem("sms_failing" if many else "sms_failed", f"{lost:,} SMS failed or expired {_LATELY}.")
    if total := counts["expired_unfinished"]:
        yield Problem("voicemail_expired", f"{_some(total, 'voicemail')} reached retention_days untexted {_LATELY}.")
    if total := totals.dead_letters_lately:
        yield Problem("dead_letters", f"{_some(total, 'dead letter')} {_LATELY}.")
    if total := counts["withheld_unknown_mailbox"]:
        yield Problem("unknown_mailbox", f"{_some(total, 'voicemail')} came for an unknown mailbox {_LATELY}.")
    if total := counts["outcome_unknown"]:
        yield Problem("possible_duplicate", f"{total:,} SMS may have been sent twice {_LATELY}.")


def _some(total: int, noun: str) -> str:
    return f"{total:,} {noun}{'' if total == 1 else 's'}"

"""The page that Prometheus scrapes.

Every process reports its own work. `serve` and delivery workers add what the broker and the ledger know about the whole
deployment, read afresh for each scrape. Several may report the same, so queries take the `max` of these series.
"""

import asyncio
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from prometheus_client import REGISTRY, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from gistline.monitoring.ledger import OUTCOMES, Totals
from gistline.monitoring.monitor import Monitor
from gistline.monitoring.problems import KINDS, Problem, Readings, judge
from gistline.monitoring.status import TopicStatus
from gistline.service import Service
from schemas.errors import GistlineError
from streams.ledger.statistics import read_latencies
from streams.runtime.topics import LANES

log = logging.getLogger(__name__)

_LEDGER_PATIENCE_SECONDS = 7
_COMMIT_SECONDS = 2  # An SMS reaches the ledger a moment after the time at which it was taken.
_LONGEST_GAP_SECONDS = 600
_LATENCY_BUCKETS = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600)
_ALERTED_EVENTS = ("outcome_unknown", "expired_unfinished", "withheld_unknown_mailbox")
_OWN_METRIC = {"accepted", "dead_letter", "dead_letter_unreadable", *OUTCOMES}


@dataclass(frozen=True)
class _Collected:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


class Exporter:
    """With no monitor, it reports only this process."""

    def __init__(self, service: Service, monitor: Monitor | None) -> None:
        self._service, self._monitor = service, monitor
        self._latency = Histogram(
            "gistline_hangup_to_sms_seconds",
            "From hang-up, or a recording's acceptance, until the SMSC took the text. Quiet hours are left out.",
            ["lane"],
            buckets=_LATENCY_BUCKETS,
            registry=None,
        )
        for lane in LANES:
            self._latency.labels(lane)
        self._counted_until = time.time()
        self._counting = asyncio.Lock()

    async def page(self) -> bytes:
        metrics = list(REGISTRY.collect())
        if sender := self._service.sender:
            text = "Whether this sender has a working route to an SMSC or gateway."
            metrics.append(GaugeMetricFamily("gistline_sender_up", text, sender.problem is None))
            routes = GaugeMetricFamily(
                "gistline_route_up", "Whether it takes this sender's messages.", labels=["route"]
            )
            for name, problem in sender.problems.items():
                routes.add_metric([name], problem is None)
            metrics.append(routes)
        if self._monitor:
            readings, _ = await asyncio.gather(self._monitor.readings(), self._count_latencies())
            metrics += self._deployment_metrics(readings)
        return generate_latest(_Collected(metrics))

    def _deployment_metrics(self, readings: Readings) -> Iterator[Metric]:
        for fault in readings.faults:
            log.warning("No metrics from the %s: %s", fault.subject, fault.text)
        up = GaugeMetricFamily("gistline_source_up", "Whether it could be read just now.", labels=["source"])
        up.add_metric(["topics"], readings.topics is not None)
        up.add_metric(["ledger"], readings.totals is not None)
        yield from (up, _problem_metric(judge(readings).problems))
        if readings.topics is not None:
            yield from _topic_metrics(readings.topics)
        if readings.totals:
            yield from (*_ledger_metrics(readings.totals), *self._latency.collect())

    async def _count_latencies(self) -> None:
        with suppress(GistlineError, TimeoutError):  # The readings tell of a ledger that is down.
            async with asyncio.timeout(_LEDGER_PATIENCE_SECONDS), self._counting:
                end = time.time() - _COMMIT_SECONDS
                start = max(self._counted_until, end - _LONGEST_GAP_SECONDS)
                for lane, seconds in await self._service.ledger.read(read_latencies, start, end):
                    self._latency.labels(lane).observe(seconds)
                self._counted_until = max(start, end)


def _problem_metric(problems: list[Problem]) -> Metric:
    """A kind of problem that is absent has one series, of 0."""
    metric = Metric("gistline_problem", "1 for each problem that the console's sentence names.", "gauge")
    for name, kind in KINDS.items():
        subjects = sorted({problem.subject for problem in problems if problem.kind == name})
        for subject in subjects or [""]:
            labels = {"problem": name} | ({kind.label: subject} if subject else {})
            metric.add_sample(metric.name, labels, bool(subjects))
    return metric


def _topic_metrics(statuses: list[TopicStatus]) -> Iterable[Metric]:
    labels = ["topic", "lane", "stage"]
    written = CounterMetricFamily("gistline_topic_records", "Records written to a topic.", labels=labels[:2])
    lag = GaugeMetricFamily("gistline_lag_records", "Records that a stage has yet to finish.", labels=labels)
    age = GaugeMetricFamily("gistline_lag_seconds", "The age of the oldest of those records.", labels=labels)
    consumers = GaugeMetricFamily("gistline_consumers", "The workers that run a stage.", labels=["stage"])
    for status in statuses:
        written.add_metric([status.topic, status.lane or "all"], status.records)
        if status.stage:
            lag.add_metric([status.topic, status.lane or "all", status.stage], status.lag)
            age.add_metric([status.topic, status.lane or "all", status.stage], status.oldest_seconds)
    for stage, workers in {status.stage: status.consumers for status in statuses if status.stage}.items():
        consumers.add_metric([stage], workers)
    return written, lag, age, consumers


def _ledger_metrics(totals: Totals) -> Iterator[Metric]:
    counts = totals.counters
    yield CounterMetricFamily(
        "gistline_voicemails_accepted", "Voicemails that went into the stages.", counts["accepted"]
    )
    yield GaugeMetricFamily("gistline_voicemails_in_stages", "Those that have no SMS yet.", totals.in_stages)
    yield CounterMetricFamily("gistline_dead_letters", "Records that a stage gave up on.", totals.dead_letters)

    outcomes = CounterMetricFamily("gistline_sms", "Messages, by how they ended.", labels=["outcome"])
    for outcome in OUTCOMES:
        outcomes.add_metric([outcome], counts[outcome])
    yield outcomes

    events = CounterMetricFamily("gistline_ledger_events", "All else that the ledger counts.", labels=["event"])
    for event in sorted({*counts, *_ALERTED_EVENTS} - _OWN_METRIC):
        events.add_metric([event], counts[event])
    yield events

    parts = GaugeMetricFamily("gistline_outbox_parts", "SMS parts that are due to leave, or held.", labels=["state"])
    parts.add_metric(["waiting"], totals.outbox_waiting)
    parts.add_metric(["held"], totals.outbox_held)
    yield parts
    text = "How long the oldest part has been due to leave."
    yield GaugeMetricFamily("gistline_outbox_lag_seconds", text, totals.outbox_oldest_seconds)

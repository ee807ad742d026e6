"""What is reported of a flow in this process, and of its ledger."""

import asyncio
import time
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from msgspec.structs import replace
from prometheus_client import generate_latest

from gistline.monitoring.embedded import EmbeddedWatcher
from gistline.monitoring.exporter import Exporter
from gistline.monitoring.status import TopicStatus, bottleneck, reader_of
from gistline.web.console.pipeline import read_pipeline
from schemas.errors import GistlineError
from schemas.notification import Labels
from schemas.settings import Settings
from streams.delivery.outbox.queue import OutgoingSms, enqueue
from streams.ledger.entries import open_entries
from streams.ledger.outbox_tables import messages
from streams.ledger.statistics import read_latencies
from streams.ledger.tables import voicemails
from streams.runtime import metrics
from streams.runtime.embedded import Embedded
from streams.runtime.topics import TOPICS, TRANSCRIPTS
from streams.runtime.transport import Parcel
from tests.support.smsc import pdus
from tests.support.web import sample


def status(name, seconds, consumers=1):
    topic, _, lane = name.partition(".")
    figures = {"records": 9, "rate": 1, "lag": int(seconds > 0), "oldest_seconds": seconds, "consumers": consumers}
    return TopicStatus(topic=topic, lane=lane or None, stage=reader_of(TOPICS[topic]), **figures)


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        pytest.param([status("features.short", 1)], None, id="work in flight"),
        pytest.param([status("audio.live", 90), status("hypotheses", 85)], None, id="a long call"),
        pytest.param([status("audio.live", 90), status("features.live", 9)], "decoding", id="slow on live calls"),
        pytest.param([status("audio.bulk", 14), status("features.bulk", 7)], "decoding", id="back-pressure"),
        pytest.param([status("features.bulk", 600), status("transcripts", 4)], "decoding", id="a blip further on"),
        pytest.param([status("features.short", 60), status("hypotheses", 1, 0)], "confidence", id="stopped"),
        pytest.param([status("transcripts", 0, 0)], None, id="stopped with nothing to do"),
    ],
)
def test_the_bottleneck_is_the_stage_to_look_at(statuses, expected):
    assert bottleneck(statuses) == expected


def service_on(ledger):
    return SimpleNamespace(ledger=ledger, sender=None, settings=Settings())


async def test_an_embedded_stages_lag_counts_records_in_flight_and_falls_when_they_are_done(ledger):
    flow = Embedded({"summary": None})
    exporter = Exporter(service_on(ledger), watcher := EmbeddedWatcher(flow))
    await flow.send_all([Parcel(TRANSCRIPTS, "short", key, b"") for key in "abc"])
    taken = await flow.channels[TRANSCRIPTS, "short"].inbox.take(3)
    taken[0].handle.ack()
    page = (await exporter.page()).decode()
    assert sample(page, "gistline_lag_records", stage="summary") == 2
    assert sample(page, "gistline_lag_seconds", stage="summary") > 0
    for message in taken[1:]:
        message.handle.ack()
    (transcripts,) = [status for status in await watcher.statuses() if status.stage == "summary"]
    assert (transcripts.records, transcripts.rate, transcripts.lag, transcripts.oldest_seconds) == (3, 0.05, 0, 0)


async def test_when_the_broker_is_down_lag_is_missing_rather_than_zero_and_the_ledger_is_still_reported(ledger):
    async def statuses():
        raise GistlineError("Kafka gave no answer.")

    service, watcher = service_on(ledger), SimpleNamespace(statuses=statuses)
    page = (await Exporter(service, watcher).page()).decode()
    assert [sample(page, "gistline_source_up", source=source) for source in ("topics", "ledger")] == [0, 1]
    assert sample(page, "gistline_lag_records") is None
    assert sample(page, "gistline_dead_letters_total") == 0
    pipeline = await read_pipeline(service, watcher)
    assert (pipeline["problems"], pipeline["ledger"]["accepted"]) == (["Kafka gave no answer."], 0)


def queue(connection, accepted_at, lane="short", held=0, taken_after=None):
    """A 30-second voicemail whose text came 31 seconds after its acceptance."""
    made = pdus(accepted_at=accepted_at, lane=lane)
    open_entries(connection, [made.voicemail], 86_400)
    enqueue(connection, [OutgoingSms(made, 0)], Settings().delivery)
    entry = sa.update(voicemails).where(voicemails.c.id == made.voicemail.id)
    connection.execute(entry.values(duration=30, transcribed_at=accepted_at + 31))
    times = {"not_before": accepted_at + 31 + held, "taken_at": taken_after and accepted_at + taken_after}
    connection.execute(sa.update(messages).where(messages.c.voicemail == made.voicemail.id).values(times))


def test_latency_runs_from_hang_up_and_leaves_out_quiet_hours(ledger):
    start = int(time.time()) - 5000
    ledger.call(queue, start, "live", taken_after=32)
    ledger.call(queue, start, "short", taken_after=32)
    ledger.call(queue, start, "bulk", held=3600, taken_after=3633)
    assert sorted(ledger.call(read_latencies, start, start + 4000)) == [("bulk", 33), ("live", 2), ("short", 32)]
    assert ledger.call(read_latencies, start + 32, start + 4000) == [("bulk", 33)]


async def test_scrapes_at_the_same_time_count_an_sms_once(ledger, monkeypatch):
    monkeypatch.setattr("gistline.monitoring.exporter._COMMIT_SECONDS", 0)
    exporter = Exporter(service_on(ledger), EmbeddedWatcher(Embedded({})))
    ledger.call(queue, time.time() - 32, taken_after=32)
    pages = await asyncio.gather(exporter.page(), exporter.page())
    assert [sample(page.decode(), "gistline_hangup_to_sms_seconds_count") for page in pages] == [1, 1]


async def test_an_outbox_that_does_not_drain_makes_the_sender_the_bottleneck(ledger):
    ledger.call(queue, time.time() - 100)
    pipeline = await read_pipeline(service_on(ledger), EmbeddedWatcher(Embedded({})))
    assert (pipeline["bottleneck"], pipeline["ledger"]["outbox"]["lag"]) == ("sender", 1)


def test_categories_from_outside_cannot_grow_the_labels_without_bound():
    for number in range(200):
        metrics.transcribed(replace(pdus(), labels=Labels(category=f"kind {number}")))
    page = generate_latest().decode()
    assert page.count("\ngistline_categories_total") <= metrics.MOST_CATEGORIES + 1
    assert sample(page, "gistline_categories_total", category="other") >= 200 - metrics.MOST_CATEGORIES

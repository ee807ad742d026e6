"""What is reported of a flow in this process, and of its ledger."""

import asyncio
import time
from types import SimpleNamespace

import sqlalchemy as sa
from msgspec.structs import replace
from prometheus_client import generate_latest

from gistline.monitoring.embedded import EmbeddedWatcher
from gistline.monitoring.exporter import Exporter
from gistline.monitoring.monitor import Monitor
from gistline.monitoring.reports import Reporter
from gistline.web.console.pipeline import Pipeline
from schemas.errors import GistlineError
from schemas.notification import Labels
from schemas.settings import Settings
from streams.admission.ledger_probe import LedgerProbe
from streams.delivery.outbox.queue import OutgoingSms, enqueue
from streams.ledger.entries import open_entries
from streams.ledger.outbox_tables import messages
from streams.ledger.statistics import read_latencies
from streams.ledger.tables import voicemails
from streams.runtime import metrics
from streams.runtime.embedded import Embedded
from streams.runtime.topics import TRANSCRIPTS
from streams.runtime.transport import Parcel
from tests.support.smsc import pdus
from tests.support.web import sample


def watching(ledger, watcher):
    """A service with no stages, and its monitor."""
    service = SimpleNamespace(
        ledger=ledger, sender=None, settings=Settings(), intake=SimpleNamespace(probe=LedgerProbe(ledger))
    )
    return service, Monitor(service.settings, watcher, ledger, Reporter(service))


async def test_an_embedded_stages_lag_counts_records_in_flight_and_falls_when_they_are_done(ledger):
    flow = Embedded({"summary": None})
    exporter = Exporter(*watching(ledger, watcher := EmbeddedWatcher(flow)))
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

    service, monitor = watching(ledger, SimpleNamespace(statuses=statuses))
    page = (await Exporter(service, monitor).page()).decode()
    assert [sample(page, "gistline_source_up", source=source) for source in ("topics", "ledger")] == [0, 1]
    assert sample(page, "gistline_lag_records") is None
    assert sample(page, "gistline_dead_letters_total") == 0
    pipeline = await Pipeline(service, monitor).view()
    assert (pipeline["sentence"], pipeline["states"]["accepted"]) == ("Kafka gave no answer.", 0)


async def test_a_probe_does_not_wait_for_a_broker_that_hangs(ledger):
    _, monitor = watching(ledger, SimpleNamespace(statuses=asyncio.Event().wait))
    readings = await monitor.readings(patience=0.01)
    assert (readings.faults, readings.reports[0].unwritable) == ([], None)
    await monitor.aclose()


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
    exporter = Exporter(*watching(ledger, EmbeddedWatcher(Embedded({}))))
    ledger.call(queue, time.time() - 32, taken_after=32)
    pages = await asyncio.gather(exporter.page(), exporter.page())
    assert [sample(page.decode(), "gistline_hangup_to_sms_seconds_count") for page in pages] == [1, 1]


async def test_an_outbox_that_does_not_drain_makes_the_sender_the_bottleneck(ledger):
    ledger.call(queue, time.time() - 100)
    pipeline = await Pipeline(*watching(ledger, EmbeddedWatcher(Embedded({})))).view()
    assert (pipeline["bottleneck"], pipeline["outbox"]["lag"]) == ("sender", 1)


def test_categories_from_outside_cannot_grow_the_labels_without_bound():
    for number in range(200):
        metrics.transcribed(replace(pdus(), labels=Labels(category=f"kind {number}")))
    page = generate_latest().decode()
    assert page.count("\ngistline_categories_total") <= metrics.MOST_CATEGORIES + 1
    assert sample(page, "gistline_categories_total", category="other") >= 200 - metrics.MOST_CATEGORIES

import time

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from msgspec.structs import replace

from gistline.replay.cli import runs
from gistline.replay.cli.options import Request
from gistline.replay.stores import stored_traffic
from schemas.errors import SettingsError
from streams.ledger import selection
from streams.ledger.erasure import erase
from streams.ledger.migrations import open_ledger
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import AUDIO, PDUS, TRANSCRIPTS
from tests.gistline.replay.site import LONG, SHORT, Site, finished, pieces, transcript
from tests.support.kafka import produce
from tests.support.needs import ROOT


async def broker_state(settings):
    """Our groups, and the end of each of our partitions."""
    prefix = settings.kafka.prefix
    async with (
        connected(AIOKafkaAdminClient, settings.kafka) as admin,
        connected(AIOKafkaConsumer, settings.kafka) as consumer,
    ):
        topics = [topic for topic in await admin.describe_topics() if prefix in topic["topic"]]
        partitions = [TopicPartition(t["topic"], p["partition"]) for t in topics for p in t["partitions"]]
        groups = [name for name, *_ in await admin.list_consumer_groups() if prefix in name]
        return groups, await consumer.end_offsets(partitions)


async def arrivals(site, stage, **changes):
    async with stored_traffic(site.settings, stage, replace(site.mine, **changes)) as (traffic, _):
        return [arrival async for batch in traffic.arrivals() for arrival in batch], traffic.gaps


async def test_unchanged_settings_change_nothing_and_leave_no_trace(site):
    first, second = await site.handled(LONG), await site.handled(SHORT, "failed")
    before = await broker_state(site.settings), site.deployment.counters(), site.outbox(second)

    printed = await site.replay()

    assert {id_: line["verdict"] for id_, line in printed.by_id.items()} == {first.id: "same", second.id: "same"}
    assert (printed.totals["replayed"], printed.totals["changed"], printed.totals["queued"]) == (2, 0, 0)
    assert printed.went_well
    assert not printed.gaps
    assert (await broker_state(site.settings), site.deployment.counters(), site.outbox(second)) == before


@pytest.mark.parametrize("changes", [{"summary.compression": 0.2}, {"profile.max_parts": 3}])
async def test_other_settings_show_as_a_change(site, changes):
    of = await site.handled(LONG)
    printed = await site.replay(changes=changes)
    sms = printed.by_id[of.id]["changes"]["sms"]
    assert sms["before"] == site.outbox(of)[0][1]
    assert len(sms["after"]) > 160 if "profile.max_parts" in changes else len(sms["after"]) < len(sms["before"])
    assert printed.totals["fields"] == {"summary": 1, "sms": 1}


async def test_a_voicemail_keeps_its_contact_unless_other_contacts_are_given(site, tmp_path):
    of = await site.handled("The van is ready.", caller_number="4155550169", contact="Marta")
    assert (await site.replay()).by_id[of.id]["verdict"] == "same"
    (path := tmp_path / "contacts.csv").write_text("name,number\nAna,4155550169\n")
    printed = await site.replay(changes={"intake.contacts": str(path)})
    assert printed.by_id[of.id]["changes"]["caller_name"] == {"before": "Marta", "after": "Ana"}


async def test_the_command_prints_a_diff_for_people(site):
    record = transcript(site.voicemail(), "Hi, it's Helen. Lunch on Friday is at one. \x1b[2J")
    was = finished(transcript(record.voicemail, "Hi, it's Helen. Lunch on Monday is at one."))
    await produce(site.settings, TRANSCRIPTS, record)
    await site.deliver(replace(was, labels=replace(was.labels, spam=True)))

    done = site.deployment.run("replay", "--from", "summary", "--since", "5m", "--id", record.voicemail.id)

    assert done.returncode == 0, done.stderr
    assert "Lunch on [-Monday-] {+Friday+} is at one." in done.stdout
    assert "spam changed in 1 (1 yes -> no)" in done.stdout
    assert done.stdout.endswith("Nobody was texted.\n")
    assert "\x1b" not in done.stdout


async def test_from_audio_it_decodes_what_is_whole_and_reports_the_rest(site):
    data = (ROOT / "examples" / "lunch.wav").read_bytes()
    good, broken, unfinished = site.voicemail(), site.voicemail(), site.voicemail()
    restarted = pieces(good, data[:100], last=False) + pieces(good, data[:9000], data[9000:])
    await produce(site.settings, AUDIO, *pieces(unfinished, data, last=False), *restarted, *pieces(broken, b"junk"))
    await site.deliver(finished(transcript(good, "Hi, it's Helen.")))

    printed = await site.replay("chunking")

    assert "Friday" in printed.by_id[good.id]["changes"]["transcript"]["after"]
    assert printed.by_id[broken.id]["error"].startswith("chunking: ")
    assert (printed.totals["replayed"], printed.gaps["incomplete"], printed.went_well) == (2, 1, False)


async def test_a_new_vocabulary_shows_what_it_would_change(site, tmp_path):
    of = site.voicemail()
    await produce(site.settings, AUDIO, *pieces(of, (ROOT / "examples" / "boiler.wav").read_bytes()))
    await site.deliver(finished(transcript(of, LONG)))
    (path := tmp_path / "vocabulary.txt").write_text("Martyn Hale\nPriya Raghavan\n")
    changes = {"recognition.vocabulary": str(path)}

    sms = (await site.replay("chunking", changes)).by_id[of.id]["changes"]["sms"]

    assert sms["before"].startswith("Martin")
    assert sms["after"].startswith("Martyn")
    with pytest.raises(SettingsError, match="no later than decoding"):
        await site.replay("confidence", changes)


async def test_a_repeat_counts_once_and_other_runs_not_at_all(site):
    of = await site.handled()
    await produce(site.settings, TRANSCRIPTS, transcript(of, LONG), transcript(site.voicemail(run="console")))
    printed = await site.replay()
    assert (printed.totals["replayed"], printed.totals["same"]) == (1, 1)


async def test_repeated_pieces_and_a_resubmission_are_passed_over(site):
    a, b, c = pieces(site.voicemail(), b"a", b"b", b"c")
    await produce(site.settings, AUDIO, a, b, b, c, b, c, a, b, c)
    found, gaps = await arrivals(site, "chunking")
    assert ([arrival.record for arrival in found], gaps.incomplete) == ([a, b, c], 0)


async def test_records_come_in_order_of_time_over_lanes_and_partitions(site):
    sent = [pieces(site.voicemail(lane=lane), b"x")[0] for lane in ("bulk", "live", "short", "bulk", "live", "short")]
    for number, record in enumerate(sent):
        await produce(site.settings, AUDIO, record, partition=number % 2)
    assert [arrival.record for arrival in (await arrivals(site, "chunking"))[0]] == sent


async def test_chosen_by_time_id_mailbox_or_number(site):
    now = time.time()
    old, middle, new = [await site.handled(accepted_at=now - age) for age in (7200, 3600, 0)]
    other = await site.handled(mailbox="other")

    async def ids(**changes):
        return {arrival.record.voicemail.id for arrival in (await arrivals(site, "summary", **changes))[0]}

    assert await ids(since=now - 3600) == {middle.id, new.id}
    # These were written long after the range's end, as after an outage.
    assert await ids(until=now - 3600) == {old.id}
    assert await ids(ids=frozenset([middle.id, other.id])) == {middle.id}
    assert await ids(mailboxes=frozenset([site.number[1:]])) == {old.id, middle.id, new.id, other.id}


async def test_erased_subscribers_are_left_out(site):
    await site.handled()
    site.ledger.call(erase, site.number)
    later = await site.handled()
    printed = await site.replay()
    assert (list(printed.by_id), printed.gaps) == ([later.id], {"erased": 1})


async def test_what_outlasts_the_memory_of_erasures_is_left_out(site):
    long_ago = time.time() - 8 * 86_400
    await produce(site.settings, TRANSCRIPTS, transcript(site.voicemail(accepted_at=long_ago)))
    printed = await site.replay(since=long_ago - 1)
    assert (printed.totals["replayed"], printed.went_well) == (0, False)
    assert "No stored voicemail matches.\nRetention has removed all that was accepted before" in printed.said


async def test_it_says_what_retention_has_removed(deployment, capsys, monkeypatch):
    monkeypatch.setattr(selection, "_PAGE", 2)
    site = await Site(deployment, capsys).open()
    gone, halved, kept = site.voicemail(), site.voicemail(), site.voicemail()
    records = *pieces(gone, b"a"), *pieces(halved, b"a", b"b"), *pieces(kept, b"a"), ("bad", b"junk")
    await produce(site.settings, AUDIO, *records, partition=0)
    await site.deliver(*(finished(transcript(of)) for of in (gone, halved, kept)))
    async with connected(AIOKafkaAdminClient, site.settings.kafka) as admin:
        partition = TopicPartition(AUDIO.kafka_name(site.settings.kafka.prefix, "short"), 0)
        await admin.delete_records({partition: RecordsToDelete(2)})

    found, gaps = await arrivals(site, "chunking")
    assert [arrival.record.voicemail for arrival in found] == [kept]
    assert (gaps.removed, gaps.removed_before, gaps.incomplete, gaps.unreadable) == (2, halved.accepted_at, 0, 1)
    await runs.record(site.settings, "chunking", site.mine, deployment.folder / "file", as_json=True)
    assert "Retention has removed 2 voicemails from audio" in site.read(True).said

    _, gaps = await arrivals(site, "summary")
    assert (gaps.removed, gaps.absent) == (0, 3)


async def test_one_that_has_not_reached_the_ledger_is_new(site):
    await produce(site.settings, PDUS, pdus := finished(transcript(site.voicemail())))
    line = (await site.replay("delivery")).by_id[pdus.voicemail.id]
    assert (line["verdict"], line["sms"]) == ("new", pdus.sms.text)


async def test_it_refuses_stores_that_are_not_the_services(site, tmp_path):
    async def refused(message, changes):
        with pytest.raises(SettingsError, match=message):
            await runs.replay(site.changed(changes), "sms", site.mine, Request())

    await refused("There is no ledger", {"state_dir": tmp_path})
    open_ledger(f"sqlite:///{tmp_path}/ledger.db").close()
    await refused("belong to another ledger", {"state_dir": tmp_path})
    await refused("Check kafka.prefix", {"kafka.prefix": site.settings.kafka.prefix + "x"})
    await refused("give --brokers", {"kafka.brokers": ""})


async def test_it_refuses_a_setting_of_a_stage_that_would_not_run(site):
    with pytest.raises(SettingsError, match=r"recognition\.engine has no effect from summary on"):
        await site.replay(changes={"recognition.engine": "hybrid"})

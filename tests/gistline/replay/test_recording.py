import asyncio
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistline.replay import rerun
from gistline.replay.cli import runs
from gistline.replay.cli.options import Request
from gistline.replay.recording import Recording, record
from gistline.replay.rerun import Rerun
from gistline.replay.traffic import Gaps, Original, StoredRecord
from schemas.errors import BadInputError, GistlineError, SettingsError
from schemas.state import State
from streams.ledger.erasure import erase
from streams.runtime.topics import AUDIO, PDUS, STAGES
from tests.gistline.replay.site import LONG, Site, pieces
from tests.support.kafka import committed
from tests.support.samples import voicemail
from tests.support.smsc import pdus
from tests.support.waiting import until


class Listed:
    """Traffic from a list or a generator. An exception in it is raised."""

    def __init__(self, topic, arrivals, gaps=None):
        self.topic, self._arrivals, self.total, self.gaps = topic, arrivals, 0, gaps or Gaps()

    async def arrivals(self):
        for arrival in self._arrivals:
            if isinstance(arrival, Exception):
                raise arrival
            yield [arrival]


def calls(total):
    arrivals = []
    for number in range(total):
        first, last = pieces(of := voicemail(), b"one", b"two")
        arrivals += [
            StoredRecord(10.0 + number, first, Original(pdus(of=of), State.SENT)),
            StoredRecord(10.5 + number, last),
        ]
    return arrivals


async def contents(recording):
    return [arrival async for batch in recording.arrivals() for arrival in batch]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path, arrivals = tmp_path_factory.mktemp("saved") / "calls", calls(12)
    asyncio.run(record(Listed(AUDIO, arrivals, Gaps(removed=3)), path, lambda: None))
    return path, arrivals


async def test_a_file_gives_back_what_went_in_and_is_private(saved):
    path, arrivals = saved
    recording = Recording(path)
    assert await contents(recording) == arrivals
    assert (recording.total, recording.seconds, recording.gaps.removed, recording.damage) == (12, 11.5, 3, None)
    assert path.stat().st_mode & 0o777 == 0o600


@given(place=st.floats(0.01, 1, exclude_max=True), flip=st.integers(0, 255))
def test_any_cut_or_wrong_byte_is_found_and_only_what_lies_before_it_is_played(saved, place, flip):
    path, arrivals = saved
    data = path.read_bytes()
    at = int(place * len(data))
    for damaged in (data[:at], data[:at] + bytes([data[at] ^ (flip or 1)]) + data[at + 1 :]):
        (copy := path.with_name("damaged")).write_bytes(damaged)
        recording = Recording(copy)
        found = asyncio.run(contents(recording))
        assert recording.damage
        assert found == arrivals[: len(found)]
        assert len(found) >= place * len(arrivals) - 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a file that `gistline record` wrote"),
        (b"RIFF" * 100, "not a file that `gistline record` wrote"),
        (b"gistline recording 2\n", "has version 2, and this Gistline reads 1"),
        (b"gistline recording 1\n\0\0", "Nothing in .* can be played: it is cut off at byte 23"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, data, message):
    (path := tmp_path / "file").write_bytes(data)
    with pytest.raises(BadInputError, match=message):
        Recording(path)


def test_two_files_joined_are_not_taken_for_the_first(saved, tmp_path):
    (path := tmp_path / "joined").write_bytes(saved[0].read_bytes() * 2)
    assert "goes on after its end" in Recording(path).damage


async def test_recording_overwrites_nothing_and_leaves_no_half_file(saved, tmp_path):
    with pytest.raises(SettingsError, match="exists"):
        await record(Listed(AUDIO, calls(1)), saved[0], lambda: None)
    assert Recording(saved[0]).total == 12
    with pytest.raises(GistlineError):
        await record(Listed(AUDIO, [*calls(1), GistlineError("the broker has gone")]), tmp_path / "a", lambda: None)
    assert await record(Listed(AUDIO, []), tmp_path / "b", lambda: None) == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("speed", "expected"), [(1, [0, 60, 90]), (30, [0, 2, 3]), (None, [0, 0, 0])])
async def test_pace(monkeypatch, speed, expected):
    now, seen, real_sleep = 0, [], asyncio.sleep

    async def sleep(seconds):
        nonlocal now
        now += max(seconds, 0)
        await real_sleep(0)

    monkeypatch.setattr(rerun.asyncio, "sleep", sleep)
    monkeypatch.setattr(rerun, "time", SimpleNamespace(monotonic=lambda: now))
    traffic = Listed(PDUS, [StoredRecord(at, pdus()) for at in (1000, 1060, 1090)])
    await Rerun(traffic, speed).run_here({}, lambda _: seen.append(now))
    assert seen == expected


async def test_a_damaged_file_plays_its_start_here_and_says_so(site, tmp_path):
    ids = [(await site.handled(LONG)).id for _ in range(3)]
    await runs.record(site.settings, "summary", site.mine, path := tmp_path / "night", as_json=True)
    assert site.read(True).totals["recorded"] == 3
    path.write_bytes(path.read_bytes()[:-500])
    elsewhere = site.changed({"state_dir": tmp_path / "none", "kafka.brokers": ""})

    printed = site.read(await runs.play(elsewhere, path, None, None, Request(as_json=True)))

    assert {id_: line["verdict"] for id_, line in printed.by_id.items()} == dict.fromkeys(ids[:2], "same")
    assert "was not played in full: it is cut off" in printed.said
    assert not printed.went_well
    assert not (tmp_path / "none").exists()


async def test_playing_leaves_out_those_erased_since(site, tmp_path):
    await site.handled()
    await runs.record(site.settings, "summary", site.mine, path := tmp_path / "night", as_json=True)
    site.ledger.call(erase, site.number)
    printed = site.read(await runs.play(site.settings, path, None, None, Request(as_json=True)))
    assert (printed.totals["replayed"], printed.gaps) == (0, {"erased": 1})


async def test_another_cluster_runs_it_and_texts_only_when_told(site, deployment, tmp_path):
    await site.handled(LONG)
    await site.handled(state="queued")
    lost = await site.handled(state="failed")
    await runs.record(site.settings, "summary", site.mine, path := tmp_path / "night", as_json=True)
    site.read(True)
    staging = await Site(deployment).open()

    silent = site.read(await runs.play(staging.settings, path, None, 0.2, Request(as_json=True)))
    assert (silent.totals["failed"], silent.went_well) == (3, False)
    assert "are all stages running?" in silent.by_id[lost.id]["error"]

    deployment.smsc()
    deployment.worker("summary", "category", "sms", "delivery")
    done = deployment.run("play", path, "--cluster", "--speed", "10x")
    assert "Replayed 3 voicemails" in done.stdout, done.stderr
    assert "3 same, 0 changed" in done.stdout

    await until(lambda: committed_all(staging.settings, 6))
    assert (deployment.states(), deployment.handsets()) == ({}, [])

    request = Request(as_json=True, send=True, yes=True, changed=("intake.directory",))
    await runs.play(staging.settings, path, None, 60, request)
    await until(lambda: deployment.states() == {"delivered": 1})
    assert [handset["text"] for handset in deployment.handsets()] == [site.outbox(lost)[0][1]]


async def committed_all(settings, total):
    return await committed(settings, STAGES["delivery"].group(settings.kafka.prefix)) == total

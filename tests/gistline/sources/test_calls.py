"""Live calls, as Asterisk's AudioSocket sends them."""

import asyncio
import uuid

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from devtools.pbx import dial, frame, leave_message, speak
from gistline.sources.audiosocket import calls
from gistline.sources.audiosocket.frames import FrameReader
from gistline.sources.spool.watcher import Spool
from streams.delivery.stage import Delivery
from tests.support.smsc import pdus
from tests.support.sounds import LUNCH, pcm, wav
from tests.support.waiting import until

HANG_UP, ERROR = b"\x00\x00\x00", b"\xff\x00\x00"


async def announce(site, mailbox="1001", **fields):
    response = await site.http.post("/v1/calls", data={"mailbox": mailbox, "caller": "4155550169"} | fields)
    assert response.status == 201
    return await response.text()


async def whole_call(site):
    await until(lambda: site.entries() and [piece for piece in site.pieces(site.entries()[0]) if piece.last])
    return site.audio(site.entries()[0])


@given(st.lists(st.tuples(st.integers(0, 255), st.binary(max_size=400))), st.integers(1, 500))
def test_frames_do_not_depend_on_how_tcp_cuts_them(frames, size):
    data, reader = b"".join(frame(*one) for one in frames), FrameReader()
    assert [one for start in range(0, len(data), size) for one in reader.feed(data[start : start + size])] == frames


@pytest.mark.parametrize("ending", ["hang-up", "error", "close", "half a frame", "dead line", "new rate"])
async def test_however_a_call_ends_all_that_was_said_is_kept(open_site, ending):
    async with open_site({"audio_timeout_seconds": 2} if ending == "dead line" else {}) as site:
        _, writer = await dial(site.call_port, await announce(site))
        writer.write(frame(0x03, b"#") + frame(0x77, b"?"))
        await speak(writer, pcm())
        last = {"hang-up": HANG_UP, "error": ERROR, "half a frame": b"\x10\x01\x40ab", "new rate": frame(0x12, b"ab")}
        writer.write(last.get(ending, b""))
        if ending in ("close", "half a frame"):
            writer.close()
        assert await whole_call(site) == pcm()
        voicemail = site.entries()[0].voicemail
        assert (voicemail.recipient, voicemail.caller_number) == ("+12025550101", "4155550169")
        writer.close()


async def test_a_pause_is_answered_with_silence_so_that_asterisk_stays_on_the_line(open_site):
    async with open_site() as site:
        reader, writer = await dial(site.call_port, await announce(site))
        await speak(writer, pcm()[:3200])
        assert await reader.readexactly(323) == frame(0x10, bytes(320))
        await speak(writer, pcm()[3200:6400])
        writer.write(HANG_UP)
        assert await whole_call(site) == pcm()[:6400]
        writer.close()


async def test_a_wideband_call_keeps_its_rate(open_site):
    async with open_site() as site:
        reader, writer = await dial(site.call_port, await announce(site))
        writer.write(frame(0x12, bytes(640)) + HANG_UP)
        assert (await reader.read()).endswith(HANG_UP)
        assert [piece.rate for piece in site.pieces(site.entries()[0])] == [16_000]
        writer.close()


async def test_only_an_announced_id_gets_in_and_only_once(open_site, monkeypatch):
    async def answer_to(call_id):
        reader, writer = await dial(site.call_port, call_id)
        writer.write(HANG_UP)
        answer = await reader.read()
        writer.close()
        return answer[-3:]

    async with open_site() as site:
        used, late = await announce(site), await announce(site)
        assert [await answer_to(one) for one in (str(uuid.uuid4()), used, used)] == [ERROR, HANG_UP, ERROR]
        monkeypatch.setattr(calls, "_ANNOUNCEMENT_SECONDS", 0)
        assert await answer_to(late) == ERROR
        assert len(site.entries()) == 1


async def test_the_dialplan_is_told_when_to_fall_back(open_site):
    async with open_site({"intake.max_calls": 1}) as site:
        _, writer = await dial(site.call_port, await announce(site))
        await speak(writer, pcm()[:640])
        await until(site.entries)
        statuses = [(await site.http.post("/v1/calls", data={"mailbox": box})).status for box in (1001, 1003, 7)]
        assert statuses == [429, 404, 404]
        assert [entry.reason for entry in site.entries()] == [None, "opted_out", "unknown_mailbox"]
        writer.close()


async def test_a_call_is_ended_at_the_length_limit(open_site, monkeypatch):
    monkeypatch.setattr(calls, "MAX_SECONDS", 1)
    async with open_site() as site:
        _, writer = await dial(site.call_port, await announce(site))
        await speak(writer, pcm())
        assert await whole_call(site) == pcm()[:16_000]
        writer.close()


async def test_stopping_keeps_a_call_under_way(open_site, monkeypatch):
    monkeypatch.setattr(calls, "DRAIN_SECONDS", 0.5)
    async with open_site() as site:
        reader, writer = await dial(site.call_port, await announce(site))
        await speak(writer, pcm()[:3200])
        await until(site.entries)
    await asyncio.wait_for(reader.read(), 60)
    writer.close()
    async with open_site(listening=False) as site:
        assert await whole_call(site) == pcm()[:3200]
        assert site.pieces(site.entries()[0])[-1].cut_short


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "voicemail").mkdir()
    return tmp_path / "voicemail/default/1001/INBOX"


@pytest.fixture
def with_spool(open_site, inbox):
    return lambda **options: open_site({"intake.spool": str(inbox.parents[2])}, **options)


async def whole_draft(site, samples):
    reader, writer = await dial(site.call_port, await announce(site, draft="true"))
    await speak(writer, samples)
    writer.write(HANG_UP)
    await reader.read()
    writer.close()


def noise(seconds):
    return np.random.default_rng(0).normal(0, 60, 8000 * seconds).astype("<i2").tobytes()


@pytest.mark.parametrize(
    ("heard", "details", "used"),
    [
        (bytes(80_000) + pcm(), {}, True),
        (noise(20) + pcm() + noise(3), {}, True),
        (pcm(), {"flag": "Urgent"}, False),
        (pcm(), {"callerid": "3125550147"}, False),
        (pcm("boiler")[:48_000] + pcm(), {}, False),
        (pcm()[:-32_000], {}, False),
        (pcm("boiler"), {}, False),
    ],
    ids=["silent greeting", "noisy line", "urgent", "other caller", "recorded again", "lost its end", "other words"],
)
async def test_the_recording_decides_whether_a_draft_is_texted(with_spool, inbox, heard, details, used):
    async with with_spool() as site:
        await whole_draft(site, heard)
        assert not site.entries()
        leave_message(inbox, {"wav": wav(pcm())}, **details)
        (entry,) = await until(site.entries)
        assert (entry.voicemail.lane == "live", pcm()[8000:] in site.audio(entry)) == (used, True)
        assert entry.voicemail.urgent == ("flag" in details)
    async with with_spool(listening=False) as site:
        await (spool := Spool(inbox.parents[2], site.reception)).open(0)
        await spool.scan()
        assert len(site.entries()) == 1


async def test_with_no_spool_or_mail_a_draft_is_an_ordinary_call(open_site):
    async with open_site() as site:
        await whole_draft(site, pcm())
        assert await whole_call(site) == pcm()


async def test_a_call_that_is_no_draft_and_its_recording_are_one_voicemail(with_spool, inbox):
    async with with_spool() as site:
        _, writer = await dial(site.call_port, await announce(site))
        await speak(writer, bytes(48_000) + pcm())
        writer.close()
        await whole_call(site)
        leave_message(inbox, {"wav": LUNCH})
        await until(lambda: site.counters()["copy_ignored"])
        assert len(site.entries()) == 1


async def test_the_whole_recording_takes_the_place_of_a_call_that_was_cut_off(with_spool, inbox, monkeypatch):
    monkeypatch.setattr(calls, "DRAIN_SECONDS", 0.5)
    async with with_spool() as site:
        _, writer = await dial(site.call_port, await announce(site))
        await speak(writer, pcm()[:56_000])
        await until(site.entries)
    writer.close()
    leave_message(inbox, {"wav": LUNCH})
    async with with_spool() as site:
        await until(lambda: len(site.entries()) == 2)
        late = structs.replace(pdus("Half of it"), voicemail=site.entries()[0].voicemail)
        await Delivery(site.reception.service.ledger, site.settings, lambda: None).record([late])
        found = [(one.reason, one.result, site.audio(one)) for one in site.entries()]
        assert found == [("superseded", None, b""), (None, None, LUNCH)]


async def test_a_name_in_latin_1_is_announced_whole(open_site):
    async with open_site() as site:
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        response = await site.http.post("/v1/calls", data="mailbox=1001&caller_name=Jos%E9", headers=form)
        _, writer = await dial(site.call_port, await response.text())
        writer.close()
        assert (await until(site.entries))[0].voicemail.caller_name == "José"

"""Live calls, as Asterisk's AudioSocket sends them."""

import asyncio
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.pbx import dial, frame, speak
from gistline.sources.audiosocket import calls
from gistline.sources.audiosocket.frames import FrameReader
from tests.support.sounds import pcm
from tests.support.waiting import until

HANG_UP, ERROR = b"\x00\x00\x00", b"\xff\x00\x00"


async def announce(site, mailbox="1001"):
    response = await site.http.post("/v1/calls", data={"mailbox": mailbox, "caller": "+14155550169"})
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
        assert (voicemail.recipient, voicemail.caller_number) == ("+12025550101", "+14155550169")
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

"""One voicemail that comes by two ways is texted once, and two calls are texted twice."""

import asyncio
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.pbx import voicemail_mail
from gistline.sources.arrival import Arrival
from gistline.sources.mail.drop import leave_mail
from streams.admission.loudness import loudness_of, same_recording
from tests.support.sounds import LUNCH, by_sox, pcm, wav
from tests.support.waiting import until


def loudness(samples):
    return loudness_of(samples, "sln")


async def take(site, source, key="", data=LUNCH, age=0, **facts):
    facts = {"mailbox": "1001", "caller": "4155550169", "called_at": time.time() - age} | facts
    return await site.reception.take(Arrival(source=source, key=key, **facts), data, "", backlog=False)


@pytest.mark.parametrize("options", ["-t wav -e gsm-full-rate", "-t wav -e a-law", "-t flac -r 44100 -c 2", "-t ogg"])
def test_a_recording_is_known_in_another_codec(tmp_path, options):
    assert same_recording(loudness(pcm()), loudness_of(by_sox(tmp_path, *options.split()), ""))


@given(st.integers(0, 4000), st.floats(0.1, 1))
def test_a_recording_is_known_when_padded_and_quieter(padding, gain):
    samples = (np.frombuffer(pcm(), "<i2") * gain).astype("<i2").tobytes()
    assert same_recording(loudness(pcm()), loudness(bytes(2 * padding) + samples))


def test_a_comment_may_be_joined_on_at_another_place_in_each_format():
    one, other = (pcm("boiler")[: 64_000 - lost] + pcm() for lost in (0, 800))
    assert same_recording(loudness(one), loudness(other))


@given(st.integers(0, 5))
def test_one_other_second_makes_another_recording(second):
    start, end = 16_000 * second, 16_000 * (second + 1)
    assert not same_recording(loudness(pcm()), loudness(pcm()[:start] + pcm("boiler")[start:end] + pcm()[end:]))


async def test_the_spool_then_mail_in_gsm_then_an_upload(open_site, tmp_path):
    async with open_site() as site:
        await take(site, "asterisk", age=9)
        leave_mail(voicemail_mail(by_sox(tmp_path, "-t", "wav", "-e", "gsm-full-rate")), site.settings)
        await until(lambda: site.counters()["copy_ignored"])
        upload = {"params": {"mailbox": "1001", "caller": "+14155550169"}, "headers": {"Idempotency-Key": "k"}}
        answers = [
            await site.http.post("/v1/voicemails", data=data, **upload) for data in (LUNCH, LUNCH, wav(pcm("boiler")))
        ]
        (entry,) = site.entries()
        assert [answer.status for answer in answers] == [200, 200, 409]
        assert (await answers[1].json())["voicemail_id"] == entry.voicemail.id


async def test_copies_that_come_at_once(open_site, ledger_url):
    async with open_site({"ledger.url": ledger_url}, listening=False) as site:
        assert sorted(await asyncio.gather(take(site, "asterisk"), take(site, "mail"))) == ["accepted", "duplicate"]


@pytest.mark.parametrize(
    "other", [{"caller": "3125550147"}, {"mailbox": "1002"}, {"age": 600}, {"data": wav(pcm("boiler")[: len(pcm())])}]
)
async def test_another_call_is_no_copy(open_site, other):
    async with open_site(listening=False) as site:
        assert [await take(site, "asterisk"), await take(site, "mail", **other)] == ["accepted"] * 2


async def test_a_machine_that_leaves_one_recording_twice_has_made_two_calls(open_site):
    async with open_site(listening=False) as site:
        ways = [("asterisk", "1"), ("mail", "1"), ("mail", "2"), ("asterisk", "2"), ("asterisk", "3")]
        found = [await take(site, *way) for way in ways]
        assert found == ["accepted", "duplicate", "accepted", "duplicate", "accepted"]


async def test_a_mail_with_no_recording_adds_no_notice_to_the_spools_text(open_site):
    async with open_site(listening=False) as site:
        await take(site, "asterisk")
        assert await take(site, "mail", "other", b"", caller="anonymous") == "accepted"
        assert await take(site, "mail", "same", b"") == "duplicate"

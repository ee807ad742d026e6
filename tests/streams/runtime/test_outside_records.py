"""Records that are well-formed, but that our own intake would never write."""

import asyncio
import math
import time
from dataclasses import replace

import msgspec
import pytest

from agents.sms.agent import SmsAgent
from schemas.notification import Labels, Notification
from schemas.profile import Profile
from schemas.record import MAX_RECORD_BYTES
from schemas.settings import Settings
from schemas.speech import Speech
from schemas.summary import Gist
from streams.runtime.codec import decode
from streams.runtime.embedded import Embedded
from streams.runtime.pool import Pool
from streams.runtime.processor import Processor
from streams.runtime.topics import DEAD_LETTERS, NOTIFICATIONS, STAGES
from streams.runtime.transport import Parcel
from tests.support.samples import voicemail


def notice(**envelope):
    speech = Speech(status="failed", duration=32)
    return Parcel.of(
        NOTIFICATIONS, Notification(voicemail=voicemail(**envelope), speech=speech, gist=Gist(), labels=Labels())
    )


async def through_sms(parcel):
    sent, settings = [], Settings()
    flow = Embedded({"sms": Processor(STAGES["sms"], SmsAgent(settings.summary), settings, Pool(1), Pool(1))})
    async with asyncio.TaskGroup() as tasks:
        running = tasks.create_task(flow.run())
        await flow.send(parcel)
        flow.taps.append(sent.append)
        await flow.drained()
        running.cancel()
    (output,) = sent
    return output.topic, decode(output.topic, output.value)


@pytest.mark.parametrize("field", ["called_at", "accepted_at"])
@pytest.mark.parametrize("moment", [time.time() * 1000, math.nan, -math.inf], ids=["milliseconds", "nan", "-inf"])
async def test_time_that_is_not_in_seconds_is_named(field, moment):
    topic, letter = await through_sms(notice(**{field: moment}))
    assert topic is DEAD_LETTERS
    assert letter.cause == "called_at and accepted_at must be seconds since the epoch"


async def test_unknown_region_and_time_zone_still_give_an_sms():
    profile = Profile(region="XX", time_zone="../Mars")
    _, made = await through_sms(notice(profile=profile, caller_number="+13125550147", called_at=0))
    assert made.late_sms.text.startswith("(Jan 1 00:00 UTC) Voicemail from +1")


async def test_envelope_too_big_for_its_own_dead_letter_does_not_stop_the_stage():
    record = msgspec.msgpack.decode((parcel := notice()).value)
    record["voicemail"]["label"] = "x" * MAX_RECORD_BYTES
    topic, letter = await through_sms(replace(parcel, value=msgspec.msgpack.encode(record)))
    assert (topic, letter.key) == (DEAD_LETTERS, parcel.key)


async def test_key_of_an_unreadable_record_is_not_logged(caplog):
    await through_sms(Parcel(NOTIFICATIONS, "short", "13125550147", b"{}"))
    (entry,) = caplog.records
    assert "3125550147" not in str(vars(entry))

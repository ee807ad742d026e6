"""Each way in, from a real `gistline serve` with real models to a simulated handset.

Each test has mailboxes of its own.
"""

import asyncio
import json
import signal

import jsonschema
import pytest
import sqlalchemy as sa

from benchmarks.recordings import RATE, speech
from devtools.deployment import Deployment
from devtools.pbx import frame, leave_message, voicemail_mail
from gistline.web.openapi import describe
from streams.ledger import tables
from streams.runtime.topics import PARTIALS
from tests.support.kafka import read_topic
from tests.support.needs import ROOT
from tests.support.pbx import Pbx
from tests.support.sounds import LUNCH, by_sox, pcm, wav
from tests.support.waiting import until


@pytest.fixture(scope="module")
def pbx(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("pbx")) as deployment:
        made = Pbx(deployment)
        made.service = made.serve()
        yield made


@pytest.fixture
def wav49(tmp_path):
    return by_sox(tmp_path, "-t", "wav", "-e", "gsm-full-rate")


async def test_http(pbx):
    result = await pbx.result(await pbx.upload(1001, caller="+14155550169"))
    assert result["sms"]["text"] == pbx.text(1001)
    assert "Friday" in pbx.text(1001)
    assert "415-555-0169" in pbx.text(1001)
    described = describe()["paths"]["/v1/voicemails/{id}"]["get"]["responses"]["200"]["content"]["application/json"]
    jsonschema.validate(result, described["schema"] | {"additionalProperties": False})


def test_spool_in_gsm_with_the_urgent_flag(pbx, wav49):
    leave_message(pbx.spool / "default/1002/Urgent", {"WAV": wav49}, flag="Urgent")
    leave_message(pbx.spool / "default/1003/INBOX", {"wav": b"RIFF"})
    assert pbx.text(1002).startswith("! ")
    assert "Friday" in pbx.text(1002)
    assert "Helen Ward 415-555-0169" in pbx.text(1003)


def test_mailcmd(pbx, wav49):
    pbx.mail(voicemail_mail(wav49, "1004"))
    assert "Friday" in pbx.text(1004)


async def test_live_call_that_drops(pbx):
    (await pbx.call(1005, pcm())).close()
    assert "Friday" in await asyncio.to_thread(pbx.text, 1005)


async def test_a_draft_is_texted_only_with_its_recording(pbx):
    for mailbox in (1015, 1016):
        (await pbx.call(mailbox, bytes(16_000) + pcm(), draft="true", caller="4155550169")).close()
    leave_message(pbx.spool / "default/1015/INBOX", {"wav": LUNCH})
    assert "Friday" in await asyncio.to_thread(pbx.text, 1015)
    await until(lambda: pbx.deployment.counters()["draft_dropped"] + pbx.deployment.counters()["draft_used"] == 2)
    leave_message(pbx.spool / "default/1016/INBOX", {"wav": wav(pcm("boiler"))})
    assert "312-555-0186" in await asyncio.to_thread(pbx.text, 1016)
    assert len(pbx.texts(1015)) == 1


async def test_a_call_that_is_ended_for_the_caller_says_so(pbx):
    call = await pbx.call(1017, pcm())
    call.write(frame(0x12, bytes(640)))
    assert "(cut off)" in await asyncio.to_thread(pbx.text, 1017)
    call.close()


def test_a_forward_of_an_old_message_says_so(pbx):
    leave_message(pbx.spool / "default/1018/INBOX", {"wav": LUNCH}, origmailbox=1001, origtime=1_600_000_000)
    assert pbx.text(1018).removeprefix("! ").startswith("Forwarded: ")
    assert "First left by Helen Ward 415-555-0169" in pbx.text(1018)


async def test_quiet_hours_hold_all_but_the_urgent(pbx):
    held = await pbx.upload(1020)
    await pbx.result(held, "queued")
    await pbx.result(await pbx.upload(1020, urgent="yes", caller="100"))
    assert pbx.text(1020).startswith("! ")
    assert (await pbx.result(held, "queued"))["priority"] != "high"


@pytest.mark.parametrize(("seconds", "mailbox"), [(61, 1006), (180, 1007), (300, 1008)])
async def test_a_recording_stopped_by_its_limit_keeps_the_number_at_its_end(pbx, seconds, mailbox):
    """It stops in the middle of "Thanks", with a header that promises more. Much of it is pause, to save time."""
    ending, turn = pcm("boiler")[:-16_000], pcm().ljust(2 * RATE * 30, b"\0")
    data = wav((turn * 10)[: 2 * RATE * seconds - len(ending)] + pcm("boiler"))[:-16_001]
    result = await pbx.result(await pbx.upload(mailbox, data))
    assert result["duration"] == pytest.approx(seconds, abs=0.1)
    assert "312-555-0186" in pbx.text(mailbox)


async def test_every_sample_of_formats_is_transcribed(pbx, shared_data):
    paths = [path for path in (shared_data / "formats").iterdir() if path.suffix != ".md"]
    ids = {
        path.name: await pbx.upload(1009, path.read_bytes(), filename=path.name, caller=n)
        for n, path in enumerate(paths)
    }
    results = {name: await pbx.result(id_) for name, id_ in ids.items()}
    assert not [name for name, result in results.items() if len(result["words"]) < 4]


async def test_what_was_accepted_survives_kill_9(pbx):
    leave_message(pbx.spool / "default/1010/INBOX", {"wav": LUNCH})
    await asyncio.to_thread(pbx.text, 1010)
    await until(lambda: pbx.deployment.counters()["delivered"] == len(pbx.deployment.handsets()))
    call = await pbx.call(1011, pcm() + bytes(8000))
    saved = sa.select(tables.voicemails.c.duration).where(tables.voicemails.c.mailbox == "1011")
    await until(lambda: (pbx.deployment.ledger.call(lambda ledger: ledger.scalar(saved)) or 0) >= len(pcm()) / 16e3)
    await pbx.upload(1012, wav(pcm() * 3))
    pbx.service.stop(signal.SIGKILL)
    call.close()
    assert not pbx.texts(1011)
    leave_message(pbx.spool / "default/1013/INBOX", {"wav": LUNCH})
    pbx.mail(voicemail_mail(LUNCH, "1014"))
    pbx.service = pbx.serve()
    assert all("Friday" in pbx.text(mailbox) for mailbox in (1011, 1012, 1013, 1014, 1010))


def test_the_log_holds_no_words_or_numbers_and_sigterm_is_clean(pbx):
    assert pbx.service.stop() == 0
    logs = "".join(process.log for process in pbx.deployment.processes[1:])
    assert not [private for private in ("Friday", "Helen", "5550", "Traceback") if private in logs]


def test_serve_needs_a_destination(embedded_deployment):
    result = embedded_deployment.run("serve")
    assert (result.returncode, "--smsc" in result.stderr) == (2, True)


def test_run_takes_mail_and_a_mailbox(embedded_deployment, directory_file, tmp_path, wav49):
    (tmp_path / "saved.eml").write_bytes(voicemail_mail(wav49, headers={"Date": "4 Jan 2021 09:00 +0000"}))
    leave_message(tmp_path / "default/1002/INBOX", {"WAV": wav49, "gsm": b"worse"})
    embedded_deployment.values["intake.directory"] = directory_file
    output = embedded_deployment.run("run", tmp_path / "saved.eml", tmp_path / "default/1002", "--json").stdout
    found = [
        (one["id"], "Friday" in one["sms"]["text"], one["delivery"]) for one in map(json.loads, output.splitlines())
    ]
    assert found == [("saved", True, "delivered"), ("msg0000", True, "delivered")]


async def produce_as_documented(kafka, recipient, samples):
    example = {}
    exec((ROOT / "docs/intake.md").read_text().partition("```python")[2].partition("```")[0], example)
    blocks = [samples[start : start + 4000] for start in range(0, len(samples), 4000)]
    await example["produce"](kafka.brokers, f"{kafka.prefix}.audio.live", "call-1", recipient, blocks)


async def test_on_kafka(deployment):
    pbx = Pbx(deployment)
    deployment.values["audio_timeout_seconds"] = 120
    service = pbx.serve()
    await pbx.upload(1001)
    service.stop(signal.SIGKILL)
    # If that came before the audio was published, the sweeper would wait half a minute for its intake.
    deployment.ledger.call(lambda ledger: ledger.execute(_OVERDUE))
    deployment.start("worker")
    pbx.mail(voicemail_mail(LUNCH, "1002"))
    pbx.serve()
    await produce_as_documented(deployment.settings.kafka, "+12025550103", pcm())
    assert all("Friday" in pbx.text(mailbox) for mailbox in (1001, 1002, 1003))

    call = await pbx.call(1021, (speech(12) * 32767).astype("<i2").tobytes())

    async def words_so_far():
        partials = await read_topic(deployment.settings, PARTIALS)
        words = [word for one in partials if one.voicemail.mailbox == "1021" for word in one.speech.words]
        return max((word.end for word in words), default=0) > 12 - 5

    await until(words_so_far)
    assert not pbx.texts(1021)
    call.close()
    assert "boiler" in await asyncio.to_thread(pbx.text, 1021)

    for mailbox in (1004, 1005):
        (await pbx.call(mailbox, pcm(), draft="true", caller="4155550169")).close()
    leave_message(pbx.spool / "default/1005/INBOX", {"wav": LUNCH})
    await until(lambda: deployment.counters()["draft_dropped"])
    assert "Friday" in await asyncio.to_thread(pbx.text, 1005)
    assert not pbx.texts(1004)


_OVERDUE = sa.update(tables.voicemails).where(~tables.voicemails.c.published).values(due_at=1)

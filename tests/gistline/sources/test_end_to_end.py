"""Each way in, from a real `gistline serve` with real models to a simulated handset.

A mailbox's number ends in its last two digits, and each test has mailboxes of its own.
"""

import asyncio
import json
import signal
import subprocess
import time
from datetime import UTC, datetime

import aiohttp
import jsonschema
import pytest
import sqlalchemy as sa

from benchmarks.recordings import RATE, speech
from devtools.deployment import GISTLINE, Deployment, wait_until
from devtools.pbx import dial, leave_message, speak, voicemail_mail
from devtools.ports import free_port
from gistline.web.openapi import describe
from streams.ledger import tables
from streams.runtime.topics import PARTIALS
from tests.support.kafka import read_topic
from tests.support.needs import ROOT
from tests.support.sounds import LUNCH, by_sox, pcm, wav
from tests.support.waiting import until


class Pbx:
    def __init__(self, deployment):
        self.deployment, self.spool = deployment, deployment.folder / "voicemail"
        self.spool.mkdir()
        now = time.time()
        quiet = "-".join(f"{datetime.fromtimestamp(now + shift, UTC):%H:%M}" for shift in (-3600, 3600))
        choices = {1020: f"{quiet},,", 1021: ",transcript,10"}
        rows = [f"{box},+120255501{box % 100:02},{choices.get(box, ',,')}\n" for box in range(1000, 1030)]
        directory = deployment.folder / "subscribers.csv"
        directory.write_text("mailbox,mobile,quiet_hours,content,max_parts\n" + "".join(rows))
        self.url, self.call_port = f"http://127.0.0.1:{(port := free_port())}", free_port()
        deployment.values |= {
            "intake.directory": directory,
            "intake.spool": self.spool,
            "intake.http": f"127.0.0.1:{port}",
            "intake.audiosocket": f"127.0.0.1:{self.call_port}",
            "audio_timeout_seconds": 10,
        }
        deployment.smsc()

    def serve(self):
        return self.deployment.start("serve").wait_for("Serving ")

    async def ask(self, method, path, **options):
        async with aiohttp.request(method, self.url + path, raise_for_status=True, **options) as response:
            return await (response.json() if response.content_type == "application/json" else response.text())

    async def upload(self, mailbox, data=LUNCH, **fields):
        answer = await self.ask("POST", "/v1/voicemails", params={"mailbox": mailbox, **fields}, data=data)
        return answer["voicemail_id"]

    async def result(self, id_, delivery="delivered"):
        async def reached():
            result = await self.ask("GET", f"/v1/voicemails/{id_}")
            return result["delivery"] == delivery and result

        return await until(reached, 300)

    async def call(self, mailbox, samples):
        _, writer = await dial(self.call_port, await self.ask("POST", "/v1/calls", data={"mailbox": mailbox}))
        await speak(writer, samples)
        return writer

    def mail(self, raw):
        command = [*GISTLINE, "mailcmd", "--sendmail=true"]
        subprocess.run(command, env=self.deployment.environ(), input=raw, check=True)

    def texts(self, mailbox):
        return [one["text"] for one in self.deployment.handsets() if one["to"].endswith(f"55501{mailbox % 100:02}")]

    def text(self, mailbox):
        (text,) = wait_until(lambda: self.texts(mailbox), 180, f"an SMS for mailbox {mailbox}")
        return text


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


_OVERDUE = sa.update(tables.voicemails).where(~tables.voicemails.c.published).values(due_at=1)

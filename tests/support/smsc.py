"""The SMSC simulator, and finished SMS to send to it."""

import json
import subprocess
import sys
import time

import pytest

from agents.sms.pdu import encode_sms
from devtools import services
from gistline.simulator.server import Simulator
from schemas.notification import Labels
from schemas.sms import Pdus
from schemas.speech import Speech
from schemas.summary import Gist
from tests.support.samples import voicemail


@pytest.fixture
async def smsc():
    """A simulator on the test's own event loop: see `.url`, `.received`, `.faults`, `.go_down()` and `.listen()`."""
    async with Simulator() as simulator:
        yield simulator


@pytest.fixture
def smsc_process(tmp_path):
    """`gistline smsc`, for tests that block or run other processes: see `.url`, `.received()` and `.wait_for(n)`."""
    with SmscProcess(tmp_path / "handsets.jsonl") as process:
        yield process


class SmscProcess:
    """Options are those of `gistline smsc`. After `stop`, `start` brings it back on the same port."""

    def __init__(self, record, *options):
        self.record, self.port, self._options = record, 0, options

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"smpp://127.0.0.1:{self.port}"

    def start(self):
        command = [sys.executable, "-m", "gistline", "smsc", "--port", str(self.port), "--record", str(self.record)]
        self.process = subprocess.Popen([*command, *self._options], stderr=subprocess.PIPE, text=True)
        greeting = self.process.stderr.readline()
        assert greeting.startswith("SMSC simulator at "), greeting + self.process.stderr.read()
        self.port = int(greeting.split()[3].rpartition(":")[2])
        services.started(self.process, "gistline smsc", self.process.stderr.read)

    def stop(self):
        services.stopping(self.process)
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate()

    def received(self):
        """What the handsets have shown, as dicts with `to`, `text`, `accepted_at` and more."""
        return [json.loads(line) for line in self.record.read_bytes().split(b"\n")[:-1]]

    def wait_for(self, total, seconds=120):
        deadline = time.monotonic() + seconds
        while len(received := self.received()) < total:
            assert time.monotonic() < deadline, f"the handsets got {len(received)} of {total} messages"
            time.sleep(0.05)
        return received


def pdus(text="Ana: call me back.", *, late=None, priority="medium", notice=False, of=None, **envelope):
    """A finished SMS for the voicemail `of`, or for a new one with these fields."""
    of = of or voicemail(**envelope)
    return Pdus(
        voicemail=of,
        speech=Speech(status="failed" if notice else "ok", duration=3),
        gist=Gist(),
        labels=Labels(priority=priority),
        summary=text,
        sms=encode_sms(text, of.recipient, 0),
        late_sms=encode_sms(late or text, of.recipient, 0),
    )

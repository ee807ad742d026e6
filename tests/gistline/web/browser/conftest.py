"""One `gistline serve` with no broker, and one on Kafka and PostgreSQL with a worker. Every test runs on each."""

import json
import sys
import uuid
from datetime import datetime, timedelta
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest

from devtools.deployment import Deployment, wait_until
from devtools.ports import free_port
from streams.runtime.topics import STAGES
from tests.support.sounds import pcm, wav
from tests.support.web import chromium, console_page, fetch

STAND_INS = (sys.executable, "-m", "tests.gistline.web.browser.stand_ins")
RECORDING = wav(pcm()[:16_000])
ZONE = ZoneInfo("Asia/Tokyo")
DIRECTORY = """mailbox,mobile,opt_out,time_zone,quiet_hours,priorities,others_at
1001,+12025550101,,,,,
202,+13125550102,,,,,
uk,+447700900103,,,,,
gone,+12025550105,yes,,,,
asleep,+12025550106,,{zone},{earlier:%H:%M}-{later:%H:%M},,
busy,+12025550107,,{zone},,high,{later:%H:%M}
off,+12025550108,,,,,
erased,+12025550109,,,,,
refused,+12025550110,,,,,
stop,+12025550111,,,,,
"""


class Site:
    def __init__(self, deployment):
        self.deployment, self.url = deployment, f"http://{deployment.values['intake.http']}"
        self.on_kafka = bool(deployment.values["kafka.brokers"])
        now = datetime.now(ZONE)
        self.later = (now + timedelta(hours=3)).replace(second=0, microsecond=0)
        self.directory = deployment.folder / "subscribers.csv"
        self.directory.write_text(DIRECTORY.format(zone=ZONE, earlier=now - timedelta(hours=3), later=self.later))
        deployment.values["intake.directory"] = self.directory

    def start(self):
        self.start_smsc()
        serve = self.deployment.start("serve", program=STAND_INS).wait_for("Serving")
        if self.on_kafka:
            worker = self.deployment.start("worker", "--stages", ",".join(STAGES), program=STAND_INS)
            for stage in STAGES:
                worker.wait_for(f".{stage} has ")
        assert self.deployment.console_token not in serve.log

    def start_smsc(self):
        self.smsc = self.deployment.smsc("--off", "+12025550108", "--refuse", "+12025550110=0x0B")

    def leave(self, said, mailbox="1001", until=None, **fields):
        """Hand over a voicemail, wait until its delivery is in the state `until`, and return its id."""
        query = urlencode({"mailbox": mailbox, "filename": f"{said}.wav", **fields})
        answer = fetch(
            f"{self.url}/v1/voicemails?{query}", data=RECORDING, headers={"Idempotency-Key": uuid.uuid4().hex}
        )
        id_ = json.loads(answer)["voicemail_id"]
        wait_until(lambda: not until or self.result(id_)["delivery"] == until)
        return id_

    def result(self, id_):
        return json.loads(fetch(f"{self.url}/v1/voicemails/{id_}"))

    def warnings(self):
        return json.loads(fetch(f"{self.url}/readyz"))["warnings"]


@pytest.fixture(scope="package", params=["embedded", "kafka"])
def site(request, tmp_path_factory):
    changes = {
        "intake.http": f"127.0.0.1:{free_port()}",
        "delivery.receipt_wait_seconds": 2,
        "delivery.hourly_cap": 10_000,
        "threads": 1,
    }
    brokers = ""
    if request.param == "kafka":
        brokers = request.getfixturevalue("brokers")
        changes["ledger.url"] = request.getfixturevalue("postgres").new_database()
    with Deployment(tmp_path_factory.mktemp(request.param), brokers, changes) as deployment:
        (made := Site(deployment)).start()
        yield made


@pytest.fixture(scope="module")
def browser(site):
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(site, browser):
    with console_page(browser, site.url, link=f"{site.url}/#token={site.deployment.console_token}") as page:
        yield page

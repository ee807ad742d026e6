"""A real `gistline serve` with every way in, and a simulated SMSC. A mailbox's number ends in its last two digits."""

import subprocess
import time
from datetime import UTC, datetime

import aiohttp

from devtools.deployment import GISTLINE, wait_until
from devtools.pbx import dial, speak
from devtools.ports import free_port
from tests.support.sounds import LUNCH
from tests.support.waiting import until


class Pbx:
    def __init__(self, deployment, spool=None):
        self.deployment, self.spool = deployment, spool or deployment.folder / "voicemail"
        self.spool.mkdir(parents=True, exist_ok=True)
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
            "delivery.source": "+12025550199",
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

    async def call(self, mailbox, samples, **fields):
        _, writer = await dial(self.call_port, await self.ask("POST", "/v1/calls", data={"mailbox": mailbox, **fields}))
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

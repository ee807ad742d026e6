"""Faults of other products that take whole processes to show. `docs/contributing.md` lists the tests of the rest."""

import asyncio
import signal
import sys

from devtools.deployment import wait_until
from streams.runtime.kafka.admin import create_topics
from streams.runtime.topics import PDUS, STAGES
from tests.support.kafka import committed, produce
from tests.support.needs import ROOT
from tests.support.smsc import pdus

SLOW_TO_COMMIT = """
from gistline.cli import main
from streams.runtime.kafka import runner
runner.COMMIT_SECONDS = 3600
main()
"""


def test_stopped_recogniser_gives_a_notice_and_then_the_text(deployment):
    deployment.values["ledger.deadline_seconds"] = 0.5
    deployment.smsc()
    deployment.worker(*(STAGES.keys() - {"decoding"}))
    submitted = deployment.run("submit", ROOT / "examples/boiler.wav", "--to", "+12025550100", "--from", "+13125550147")
    assert submitted.returncode == 0
    (notice,) = wait_until(deployment.handsets)
    assert notice["text"] == "Voicemail from 312-555-0147, 0:32"

    deployment.worker("decoding")
    (text,) = wait_until(lambda: deployment.handsets()[1:])
    assert "Call 312-555-0186" in text["text"]


def test_kill_between_the_smscs_acceptance_and_the_commit_texts_nobody_twice(deployment):
    def commits():
        return asyncio.run(committed(settings, STAGES["delivery"].group(settings.kafka.prefix)))

    settings, texts = deployment.settings, [str(number) for number in range(10)]
    asyncio.run(create_topics(settings))
    asyncio.run(produce(settings, PDUS, *map(pdus, texts)))
    deployment.smsc()
    doomed = deployment.start("worker", "--stages", "delivery", program=(sys.executable, "-c", SLOW_TO_COMMIT))
    wait_until(lambda: deployment.states() == {"delivered": 10})
    doomed.stop(signal.SIGKILL)
    assert commits() == 0

    heir = deployment.worker("delivery")
    wait_until(lambda: deployment.counters()["repeat_ignored"] == 10)
    assert (heir.stop(), commits(), deployment.counters()["submitted"]) == (0, 10, 10)
    assert sorted(sms["text"] for sms in deployment.handsets()) == texts

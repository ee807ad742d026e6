"""The whole flow on real Kafka."""

import json
import re

from benchmarks.faults import losing_one_broker_of_three, with_one_broker
from devtools.deployment import Deployment, wait_until
from tests.support.needs import ROOT, need

MANIFEST = ROOT / "examples/manifest.jsonl"


def test_kafka_gives_the_same_texts_once_and_the_logs_hold_nothing_private(deployment, tmp_path):
    with Deployment(tmp_path / "embedded") as embedded:
        expected = [json.loads(line) for line in embedded.run("run", MANIFEST, "--json").stdout.splitlines()]
    deployment.smsc()
    call = "submit", MANIFEST, "--to", "+12025550143", "--json"
    accepted = [json.loads(line) for line in deployment.run(*call).stdout.splitlines()]
    workers = [
        deployment.worker("chunking", "features", "decoding"),
        deployment.worker("confidence", "summary", "category", "sms", "delivery"),
    ]
    wait_until(lambda: deployment.states()["delivered"] == 3)
    assert [json.loads(line)["status"] for line in deployment.run(*call).stdout.splitlines()] == ["duplicate"] * 3
    assert [worker.stop() for worker in workers] == [0, 0]

    assert sorted(sms["text"] for sms in deployment.handsets()) == sorted(each["sms"]["text"] for each in expected)
    history = json.loads(deployment.run("status", accepted[0]["voicemail_id"], "--json").stdout)
    assert history["words"] == expected[0]["words"]
    for line in "".join(worker.log for worker in workers).splitlines():
        assert {"time", "level", "message"} <= json.loads(line).keys()
        assert not re.search(r"Martin|boiler|wrist|Friday|555.?01\d\d", line)


def test_storm_of_faults_loses_nothing_and_repeats_only_what_it_counts(tmp_path):
    need("java")
    groups = [("chunking", "features", "decoding"), ("confidence", "summary", "category", "sms", "delivery")]
    figures = with_one_broker(tmp_path, groups, total=70, rounds=1, seed=3)
    assert [figures[name] for name in ("faults", "lost", "held_up", "unexplained_repeats")] == [9, 0, 0, 0]
    assert figures["refusals"] > 0


def test_losing_one_broker_of_three_loses_nothing(tmp_path):
    need("java")
    figures = losing_one_broker_of_three(tmp_path, total=18)
    assert (figures["lost"], figures["unexplained_repeats"]) == (0, 0)

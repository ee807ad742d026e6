"""Worker processes on real Kafka, and what goes wrong with them."""

import asyncio
import sys

import pytest
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from devtools.deployment import wait_until
from devtools.ports import free_port
from streams.runtime.crash_guard import MOST_STRIKES
from streams.runtime.kafka.admin import apply_retention, create_topics
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import SUMMARIES, TRANSCRIPTS
from tests.streams.runtime.harness import transcript
from tests.support.kafka import produce, read_topic
from tests.support.needs import ROOT
from tests.support.waiting import until

FAULTY = (sys.executable, "-m", "tests.streams.runtime.faulty_worker")


def write(deployment, *records):
    asyncio.run(create_topics(deployment.settings))
    asyncio.run(produce(deployment.settings, TRANSCRIPTS, *records, partition=0))


def test_record_that_kills_its_worker_ends_as_a_notice_and_harms_no_other(deployment):
    deployment.values["kafka.session_timeout_seconds"] = 2
    poison = transcript("poison", caller_number="+13125550147")
    write(deployment, transcript("before"), poison, transcript("after"))
    deployment.smsc()
    deployment.worker("delivery")
    deaths = 0
    while deaths <= MOST_STRIKES + 1:
        worker = deployment.start("worker", "--stages", "summary", program=FAULTY)
        wait_until(lambda worker=worker: worker.popen.poll() is not None or deployment.handsets())
        if worker.popen.poll() is None:
            break
        deaths += 1

    assert deaths == MOST_STRIKES
    assert [sms["text"] for sms in deployment.handsets()] == ["Voicemail from 312-555-0147"]
    assert worker.stop() == 0
    assert {each.speech.text for each in asyncio.run(read_topic(deployment.settings, SUMMARIES))} == {"before", "after"}
    history = deployment.run("status", poison.voicemail.id[:8]).stdout
    assert "dead letter  summary: the record killed or hung its worker 3 times" in history


@pytest.mark.parametrize("told_to_stop", [False, True])
def test_stuck_worker_exits(deployment, told_to_stop):
    write(deployment, transcript("hang"))
    worker = deployment.start("worker", "--stages", "summary", program=FAULTY, changes={"stuck_seconds": 4})
    if told_to_stop:
        worker.wait_for("hanging").popen.terminate()
    assert worker.popen.wait(120) == 1
    assert "in react" in worker.log


def test_worker_with_another_ledger_is_refused(deployment):
    assert deployment.run("submit", ROOT / "examples/lunch.wav", "--to", "+12025550100").returncode == 0
    refused = deployment.run("worker", "--stages", "sms", "--set", f"state_dir={deployment.folder}/elsewhere")
    assert refused.returncode == 2
    assert "belong to ledger" in refused.stderr


def test_worker_refuses_to_deliver_until_a_destination_is_named(deployment):
    refused = deployment.run("worker")
    assert refused.returncode == 2
    assert "--smsc" in refused.stderr


@pytest.mark.parametrize("command", [("worker", "--stages", "sms"), ("submit", ROOT / "examples", "--to", "555")])
def test_broker_that_is_down_is_one_sentence(embedded_deployment, command):
    result = embedded_deployment.run(*command, "--brokers", f"127.0.0.1:{free_port()}")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Cannot connect to Kafka")
    assert result.stderr.count("\n") == 1


async def test_topics_have_their_partitions_and_follow_the_retention_setting(deployment):
    async def configs(name):
        async with connected(AIOKafkaAdminClient, deployment.settings.kafka) as admin:
            topic = f"{deployment.settings.kafka.prefix}.{name}"
            (response,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
            (described,) = await admin.describe_topics([topic])
        values = {key: value for key, value, *_ in response.resources[0][-1]}
        return len(described["partitions"]), *(
            values[key] for key in ("retention.ms", "segment.ms", "message.timestamp.type")
        )

    async def shortened():
        return await configs("audio.short") == (2, "8640000", "2160000", "LogAppendTime")

    await create_topics(deployment.settings)
    assert await configs("audio.short") == (2, "604800000", "3600000", "LogAppendTime")
    assert await configs("features.bulk") == (2, "86400000", "3600000", "LogAppendTime")
    deployment.values["retention_days"] = 0.1
    await apply_retention(deployment.settings)
    await until(shortened)

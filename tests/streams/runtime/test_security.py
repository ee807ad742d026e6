"""TLS and SASL, against a broker that demands them."""

import subprocess

import pytest

from devtools.deployment import Deployment
from devtools.kafka import Broker
from devtools.ports import free_port
from schemas.errors import GistlineError
from streams.runtime.kafka.admin import create_topics
from streams.runtime.topics import SUMMARIES, TRANSCRIPTS
from tests.streams.runtime.harness import Passing, running, transcript
from tests.support.kafka import produce, read_topic
from tests.support.needs import need
from tests.support.waiting import until

MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """Settings for each of the broker's two secure listeners. One certificate serves as CA, server and client."""
    need("java")
    folder = tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=test -days 2"
    command = [need("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "ca.pem").read_text())
    ports = {"SASL_SSL": free_port(), "SSL": free_port()}
    login = "listener.name.sasl_ssl.{}.sasl.jaas.config".format
    scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "both.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(MECHANISMS),
        login("plain"): 'org.apache.kafka.common.security.plain.PlainLoginModule required user_ana="right";',
        login("scram-sha-256"): scram,
        login("scram-sha-512"): scram,
    }
    users = tuple(f"--add-scram={mechanism}=[name=ana,password=right]" for mechanism in MECHANISMS[1:])
    tls = {"kafka.tls": True, "kafka.ca_file": folder / "ca.pem", "kafka.partitions": 2}
    with Broker(listeners=ports, properties=properties, format_arguments=users) as broker:
        broker.ready()
        sasl = {"kafka.brokers": f"127.0.0.1:{ports['SASL_SSL']}", "kafka.username": "ana", "kafka.password": "right"}
        yield {
            **{mechanism: tls | sasl | {"kafka.sasl_mechanism": mechanism} for mechanism in MECHANISMS},
            "certificate": tls | {"kafka.brokers": f"127.0.0.1:{ports['SSL']}", "kafka.cert_file": folder / "both.pem"},
        }


@pytest.mark.parametrize("way", [*MECHANISMS, "certificate"])
async def test_stage_runs(secure, way, tmp_path):
    settings = Deployment(tmp_path, changes=secure[way]).settings
    async with running(settings, "summary", Passing()):
        await produce(settings, TRANSCRIPTS, transcript("hello"))
        (summary,) = await until(lambda: read_topic(settings, SUMMARIES))
    assert summary.speech.text == "hello"


@pytest.mark.parametrize(
    ("way", "change"),
    [
        ("SCRAM-SHA-512", {"kafka.password": "wrong"}),
        ("PLAIN", {"kafka.ca_file": ""}),
        ("certificate", {"kafka.cert_file": ""}),
    ],
)
async def test_wrong_password_unknown_server_and_missing_certificate_are_refused(secure, way, change, tmp_path):
    with pytest.raises(GistlineError, match="Cannot connect to Kafka"):
        await create_topics(Deployment(tmp_path, changes=secure[way] | change).settings)

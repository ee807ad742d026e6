"""A real Apache Kafka broker on loopback, in KRaft mode, from Apache's Maven artifact. Needs Java 17 and Maven.

python -m devtools.kafka [PORT]
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock

from devtools import services
from devtools.ports import free_port, wait_for_port

POM = Path(__file__).with_name("kafka-pom.xml")
JARS = Path(__file__).parents[1] / ".cache" / "kafka-4.3.2"
BROKERS_VARIABLE = "TEST_KAFKA_BROKERS"


def jars() -> Path:
    JARS.parent.mkdir(exist_ok=True)
    with FileLock(JARS.with_suffix(".lock")):
        if not JARS.exists():
            partial = JARS.with_suffix(".partial")
            fetch = ["mvn", "-q", "-B", "-f", str(POM), "dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            subprocess.run(fetch, check=True, stdout=sys.stderr)
            partial.rename(JARS)
    return JARS


class Broker:
    """One node. `listeners` are further ports by security protocol; `properties` add to or replace the defaults."""

    def __init__(
        self,
        port: int = 0,
        node: int = 1,
        controller_port: int = 0,
        listeners: Mapping[str, int] | None = None,
        properties: Mapping[str, object] | None = None,
        format_arguments: tuple[str, ...] = (),
    ) -> None:
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.folder = Path(tempfile.mkdtemp(prefix="gistline-kafka-"))
        self._format_arguments = format_arguments
        controller = f"127.0.0.1:{controller_port or free_port()}"
        ports = {"PLAINTEXT": self.port, **(listeners or {})}
        advertised = ",".join(f"{protocol}://127.0.0.1:{number}" for protocol, number in ports.items())
        self._properties = {
            "process.roles": "broker,controller",
            "node.id": node,
            "controller.quorum.voters": f"{node}@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{advertised},CONTROLLER://{controller}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": ",".join(["CONTROLLER:PLAINTEXT", *(f"{p}:{p}" for p in ports)]),
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 2,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.index.size.max.bytes": 100_000,
            "log.cleaner.enable": "false",
            **(properties or {}),
        }

    def __enter__(self) -> Self:
        (self.folder / "server.properties").write_text("".join(f"{k}={v}\n" for k, v in self._properties.items()))
        arguments = ("format", "-t", "Z2lzdGxpbmUtY2x1c3Rlcg", "-c", "server.properties", *self._format_arguments)
        if self._java("kafka.tools.StorageTool", *arguments).wait():
            raise RuntimeError((self.folder / "log").read_text())
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self.process = self._java("kafka.Kafka", "server.properties")
        services.started(self.process, "Kafka", (self.folder / "log").read_text)

    def ready(self) -> Self:
        wait_for_port(self.port)
        return self

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        services.stopping(self.process)
        self.process.send_signal(how)
        self.process.wait()

    def _java(self, *arguments: str) -> subprocess.Popen[bytes]:
        # The quick compiler alone and a simple collector leave a small machine's cores to Gistline.
        options = ["-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars()}/*"]
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(["java", *options, *arguments], cwd=self.folder, stdout=log, stderr=log)


@contextmanager
def cluster(size: int) -> Iterator[list[Broker]]:
    """Several brokers that are also the controllers."""
    ports = {node: free_port() for node in range(1, size + 1)}
    shared = {
        "controller.quorum.voters": ",".join(f"{node}@127.0.0.1:{port}" for node, port in ports.items()),
        "offsets.topic.replication.factor": size,
    }
    with ExitStack() as stack:
        brokers = [stack.enter_context(Broker(0, node, port, properties=shared)) for node, port in ports.items()]
        yield [broker.ready() for broker in brokers]


@contextmanager
def any_broker() -> Iterator[str]:
    """The address in TEST_KAFKA_BROKERS, or that of a new broker."""
    if BROKERS_VARIABLE in os.environ:
        yield os.environ[BROKERS_VARIABLE]
    else:
        with Broker() as broker:
            yield broker.ready().address


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Broker(int(sys.argv[1]) if sys.argv[1:] else 9092) as started, suppress(KeyboardInterrupt):
        print(f"Kafka is at {started.ready().address}. Ctrl-C stops it and deletes its data.", flush=True)
        started.process.wait()

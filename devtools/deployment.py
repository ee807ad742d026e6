"""Real `gistline` processes that share one set of settings, for tests and benchmarks."""

import asyncio
import itertools
import os
import signal
import subprocess
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import orjson
import sqlalchemy as sa
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from devtools import services
from devtools.ports import free_port, wait_for_port
from gistline.console_token import read_or_make_token
from gistline.settings import ledger_url, load_settings, variable_name
from schemas.errors import GistlineError
from schemas.settings import Settings
from streams.ledger import tables
from streams.ledger.database import Database
from streams.ledger.migrations import open_ledger
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import STAGES

T = TypeVar("T")
GISTLINE = (sys.executable, "-m", "gistline")
_SERVICES = ("serve", "worker", "smsc")


def wait_until(check: Callable[[], T], seconds: float = 120, what: str = "") -> T:
    """Poll until `check` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what or check}")
        time.sleep(0.05)
    return value


class Process:
    """Its standard output and error go to one log file."""

    def __init__(self, command: list[str], environ: Mapping[str, str], log: Path) -> None:
        self._log = log
        with log.open("wb") as file:
            self.popen = subprocess.Popen(command, env=environ, stdout=file, stderr=file, stdin=subprocess.DEVNULL)

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait_for(self, text: str, seconds: float = 120) -> Self:
        """Wait for a text in the log. Fails at once if the process ends without it."""

        def found() -> bool:
            ended = self.popen.poll() is not None
            if text not in self.log and ended:
                raise RuntimeError(f"ended with {self.popen.returncode} before it said {text!r}:\n{self.log}")
            return text in self.log

        wait_until(found, seconds, f"{text!r} in {self._log}")
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        services.stopping(self.popen)
        self.popen.send_signal(how)
        return self.popen.wait(90)


class Deployment:
    """Settings are given by dotted name. With brokers, it has topics of its own, which it deletes at the end."""

    def __init__(self, folder: Path, brokers: str = "", changes: Mapping[str, object] | None = None) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.values: dict[str, object] = {
            "state_dir": str(folder / "state"),
            "kafka.brokers": brokers,
            "kafka.prefix": f"t{uuid.uuid4().hex[:8]}",
            "kafka.partitions": 2,
            "monitoring.port": 0,
            **(changes or {}),
        }
        self.processes: list[Process] = []
        self._numbers = itertools.count()
        self._smsc_port = free_port()
        self._handsets = folder / "handsets.jsonl"
        self._ledger: Database | None = None

    def __enter__(self) -> Self:
        return self

    def kill_all(self) -> None:
        for process in self.processes:  # One may end by itself when another has gone.
            services.stopping(process.popen)
        for process in self.processes:
            process.stop(signal.SIGKILL)
        if self._ledger:
            self._ledger.close()

    def __exit__(self, *_: object) -> None:
        self.kill_all()
        if self.values["kafka.brokers"]:
            with suppress(GistlineError, KafkaError):
                asyncio.run(self._delete_topics())

    @property
    def settings(self) -> Settings:
        return load_settings(environ=self.environ())

    @property
    def ledger(self) -> Database:
        self._ledger = self._ledger or open_ledger(ledger_url(self.settings))
        return self._ledger

    @property
    def console_token(self) -> str:
        return read_or_make_token(self.settings)

    def environ(self, changes: Mapping[str, object] | None = None) -> dict[str, str]:
        values = {**self.values, **(changes or {})}
        return {**os.environ, **{variable_name(name): str(value) for name, value in values.items()}}

    def run(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Run a command to its end."""
        command = [*GISTLINE, *map(str, arguments)]
        return subprocess.run(command, env=self.environ(), input=stdin, capture_output=True, text=True, timeout=3000)

    def start(
        self, *arguments: object, changes: Mapping[str, object] | None = None, program: tuple[str, ...] = GISTLINE
    ) -> Process:
        log = self.folder / f"{next(self._numbers)}-{arguments[0]}.log"
        self.processes.append(process := Process([*program, *map(str, arguments)], self.environ(changes), log))
        if arguments[0] in _SERVICES:
            services.started(process.popen, f"gistline {arguments[0]}", partial(log.read_text, errors="replace"))
        return process

    def worker(self, *stages: str, changes: Mapping[str, object] | None = None) -> Process:
        """Start a worker, by default of all stages, and wait until each has joined its group."""
        process = self.start("worker", "--stages", ",".join(stages or STAGES), changes=changes)
        for stage in stages or STAGES:
            process.wait_for(f".{stage} has ")
        return process

    def smsc(self, *arguments: object) -> Process:
        """Start the simulator, always on the same port, and name it as the destination of later processes."""
        self.values["delivery.smsc"] = f"smpp://gistline:secret@127.0.0.1:{self._smsc_port}"
        process = self.start("smsc", "--port", self._smsc_port, "--record", self._handsets, *arguments)
        wait_for_port(self._smsc_port)
        return process

    def handsets(self) -> list[dict[str, Any]]:
        """What the simulated handsets have got so far."""
        written = self._handsets.read_bytes() if self._handsets.exists() else b""
        return [orjson.loads(line) for line in written.split(b"\n")[:-1]]

    def states(self) -> Counter[str]:
        """How many voicemails the ledger has in each state."""
        return Counter(self._pairs(sa.select(tables.voicemails.c.state, sa.func.count()).group_by("state")))

    def counters(self) -> Counter[str]:
        return Counter(self._pairs(sa.select(tables.counters)))

    def _pairs(self, query: sa.Select[Any]) -> dict[str, int]:
        return self.ledger.call(lambda connection: dict(connection.execute(query).all()))

    async def _delete_topics(self) -> None:
        kafka = self.settings.kafka
        async with connected(AIOKafkaAdminClient, kafka) as admin:
            await admin.delete_topics(
                [name for name in await admin.list_topics() if name.startswith(f"{kafka.prefix}.")]
            )

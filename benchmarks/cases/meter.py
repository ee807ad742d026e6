"""What running processes cost, and the caps that they are held to. It reads /proc, so it needs Linux."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import psutil

from benchmarks.progress import reached
from devtools.deployment import Deployment, Process

MOST_MB = 2500
PATIENCE_SECONDS = 3600


class CaseError(Exception):
    """A process went over a cap, or did not do the job."""


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_mb: int
    """The highest resident size of any one process since it started."""


Costs = dict[str, Cost]


@dataclass(frozen=True)
class Case:
    measure: Callable[[Deployment, int], Costs]
    """Is given a new deployment and one of the sizes. It may time several things, each under a name."""
    unit: str = ""
    sizes: tuple[int, ...] = (1,)
    """The least, which shows the cost of starting; the small; and the large."""
    kafka: bool = False


def require(condition: object, problem: str) -> None:
    if not condition:
        raise CaseError(problem)


class Meter:
    """Counts from the moment that it is made."""

    def __init__(self, *processes: Process, most_cpu_seconds: float = PATIENCE_SECONDS, most_mb: int = MOST_MB) -> None:
        self._processes = [psutil.Process(process.popen.pid) for process in processes]
        self._most_cpu_seconds, self._most_mb = most_cpu_seconds, most_mb
        self._started, self._cpu_before, self._peak_mb = time.monotonic(), self._cpu_seconds(), 0

    def until(self, done: Callable[[], object]) -> Cost:
        """Polls at a fiftieth of the time so far, which bounds both the error and the cost of looking."""
        while True:
            finished, cost = done(), self.cost()
            require(cost.peak_mb <= self._most_mb, f"it took over {self._most_mb} MB")
            require(cost.cpu_seconds <= self._most_cpu_seconds, f"it took over {self._most_cpu_seconds} s of CPU")
            if finished:
                return cost
            require(cost.wall_seconds < PATIENCE_SECONDS, "it did not finish")
            time.sleep(min(max(cost.wall_seconds / 50, 0.002), 0.5))

    def ended(self) -> bool:
        """Leaves the processes unreaped, so that their times can still be read."""
        return any(process.status() == psutil.STATUS_ZOMBIE for process in self._processes)

    def cost(self) -> Cost:
        for process in self._processes:
            if peak := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()):
                self._peak_mb = max(self._peak_mb, round(int(peak[1]) * 1024 / 1e6))
        wall, cpu = time.monotonic() - self._started, self._cpu_seconds() - self._cpu_before
        return Cost(round(wall, 3), round(cpu, 2), self._peak_mb)

    def _cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self._processes)


def run(deployment: Deployment, *arguments: object, status: int = 0, **caps: Any) -> tuple[Cost, str]:
    """Run a command to its end. Return its cost and all that it wrote."""
    meter = Meter(process := deployment.start(*arguments), **caps)
    cost = meter.until(meter.ended)
    ended_with = process.popen.wait()
    require(ended_with == status, f"`{arguments[0]}` ended with {ended_with}: {process.log[-500:]}")
    return cost, process.log


def all_ended_well(deployment: Deployment, counter: str, total: int) -> bool:
    """Whether the ledger has counted so many. The first message that fails ends the case, as they never will be."""
    counters = deployment.counters()
    failures = [name for name in +counters if name.endswith(("failed", "expired")) or name.startswith("withheld")]
    require(not failures, f"the ledger counted {', '.join(failures)}")
    return reached(counters[counter], total)


def objects_in(output: str) -> list[dict[str, Any]]:
    """What `--json` wrote, without the lines of progress."""
    return [orjson.loads(line) for line in output.split("\n") if line.startswith("{")]

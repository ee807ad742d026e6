"""The faults of a running service's ways in, which `/readyz` and a metric show."""

import logging

from prometheus_client import Gauge

log = logging.getLogger(__name__)

_PROBLEM = Gauge(
    "gistline_intake_problem", "1 while a way in, the directory or the contacts cannot be read.", ["source"]
)


class Problems:
    """What an administrator has to mend. Each is logged when it begins and when it ends."""

    def __init__(self) -> None:
        self.by_source: dict[str, str] = {}

    def report(self, source: str, problem: str | None) -> None:
        _PROBLEM.labels(source).set(bool(problem))
        if problem and problem != self.by_source.get(source):
            log.error("%s", problem)
            self.by_source[source] = problem
        elif not problem and source in self.by_source:
            del self.by_source[source]
            log.info("In order again: the %s", source)

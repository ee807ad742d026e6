"""Logs, on standard error. They name a voicemail by its id, and hold no speech, text or full number."""

import logging
from datetime import UTC, datetime

import orjson

from streams.runtime.transport import cause_of

_OURS = ("agents", "gistline", "streams")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().partition("\n")[0],
            "voicemail": getattr(record, "voicemail", None),
            "error": cause_of(record.exc_info[1]) if record.exc_info and record.exc_info[1] else None,
        }
        return orjson.dumps({key: value for key, value in line.items() if value is not None}).decode()


def log_for_operators() -> None:
    """One JSON object a line, for a service."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.INFO)
    # These repeat, many times a second, what our own warnings say once about a rebalance or an outage.
    for name in ("aiokafka", "faust", "mode"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def log_nothing() -> None:
    """For a command that tells a person each outcome itself."""
    logging.basicConfig(handlers=[logging.NullHandler()], force=True)

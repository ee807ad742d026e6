"""The processes that are meant to keep running until they are stopped, so that a benchmark can tell when one dies."""

import os
import subprocess
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

_LOG_CHARACTERS = 2000
_running: WeakKeyDictionary[subprocess.Popen[Any], tuple[str, Callable[[], str]]] = WeakKeyDictionary()


def started(process: subprocess.Popen[Any], name: str, read_log: Callable[[], str]) -> None:
    _running[process] = name, read_log


def stopping(process: subprocess.Popen[Any]) -> None:
    _running.pop(process, None)


def first_death() -> str | None:
    """The name and last words of one that has ended unasked. Each is told once."""
    for reference in _running.keyrefs():
        if (process := reference()) and _has_ended(process) and (service := _running.pop(process, None)):
            name, read_log = service
            return f"{name} died. Its log ends:\n{read_log()[-_LOG_CHARACTERS:]}"
    return None


def _has_ended(process: subprocess.Popen[Any]) -> bool:
    """It is left unreaped, so that its CPU time can still be read."""
    try:
        return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
    except ChildProcessError:
        return True

"""Keeps up with a file that people edit while a service runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


class WatchedFile(Generic[T]):
    """`value` is what `load` made of the last good version of a file. A fault in the first version is raised."""

    def __init__(self, path: Path, load: Callable[[], T]) -> None:
        self._path, self._load = path, load
        self._read = self._seen = self._stamp()
        self.value = load()

    def refresh(self) -> bool:
        """Load the file if it has changed and then lain still since the last call, and say whether `value` is new.

        Half of a file would lose the other half. What `load` raises is passed on, once for each version of the file.
        """
        before, self._seen = self._seen, self._stamp()
        if self._seen != before or self._seen == self._read:
            return False
        self._read = self._seen
        value = self._load()
        if self._stamp() != self._read:
            return False
        self.value = value
        return True

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

"""What a replay must remember about each voicemail, kept on disk so that memory stays flat."""

import sqlite3
from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")


class Scratch(Generic[T]):
    """A map by voicemail id. It spills to a file that has no name, so even a killed process leaves nothing behind."""

    def __init__(self, kind: type[T]) -> None:
        self._decoder = msgspec.msgpack.Decoder(kind)
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.execute("PRAGMA journal_mode=OFF")
        self._database.execute("CREATE TABLE items (key TEXT PRIMARY KEY, rank REAL, value BLOB)")

    def put(self, key: str, value: T, rank: float = 0) -> None:
        self._database.execute("REPLACE INTO items VALUES (?, ?, ?)", (key, rank, msgspec.msgpack.encode(value)))

    def get(self, key: str) -> T | None:
        row = self._database.execute("SELECT value FROM items WHERE key = ?", (key,)).fetchone()
        return self._decoder.decode(row[0]) if row else None

    def pop(self, key: str) -> T | None:
        value = self.get(key)
        self._database.execute("DELETE FROM items WHERE key = ?", (key,))
        return value

    def batches(self, size: int = 200) -> Iterator[list[T]]:
        """All values, lowest rank first."""
        cursor = self._database.execute("SELECT value FROM items ORDER BY rank, rowid")
        while rows := cursor.fetchmany(size):
            yield [self._decoder.decode(value) for (value,) in rows]

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM items").fetchone()[0])

    def __del__(self) -> None:
        self._database.close()

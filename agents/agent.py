"""The two shapes of an agent. The runner calls them on worker threads and does all I/O for them.

Raise `BadInputError` for a record that can never work: it goes to the dead-letter topic at once, with the message
as its cause. After any other exception, a stateless agent is tried again first.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from schemas.record import Piece, Record
from schemas.voicemail import Voicemail

RecordT = TypeVar("RecordT", bound=Record)
PieceT = TypeVar("PieceT", bound=Piece)


class Stateless(ABC, Generic[RecordT]):
    """Handles each record by itself, perhaps on several threads at once. Outputs leave in the order of inputs."""

    @abstractmethod
    def process(self, record: RecordT) -> Iterable[Record]: ...


class OutputFilter(ABC):
    """Sees one voicemail's outputs in order before they are published, and may change them or hold them back.

    After a crash, a new filter starts at or before the first output that was held back, not at the voicemail's start.
    """

    @property
    @abstractmethod
    def holding(self) -> bool: ...

    @abstractmethod
    def push(self, record: Record) -> list[Record]:
        """Take the next output, which may be a repeat, and give those that may leave now."""

    @abstractmethod
    def flush(self) -> list[Record]:
        """Give all that is held back, as nothing more will come."""


class Filtered(Stateless[PieceT]):
    """A stateless agent whose outputs leave through a filter for each voicemail."""

    @abstractmethod
    def new_filter(self) -> OutputFilter: ...


class Session(ABC, Generic[PieceT]):
    """One voicemail's state in one stage. It lives in memory, and redelivery rebuilds it after a crash."""

    @abstractmethod
    def feed(self, piece: PieceT) -> Iterable[Record]:
        """Take the next piece. Pieces come once each, in order, from index 0 to the final one."""

    def expire(self) -> Iterable[Record]:
        """Say what to send when the rest of the voicemail never comes. By default the sweeper deals with it."""
        return ()


class Stateful(ABC, Generic[PieceT]):
    """Keeps a session per voicemail. Different voicemails' sessions may run on different threads at once."""

    @abstractmethod
    def open(self, voicemail: Voicemail) -> Session[PieceT]: ...


Agent = Stateless[Any] | Stateful[Any]

"""Feeds a stateful agent each voicemail's pieces once and in order, although topics deliver at least once. No I/O.

    state   piece                    next state   the agent gets   acked
    none    0                        open         the piece        -
    none    any other                none         -                that piece
    open    0                        open, anew   the piece        -
    open    the next                 open         the piece        -
    open    the next, and final      none         the piece        all that were held
    open    any other                open         -                -
    open    none for too long        none         `expire`         all that were held

A final piece 0 opens and closes at once. Piece 0 starts afresh because the stage before may be cutting the voicemail
anew. Any piece but the next is a repeat, or follows a loss. A piece with no session is the tail of a voicemail that was
finished before a restart, as the commit point can lie inside one: it must not be taken for a short voicemail. A
producer that leaves out piece 0 looks the same, so each such tail is counted and logged.

A session's messages are acked only when it closes, so after a crash redelivery rebuilds it.
"""

import asyncio
import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from agents.agent import Session, Stateful
from schemas.audio import Audio
from schemas.record import Piece, Record
from schemas.voicemail import Voicemail
from streams.runtime import metrics
from streams.runtime.transport import AckHandle

log = logging.getLogger(__name__)

_NO_START = "Dropped the end of a voicemail whose piece 0 never came, or that had already been closed"


@dataclass
class SessionRun:
    """One pass of a voicemail through a stage."""

    voicemail: Voicemail
    agent: Stateful[Any]
    session: Session[Any] | None = None
    failed: bool = False
    timings: dict[str, float] = field(default_factory=dict)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def opened(self) -> Session[Any]:
        if self.session is None:
            self.session = self.agent.open(self.voicemail)
        return self.session

    def feed(self, piece: Piece) -> Iterable[Record]:
        """Audio that says it was cut short ends as audio that stopped coming does, but at once."""
        return self.opened().expire() if isinstance(piece, Audio) and piece.cut_short else self.opened().feed(piece)


@dataclass
class HeldSession:
    """An unfinished voicemail."""

    run: SessionRun
    handles: list[AckHandle]
    next_index: int = 0
    heard_at: float = 0
    ended: bool = False
    """Its final piece came, but not all before it."""


class Sessions:
    def __init__(self, agent: Stateful[Any], patience: float, patience_once_ended: float) -> None:
        """Each patience is the seconds that a session waits for its next piece."""
        self._agent = agent
        self._patience, self._patience_once_ended = patience, patience_once_ended
        self._held: dict[tuple[str, str], HeldSession] = {}

    def admit(self, piece: Piece, handle: AckHandle) -> tuple[SessionRun | None, list[AckHandle]]:
        """Return the run to feed the piece to, if any, and what may be acked once its outputs are stored."""
        key = _key(piece.voicemail)
        held = self._held.get(key)
        if piece.index == 0:
            held = self._held[key] = HeldSession(SessionRun(piece.voicemail, self._agent), held.handles if held else [])
        if held is None:
            if piece.final and not piece.voicemail.stored:
                metrics.TAILS.inc()
                log.warning(_NO_START, extra={"voicemail": piece.voicemail.id})
            return None, [handle]
        held.handles.append(handle)
        held.heard_at = time.monotonic()
        if piece.index != held.next_index:
            held.ended |= piece.final
            return None, []
        held.next_index += 1
        held.ended = False
        if not piece.final:
            return held.run, []
        del self._held[key]
        return held.run, held.handles

    def overdue(self) -> list[HeldSession]:
        return [held for held in self._held.values() if self._is_overdue(held)]

    def release(self, held: HeldSession) -> bool:
        """Close a session if it is still open and overdue. Return whether it was."""
        key = _key(held.run.voicemail)
        if self._held.get(key) is not held or not self._is_overdue(held):
            return False
        del self._held[key]
        return True

    def _is_overdue(self, held: HeldSession) -> bool:
        patience = self._patience_once_ended if held.ended or held.run.failed else self._patience
        return time.monotonic() - held.heard_at > patience


def _key(voicemail: Voicemail) -> tuple[str, str]:
    return voicemail.id, voicemail.run

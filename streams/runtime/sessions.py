"""Feeds a stateful agent each voicemail's pieces once and in order, although topics deliver at least once.

- Piece 0 starts the voicemail afresh, as the stage before may be cutting it anew.
- Any piece but the next is a repeat, or follows a loss. It is skipped.
- A piece with no session is the tail of a voicemail that was finished before a restart: the commit point can lie
  inside one. It is dropped, never taken for a short voicemail. A producer that leaves out piece 0 looks the same,
  so each such tail is counted and logged.

A session's messages are acked only when it closes, so after a crash redelivery rebuilds it.
"""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from typing import Any

from agents.agent import Session, Stateful
from schemas.record import Piece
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
        self._agent = agent
        self._patience = {False: patience, True: patience_once_ended}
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
        return held.run, self._held.pop(key).handles if piece.final else []

    def overdue(self) -> list[HeldSession]:
        return [held for held in self._held.values() if self._is_overdue(held)]

    def release(self, held: HeldSession) -> bool:
        """Close a session that is still open and overdue."""
        key = _key(held.run.voicemail)
        return self._held.get(key) is held and self._is_overdue(held) and bool(self._held.pop(key))

    def _is_overdue(self, held: HeldSession) -> bool:
        return time.monotonic() - held.heard_at > self._patience[held.ended or held.run.failed]


def _key(voicemail: Voicemail) -> tuple[str, str]:
    return voicemail.id, voicemail.run

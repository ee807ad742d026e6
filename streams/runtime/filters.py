"""Passes each voicemail's outputs, in order, through a stateless agent's `OutputFilter`.

A message is acked once the filter holds nothing back, and not, as in a session, only when its voicemail ends. So a
crash repeats little work, and a call that is still going on does not show as lag.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from agents.agent import OutputFilter
from schemas.record import Piece, Record
from schemas.voicemail import Voicemail
from streams.runtime.codec import decode
from streams.runtime.pool import Pool
from streams.runtime.topics import DEAD_LETTERS, Stage
from streams.runtime.transport import AckHandle, Parcel, cause_of, dead_letter


@dataclass
class _Open:
    filter: OutputFilter
    voicemail: Voicemail
    heard_at: float = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    handles: list[AckHandle] = field(default_factory=list)
    """Of the messages whose outputs are held back."""


Outputs = tuple[list[Parcel], list[AckHandle]]
"""What to send, and the messages to ack once it is stored."""


class Filters:
    def __init__(self, stage: Stage, new_filter: Callable[[], OutputFilter], pool: Pool, patience: float) -> None:
        """`patience` is the seconds that a filter waits for its voicemail's next piece."""
        self._stage, self._new_filter, self._pool, self._patience = stage, new_filter, pool, patience
        self._open: dict[tuple[str, str], _Open] = {}

    async def apply(self, piece: Piece, handle: AckHandle, processing: Awaitable[list[Parcel]]) -> Outputs:
        """Start this for a voicemail's pieces in their order. They may finish processing in any order."""
        key = piece.voicemail.id, piece.voicemail.run
        state = self._open.pop(key, None) or _Open(self._new_filter(), piece.voicemail)
        state.heard_at = time.monotonic()
        if not piece.final:
            self._open[key] = state
        async with state.turn:
            parcels = await processing
            state.handles.append(handle)
            letters = [parcel for parcel in parcels if parcel.topic is DEAD_LETTERS]
            records = [decode(parcel.topic, parcel.value) for parcel in parcels if parcel not in letters]

            def push() -> list[Record]:
                passed = [output for record in records for output in state.filter.push(record)]
                return passed + state.filter.flush() if piece.final else passed

            passed, handles = await self._run(state, push)
            return passed + letters, handles

    def overdue(self) -> list[tuple[str, str]]:
        """The id and run of each voicemail whose next piece is too long in coming."""
        latest = time.monotonic() - self._patience
        return [key for key, state in self._open.items() if state.heard_at < latest and not state.turn.locked()]

    async def close(self, key: tuple[str, str]) -> Outputs:
        """Release what a voicemail's filter holds, and forget it."""
        if (state := self._open.pop(key, None)) is None:
            return [], []
        async with state.turn:
            return await self._run(state, state.filter.flush)

    async def _run(self, state: _Open, work: Callable[[], list[Record]]) -> Outputs:
        try:
            records = await self._pool.run(state.voicemail.lane, work)
            parcels = [Parcel.of(self._stage.topic_for(record), record) for record in records]
        except Exception as error:
            parcels = [dead_letter(self._stage.name, state.voicemail.id, state.voicemail, cause_of(error))]
            state.filter = self._new_filter()
        if state.filter.holding:
            return parcels, []
        handles, state.handles = state.handles, []
        return parcels, handles

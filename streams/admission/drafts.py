"""Live calls that the PBX's own voicemail is recording too. That recording decides what is texted.

A draft goes through the stages while it is spoken, but has no entry in the ledger, and delivery drops it without one.

    the PBX's recording                           the draft             what is texted
    has the same speech                           gets the entry        the draft, whose text is all but ready
    differs: recorded again, urgent, or longer    is dropped            the recording
    never comes: cancelled, or too short          is dropped            nothing

So a crash at any moment leaves the recording to be texted, once.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import numpy as np

from schemas.voicemail import Voicemail
from streams.admission.live_call import LiveAudio
from streams.admission.loudness import same_speech
from streams.runtime.transport import Parcel

_LONGEST_WAIT_SECONDS = 10
"""For the recording, after the call."""
_ENDING_SECONDS = 1
"""The recording may be found just before the call's connection closes."""
_FIRST_SOUND = 100
"""A peak of -50 dB."""


class Draft:
    """Made by `Intake.listen`. It must be hung up or abandoned, however the call ends."""

    def __init__(self, audio: LiveAudio) -> None:
        self.audio = audio
        self.ended, self.settled = asyncio.Event(), asyncio.Event()
        self.claimed = False
        """A recording has matched it, and is being stored."""
        self.last: Parcel | None = None
        self._silence: bytes | None = b""
        """The latest piece, until the caller makes a sound."""

    def hear(self, samples: bytes) -> None:
        """The silence under the greeting is left out, as it is no part of the message."""
        if self._silence is None:
            self.audio.hear(samples)
        elif np.frombuffer(samples, "<i2", len(samples) // 2).max(initial=0) < _FIRST_SOUND:
            self._silence = samples
        else:
            self.audio.hear(self._silence + samples)
            self._silence = None

    async def hang_up(self, samples: bytes = b"", *, cut_short: bool = False) -> None:
        self.hear(samples)
        self.last = self.audio.last_piece(b"") if self.audio.records else None
        self.ended.set()
        if cut_short or not self.last:
            self.settled.set()

    async def abandon(self, samples: bytes) -> None:
        await self.hang_up(samples, cut_short=True)


class Drafts:
    """This process's drafts, from the first frame until each is settled."""

    def __init__(self, audio_timeout_seconds: float) -> None:
        self._patience = min(_LONGEST_WAIT_SECONDS, audio_timeout_seconds / 4)  # The stages must not give up first.
        self._open: set[Draft] = set()

    async def follow(self, draft: Draft) -> None:
        """Returns when the audio topic has all of it. Even a dropped draft is ended there, which frees the stages."""
        self._open.add(draft)
        await asyncio.gather(draft.audio.publish(), self._close(draft))

    @asynccontextmanager
    async def claim(self, voicemail: Voicemail, loudness: bytes) -> AsyncIterator[Draft | None]:
        """The draft of this recording, if any. Its last piece is held back until the body has given it an entry."""
        draft = await self._find(voicemail, loudness)
        try:
            yield draft
        finally:
            if draft:
                draft.settled.set()

    async def _find(self, voicemail: Voicemail, loudness: bytes) -> Draft | None:
        alike = [draft for draft in self._open if _facts(draft.audio.voicemail) == _facts(voicemail)]
        for draft in sorted(alike, key=lambda draft: not draft.ended.is_set()):
            with suppress(TimeoutError):
                await asyncio.wait_for(draft.ended.wait(), _ENDING_SECONDS)
                same = await asyncio.to_thread(same_speech, bytes(draft.audio.loudness), loudness)
                if same and not (draft.claimed or draft.settled.is_set()):
                    draft.claimed = True
                    return draft
        return None

    async def _close(self, draft: Draft) -> None:
        await draft.ended.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(draft.settled.wait(), self._patience)
        if not draft.claimed:
            draft.settled.set()
        await draft.settled.wait()
        self._open.discard(draft)
        draft.audio.close(draft.last)


def _facts(voicemail: Voicemail) -> tuple[object, ...]:
    """What the stages have already gone by in wording a draft's SMS."""
    caller = voicemail.caller_number, voicemail.withheld, voicemail.forwarded
    return voicemail.recipients, voicemail.mailbox, voicemail.profile, voicemail.urgent, caller

"""The text stages alone, called in turn, for text that was not recognised here."""

import time
import unicodedata

from gistline.engines.text import stages
from schemas.errors import BadInputError
from schemas.settings import Settings
from schemas.sms import Pdus
from schemas.speech import Speech, Transcript, Word
from schemas.voicemail import Voicemail, voicemail_id

SAMPLE_RECIPIENT = "+12025550100"
"""From the range that is kept for fiction."""
MAX_CHARACTERS = 60_000
"""About twice what anyone says in the longest recording."""


class TextFlow:
    """May be called from several threads at once."""

    def __init__(self, settings: Settings) -> None:
        self._profile = settings.profile
        self._summary, self._category = stages.summary(settings), stages.category(settings)
        self._sms = stages.sms(settings)

    def __call__(self, text: str, label: str = "", voicemail: Voicemail | None = None) -> Pdus:
        """Written words are taken as sure. With no `voicemail`, nothing is known of the caller."""
        if len(text) > MAX_CHARACTERS:
            raise BadInputError(f"the text is over the limit of {MAX_CHARACTERS:,} characters")
        composed = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
        words = [Word(word, 0, 0, 1) for word in composed.split()]
        return self.of_speech(Speech(status="ok" if words else "no_speech", duration=0, words=words), label, voicemail)

    def of_speech(self, speech: Speech, label: str = "", voicemail: Voicemail | None = None) -> Pdus:
        now = time.time()
        voicemail = voicemail or Voicemail(
            id=voicemail_id("text", SAMPLE_RECIPIENT, label),
            recipient=SAMPLE_RECIPIENT,
            accepted_at=now,
            called_at=now,
            label=label,
            profile=self._profile,
        )
        (summary,) = self._summary.process(Transcript(voicemail=voicemail, speech=speech))
        (notification,) = self._category.process(summary)
        (pdus,) = self._sms.process(notification)
        return pdus

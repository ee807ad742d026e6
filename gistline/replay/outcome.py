"""What a replay made of a voicemail, set against the original."""

from typing import Any, Literal

from msgspec import Struct

from gistline.replay.traffic import Original
from schemas.sms import Pdus
from schemas.voicemail import Voicemail

Verdict = Literal["same", "changed", "failed", "new"]
LABELS = ("status", "priority", "category", "spam")


class Change(Struct, frozen=True):
    before: Any
    after: Any


class ReplayOutcome(Struct, frozen=True):
    voicemail: Voicemail
    """The envelope as it was stored, without the replay's run id."""
    original: Original
    result: Pdus | None = None
    error: str | None = None
    """Why there is no result."""

    @property
    def changes(self) -> dict[str, Change]:
        """By the keys of the result record. Confidences are left out: they matter where they change a doubt."""
        if not (self.result and self.original.result):
            return {}
        before, after = _compared(self.original.result), _compared(self.result)
        return {name: Change(before[name], after[name]) for name in before if before[name] != after[name]}

    @property
    def verdict(self) -> Verdict:
        if not self.result:
            return "failed"
        if not self.original.result:
            return "new"
        return "changed" if self.changes else "same"


def _compared(pdus: Pdus) -> dict[str, object]:
    return {
        "status": pdus.speech.status,
        "transcript": pdus.speech.text,
        "caller_name": pdus.gist.caller_name,
        "phones": [phone.digits + "(?)" * phone.doubtful for phone in pdus.gist.phones],
        "summary": pdus.summary,
        "priority": pdus.labels.priority,
        "category": pdus.labels.category,
        "spam": pdus.labels.spam,
        "sms": pdus.sms.text,
    }

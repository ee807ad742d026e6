"""Whether a route's refusals are about some recipients, or about the route. No I/O; times are monotonic seconds.

A refusal rarely says which: SMSCs give the same "submit failed" for a barred number and for an empty account. So a
route is blamed only when it has refused different recipients and taken nothing in between, or has itself named the
account as the cause. A recipient that was refused while others were served is no evidence against the route.
"""

from typing import NamedTuple

from streams.delivery.outbox.message import Answer, Verdict

_RECIPIENTS_TO_BLAME = 3
_SHUN_SECONDS = 30
_FORGET_SECONDS = 600  # Far longer than any deferral: by then nothing waits on the last refusal.
_MOST_RECIPIENTS = 100_000


class Refusal(NamedTuple):
    """A run of refusals for one recipient."""

    first_at: float
    last_at: float
    error: str
    is_lasting: bool
    """It was repeated, or was silence. Otherwise it may be a moment's full queue."""


class Health:
    def __init__(self) -> None:
        self.refusals: dict[str, Refusal] = {}
        """By recipient, for each whose latest attempt was refused."""
        self._suspects: set[str] = set()
        """Those of them that were first refused after the route last took anything."""
        self._blame: Refusal | None = None

    def refused(self, recipient: str, answer: Answer, now: float) -> None:
        earlier = self.refusals.get(recipient)
        is_lasting = earlier is not None or answer.verdict is Verdict.UNANSWERED
        refusal = self.refusals[recipient] = Refusal(
            earlier.first_at if earlier else now, now, answer.error, is_lasting
        )
        if not earlier:
            self._suspects.add(recipient)
        is_general = answer.verdict is Verdict.BARRED or len(self._suspects) >= _RECIPIENTS_TO_BLAME
        if is_general and recipient in self._suspects:
            self._blame = refusal
        if len(self.refusals) > _MOST_RECIPIENTS:
            del self.refusals[oldest := next(iter(self.refusals))]
            self._suspects.discard(oldest)

    def failed_at(self, now: float, recipient: str) -> float:
        """When it last failed a recipient whom it keeps failing, or else 0."""
        refusal = self.refusals.get(recipient)
        return refusal.last_at if refusal and refusal.is_lasting and now - refusal.last_at < _FORGET_SECONDS else 0

    def taken(self, recipient: str) -> None:
        self.refusals.pop(recipient, None)
        self._suspects.clear()
        self._blame = None

    def blame(self, now: float) -> str | None:
        """The latest error, if the route is to blame for it."""
        return self._blame.error if self._blame and now - self._blame.last_at < _FORGET_SECONDS else None

    def is_shunned(self, now: float) -> bool:
        """Other routes come first for a while. After that, traffic tries this one again."""
        return self._blame is not None and now - self._blame.last_at < _SHUN_SECONDS

"""A summary with its labels: the `notifications` topic."""

from msgspec import Struct

from schemas.profile import Priority
from schemas.record import Record
from schemas.speech import Speech
from schemas.summary import Gist


class Labels(Struct, frozen=True, kw_only=True):
    priority: Priority = "medium"
    category: str | None = None
    """None when there is nothing to judge by: no words, or another language, where only priority is judged."""
    spam: bool = False
    priorities: dict[str, float] = {}
    """Each priority's probability by the words alone, likeliest first. Spam and the Urgent flag overrule it."""
    categories: dict[str, float] = {}
    """Each category's probability, likeliest first."""
    spam_probability: float | None = None


class Notification(Record, kw_only=True):
    speech: Speech
    gist: Gist
    labels: Labels

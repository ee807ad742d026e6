"""How far a voicemail has got."""

from enum import StrEnum


class State(StrEnum):
    """Where a voicemail stands. Only `accepted` and `queued` change, unless the text follows a plain notice."""

    ACCEPTED = "accepted"
    """On its way through the stages."""
    QUEUED = "queued"
    """Its SMS is in the outbox, and some part has no outcome yet."""
    DELIVERED = "delivered"
    SENT = "sent"
    """Every part was taken, by a route that gives no receipts or gave none in time."""
    FAILED = "failed"
    EXPIRED = "expired"
    WITHHELD = "withheld"
    """Not sent, on purpose: see the reason."""

"""How far a voicemail has got. The ledger keeps one state for each.

    accepted -> queued -> delivered or sent        (every part has a receipt, or was taken without one)
        |          |----> failed or expired        (some part was refused, or ran out of time)
        `----------`----> withheld                 (on purpose: a profile, an unknown mailbox, the cap or an opt-out)

Nothing goes back to `accepted`. A final state goes back to `queued` only for another message about the same voicemail:
the real text after a plain notice, or a replay that the operator has agreed to send.
"""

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

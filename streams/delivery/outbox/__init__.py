"""The queue of SMS parts in the ledger, and the sender that empties it."""

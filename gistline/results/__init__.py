"""What Gistline tells of a voicemail beyond its result record: its `history` in the ledger."""

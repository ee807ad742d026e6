"""What Gistline tells of a voicemail: its `history` in the ledger, and why its `delivery` is where it is."""

"""What Gistline tells of a voicemail: the result `record` of `--json` and HTTP, and its `history` in the ledger."""

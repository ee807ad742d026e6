"""Who gets the SMS. `directory` gives each mailbox its number and profile, and `erasure` forgets a subscriber."""

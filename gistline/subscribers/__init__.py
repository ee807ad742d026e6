"""Who gets the SMS. `directory` gives each mailbox its number and profile, and `erasure` forgets a subscriber.

`contacts` names their callers, and `contacts_erasure` takes a subscriber out of that file.
`from_pbx` starts a directory from FreePBX's extensions, or from the mailboxes that `voicemail_conf` reads.
"""

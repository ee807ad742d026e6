"""Lets voicemails into the flow, and sees that each comes out.

`intake` stores a voicemail in the ledger and then publishes it; `live_call` does both while the caller speaks.
`drafts` are live calls that count only once the PBX's own recording has come.
`copies` recognises one that has come by two ways, by its `loudness`.
`sweeper` submits again whatever has not finished in time.
"""

"""Runs stored traffic again, records it to a file, and retries dead letters.

`traffic` gathers the chosen voicemails from the topics, through `reader`; `recording` keeps such traffic in a file,
and `erasure` takes erased subscribers out of those files.
`rerun` feeds either to the stages, and gives an `outcome` for each voicemail. Only `sending` can text anyone anew, and
`consent` says whom it may. `dead_letters` finds and retries failures. `stores` opens the ledger and the topics for all
of these, `scratch` keeps their lists on disk, and `cli` is the side that a person sees.
"""

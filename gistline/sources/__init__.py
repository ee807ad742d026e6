"""The ways in. Each describes a voicemail as an `Arrival`, which ends at `streams.admission.intake`.

`table` lists the sources that a service watches, such as `spool` and `mail`. They hand over to `reception`, where
`addressing` finds the recipient among the `subscribers`. `audiosocket` takes live calls, and `files` reads what is
named on the command line. Uploads come through `gistline.web`.
"""

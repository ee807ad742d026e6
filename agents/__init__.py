"""The stages, as plain code: no I/O, no Faust, and no stage imports another.

A voicemail passes through `chunking`, `features`, `decoding`, `confidence`, `summary`, `category` and `sms`. Each
folder's `agent` module is its stage, in one of the two shapes that the module `agent` here defines. Code that several
stages need is in `shared`. Models are loaded by `gistline.engines` and handed in.
"""

"""Turns a window of samples into the arrays that an engine reads.

`agent` is the stage for features that depend on one window alone, such as Parakeet's `logmel`. `hybrid` has an agent of
its own, because it normalises over the whole voicemail.
"""

"""Recognises the words of a window.

`agent` is the stage for any recogniser that takes each window by itself, as that of `parakeet` does. `hybrid` has an
agent of its own, because its search carries on from window to window. With either, `card_filter` masks
payment cards before a hypothesis leaves.
"""

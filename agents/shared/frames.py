"""The hybrid engine's clock, which its features and its decoder share: a frame every 16 ms of 8 kHz audio."""

from schemas.audio import RATE, Chunk, Features

TELEPHONE_RATE = 8000
HOP = 128
FRAME_SECONDS = HOP / TELEPHONE_RATE


def context_frames(piece: Chunk | Features) -> int:
    """How many of a window's first frames the window before has covered."""
    samples = sum(max(min(span.end, piece.window.start) - span.start, 0) for span in piece.spans)
    return round(samples / RATE / FRAME_SECONDS)

"""Records from intake to recognition: the `audio`, `chunks`, `features` and `hypotheses` topics."""

from typing import Literal

from msgspec import Struct

from schemas.record import Piece

RATE = 16_000


class Audio(Piece, kw_only=True):
    """A run of a voicemail's bytes. Joined in order, the pieces are the whole recording."""

    data: bytes
    last: bool
    encoding: Literal["file", "pcm16"] = "file"
    """`file`: a recording as it was saved. `pcm16`: mono little-endian samples, decoded as they arrive."""
    rate: int = 8000
    """Samples a second, for `pcm16`."""
    extension: str = ""
    """The file's extension, without the dot: the only clue to a format that has no header."""
    cut_short: bool = False
    """On an empty last piece: the caller had not finished."""

    @property
    def final(self) -> bool:
        return self.last


class Window(Struct, frozen=True, array_like=True):
    """A stretch of a voicemail, named by its range of samples at 16 kHz."""

    start: int
    end: int


class Chunk(Piece, kw_only=True):
    """The speech in one window. Read it with `agents.shared.signals.waveform`."""

    window: Window
    spans: list[Window]
    """Where the samples come from, in order. Long pauses are left out, and what lies before the window is context."""
    samples: bytes
    encoding: Literal["pcm16", "flac"] = "pcm16"
    """Mono, 16 bits: bare little-endian samples, or a FLAC file."""
    rate: int = RATE
    """Telephone speech travels at 8 kHz."""
    closing: bool = False
    """The caller of a live call has hung up, so its SMS waits for this window."""
    version: int = 2


class Array(Struct, frozen=True):
    """A little-endian array in C order. Write and read it with `agents.shared.signals`."""

    shape: tuple[int, ...]
    data: bytes
    step: float | None = None
    """None: the values are float16. Otherwise they are int8 multiples of this."""
    deflated: bool = False
    """The int8 data is a zlib stream of each column in turn, less the column before it, modulo 256."""


class Features(Piece, kw_only=True):
    """One window as the named arrays that an engine reads."""

    window: Window
    spans: list[Window]
    """As in the chunk."""
    arrays: dict[str, Array]
    closing: bool = False
    """As in the chunk."""
    version: int = 2


class Heard(Struct, frozen=True, array_like=True):
    """A word as an engine wrote it. Times are seconds into the recording."""

    text: str
    start: float
    end: float
    evidence: dict[str, float]
    """The engine's raw measures, which its calibration turns into a confidence."""
    settled: float | None = None
    """For a word of a number that two models have judged: the chance that the whole number is right."""

    @property
    def bare(self) -> str:
        """The text in lower case, without punctuation."""
        return "".join(filter(str.isalnum, self.text.lower()))


class Hypothesis(Piece, kw_only=True):
    """The words that an engine heard in one window and its context, with its raw evidence for each."""

    window: Window
    context_start: int
    """The first sample that the engine heard. From here to the window's start, the window before has words too."""
    words: list[Heard]


class End(Piece, kw_only=True):
    """Follows a voicemail's windows on `chunks`, `features` and `hypotheses`, and lists them."""

    windows: list[Window]
    duration: float
    """Seconds of audio, silence included."""
    speech: float = 0
    """Seconds that were surely speech. It tells a message that was not understood from a hang-up."""
    cut_short: bool = False
    """The audio stopped arriving before it said that it had ended."""

    @property
    def final(self) -> bool:
        return True

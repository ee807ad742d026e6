"""Reads a manifest of transcribed recordings, and keeps of each the speech that the engine itself would hear."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.chunking.agent import ChunkingAgent
from agents.shared.frames import HOP, TELEPHONE_RATE, context_frames
from agents.shared.signals import Floats, waveform
from gistline.engines.hybrid.training.spelling import sentences
from gistline.tabular.rows import read_rows
from schemas.audio import Audio, Chunk
from schemas.errors import BadInputError
from schemas.voicemail import Voicemail

_VOICEMAIL = Voicemail(id="training", recipient="000", accepted_at=0, called_at=0)
_LONGEST_SECONDS = 300
"""Aligning takes memory by the square of a recording's length."""
_VALIDATION_SHARE = 0.1


class ManifestLine(NamedTuple):
    """A line of a manifest."""

    place: str
    audio: Path
    sentences: list[list[str]]
    speaker: str


class Recording(NamedTuple):
    speaker: str
    sentences: list[list[str]]
    samples: Floats
    """At 8 kHz, a whole number of frames long, with long pauses cut."""
    synthetic: bool = False

    @property
    def words(self) -> list[str]:
        return [word for sentence in self.sentences for word in sentence]

    @property
    def frames(self) -> int:
        return len(self.samples) // HOP


def read_manifest(path: Path) -> list[ManifestLine]:
    """A recording with no `speaker` counts as a speaker of its own."""
    entries = []
    for line, row in read_rows(path, "audio"):
        place, audio, text = f"{path}, line {line}", row.get("audio"), row.get("text")
        if not isinstance(audio, str) or not isinstance(text, str):
            raise BadInputError(f"{place}: each recording needs an `audio` path and its `text`.")
        if not (file := path.parent / audio.strip()).is_file():
            raise BadInputError(f"{place}: the audio file is missing. Paths are relative to the manifest.")
        speaker = "" if row.get("speaker") is None else str(row["speaker"]).strip()
        entries.append(ManifestLine(place, file, sentences(text), speaker or audio.strip()))
    return entries


def load(entry: ManifestLine, chunking: ChunkingAgent) -> Recording:
    whole = Audio(
        voicemail=_VOICEMAIL, index=0, data=entry.audio.read_bytes(), last=True, extension=entry.audio.suffix[1:]
    )
    try:
        chunks = [record for record in chunking.open(_VOICEMAIL).feed(whole) if isinstance(record, Chunk)]
    except BadInputError as error:
        raise BadInputError(f"{entry.place}: {error}.") from None
    parts = [waveform(chunk, TELEPHONE_RATE)[context_frames(chunk) * HOP :] for chunk in chunks]
    samples = np.concatenate([np.zeros(0, np.float32), *parts])
    if len(samples) > _LONGEST_SECONDS * TELEPHONE_RATE:
        raise BadInputError(f"{entry.place}: over {_LONGEST_SECONDS // 60} minutes of speech. Split the recording.")
    return Recording(entry.speaker, entry.sentences, samples[: len(samples) // HOP * HOP])


def validation_speakers(recordings: Sequence[Recording]) -> set[str]:
    """Whom to hold out. It does not depend on the manifest's order."""
    speakers = sorted({each.speaker for each in recordings if each.words}, key=lambda name: zlib.crc32(name.encode()))
    if len(speakers) < 2:
        raise BadInputError("Training needs transcribed speech from at least two speakers, to hold one out.")
    return set(speakers[: max(round(len(speakers) * _VALIDATION_SHARE), 1)])


def by_speaker(recordings: Sequence[Recording]) -> Iterator[list[int]]:
    """The places of each speaker's recordings."""
    places = defaultdict(list)
    for place, recording in enumerate(recordings):
        places[recording.speaker].append(place)
    return iter(places.values())


def joined(recordings: Sequence[Recording]) -> Recording:
    """One speaker's recordings as one message, each brought to the same level."""
    levelled = [each.samples / max(float(each.samples.std()), 1e-9) for each in recordings]
    spoken = [sentence for each in recordings for sentence in each.sentences]
    return Recording(recordings[0].speaker, spoken, np.concatenate(levelled))

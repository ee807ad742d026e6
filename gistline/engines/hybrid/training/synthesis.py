"""Has speech synthesisers read text aloud, for the sounds in contexts that a few real calls never cover."""

import random
import shutil
import subprocess
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from agents.chunking.agent import ChunkingAgent
from agents.shared.frames import FRAME_SECONDS
from gistline.engines.hybrid.training.language import Sentences
from gistline.engines.hybrid.training.recordings import ManifestLine, Recording, load
from schemas.errors import GistlineError

_ESPEAK_VARIANTS = "m1 f1 m2 f2 m3 f3 m4 f4 m7 f5 klatt klatt2 klatt3".split()
_VOICES = {
    "flite": [["-voice", name, "-o", "speech.wav", "-t"] for name in ("kal", "slt", "rms", "awb")] * 6,
    "espeak-ng": [["-v", f"en-us+{name}", "-w", "speech.wav"] for name in _ESPEAK_VARIANTS],
}
"""Each program's arguments, but for the text. Flite's few voices sound more human, so each reads more."""
_SENTENCE_WORDS = range(6, 60)
_SENTENCES_AT_ONCE = 4


def synthesisers() -> list[str]:
    return [program for program in _VOICES if shutil.which(program)]


def synthesise(text: Sentences, minutes: float, chunking: ChunkingAgent) -> Iterator[Recording]:
    """Up to so much speech, with no sentence twice. Each recording counts as a speaker of its own."""
    unread = [list(sentence) for sentence in text if len(sentence) in _SENTENCE_WORDS]
    random.Random(0).shuffle(unread)
    commands = cycle([program, *arguments] for program in synthesisers() for arguments in _VOICES[program])
    with TemporaryDirectory() as folder:
        for start, command in zip(count(0, _SENTENCES_AT_ONCE), commands):
            if minutes <= 0 or not (sentences := unread[start : start + _SENTENCES_AT_ONCE]):
                return
            if subprocess.run([*command, ". ".join(map(" ".join, sentences))], cwd=folder).returncode:
                raise GistlineError(f"{command[0]} failed. To train without synthetic speech, add --synthetic 0.")
            recording = load(
                ManifestLine(command[0], Path(folder, "speech.wav"), sentences, f"/synthetic/{start}"), chunking
            )
            minutes -= recording.frames * FRAME_SECONDS / 60
            yield recording._replace(synthetic=True)

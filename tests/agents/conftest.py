import pytest

from gistline.engines import build_agent
from gistline.settings import load_settings
from tests.support.recognition import file_pieces, through, wav


@pytest.fixture(scope="package")
def stages(chunking):
    return [chunking, *(build_agent(stage, load_settings()) for stage in ("features", "decoding", "confidence"))]


@pytest.fixture(scope="package")
def recognise(stages):
    """From samples at 8 kHz, or a file's bytes, to what was said."""

    def speech(sound, **about):
        return through(file_pieces(sound if isinstance(sound, bytes) else wav(sound), **about), *stages)[-1].speech

    return speech

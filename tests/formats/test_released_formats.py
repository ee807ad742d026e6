"""What a release stored still opens, whole. The samples here are never changed: a new version adds its own."""

from pathlib import Path

import msgspec
import pytest

from agents.features.logmel import parakeet_arrays
from agents.shared.signals import unpack
from gistline.replay.recording import VERSION, Recording
from schemas.audio import Chunk, Features
from streams.runtime.codec import decode, encode
from streams.runtime.topics import TOPICS

HERE = Path(__file__).parent


def holds(new, old):
    """Whether nothing of the old value is missing from the new one."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("sample", sorted(HERE.glob("records-*.msgpack")), ids=lambda path: path.name)
def test_topic_records(sample):
    records = msgspec.msgpack.decode(sample.read_bytes())
    assert {name for name, _ in records} == (set(TOPICS) if sample.stem == "records-1" else {"chunks", "features"})
    for name, value in records:
        assert holds(msgspec.msgpack.decode(encode(decode(TOPICS[name], value))), msgspec.msgpack.decode(value))


@pytest.mark.parametrize("version", [1, 2])
def test_stored_chunk_gives_the_stored_features(version):
    stored = msgspec.msgpack.decode((HERE / f"records-{version}.msgpack").read_bytes())
    records = [decode(TOPICS[name], value) for name, value in stored]
    chunk, features = (next(each for each in records if isinstance(each, kind)) for kind in (Chunk, Features))
    assert chunk.version == features.version == version
    assert unpack(parakeet_arrays(chunk)["mel128"]) == pytest.approx(unpack(features.arrays["mel128"]), abs=0.11)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
async def test_recording(version):
    recording = Recording(HERE / f"recording-{version}.bin")
    (stored,) = [one async for batch in recording.arrivals() for one in batch]
    assert (recording.damage, recording.topic.name, recording.gaps.erased) == (None, "transcripts", 1)
    assert (stored.original.state, stored.record.voicemail.caller_name) == ("delivered", "Helen")
    assert stored.original.result.sms.text.startswith("! Hi, it's Helen.")

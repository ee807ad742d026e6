import contextlib

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.errors import BadInputError
from streams.runtime.codec import decode, encode
from streams.runtime.topics import AUDIO, TOPICS, TRANSCRIPTS
from tests.streams.runtime.harness import pieces, transcript


@given(st.text())
def test_record_survives_the_trip(text):
    record = transcript(text, caller_name=text)
    assert decode(TRANSCRIPTS, encode(record)) == record


@given(st.integers(0, 400), st.binary(max_size=8), st.sampled_from(list(TOPICS.values())))
def test_damaged_record_is_read_or_refused_with_a_cause(place, damage, topic):
    value = encode(transcript("call me back", id="a"))
    with contextlib.suppress(BadInputError):
        assert isinstance(decode(topic, value[:place] + damage + value[place + 1 :]), topic.records)


def test_audio_travels_as_bytes():
    piece = msgspec.structs.replace(pieces(1)[0], data=bytes(range(256)) * 1000)
    assert len(encode(piece)) < len(piece.data) + 300


def test_later_version_is_named_and_unknown_fields_are_passed_over():
    fields = msgspec.msgpack.decode(encode(piece := pieces(1)[0]))
    assert decode(AUDIO, msgspec.msgpack.encode(fields | {"added": 1})) == piece
    with pytest.raises(BadInputError, match="version 2"):
        decode(AUDIO, msgspec.msgpack.encode({"version": 2}))


def test_cause_does_not_quote_the_record():
    fields = msgspec.msgpack.decode(encode(transcript("hello")))
    fields["speech"]["status"] = "ring 5045550120"
    with pytest.raises(BadInputError) as refusal:
        decode(TRANSCRIPTS, msgspec.msgpack.encode(fields))
    assert "5045550120" not in str(refusal.value)
    assert "$.speech.status" in str(refusal.value)

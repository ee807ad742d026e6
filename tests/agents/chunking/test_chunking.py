import tracemalloc
from itertools import pairwise

import msgspec
import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from agents.chunking.detector import FRAME, Frame
from agents.chunking.windows import LONGEST, Windows
from agents.features.agent import FeaturesAgent
from agents.features.logmel import parakeet_arrays
from agents.shared.signals import waveform
from schemas.audio import RATE, Chunk
from schemas.record import MAX_RECORD_BYTES
from tests.support.recognition import example, file_pieces, hiss, spoken, stream_pieces, through, wav


def content(records):
    return [(chunk.window, chunk.spans, chunk.samples) for chunk in records[:-1]]


@pytest.mark.parametrize("lane", ["live", "short"])
def test_windows_do_not_depend_on_how_the_audio_was_cut_up(chunking, lane):
    cuts = [through(stream_pieces(example("boiler"), size, lane=lane), chunking) for size in (321, 10_000, 10**6)]
    assert content(cuts[0])
    assert content(cuts[0]) == content(cuts[1]) == content(cuts[2])


def test_live_speech_is_heard_at_most_two_and_a_half_times():
    windows, silence = Windows(live=True), np.zeros(FRAME, np.float32)
    chances = ([1] * 30 + [0.3] * 2) * 60
    cuts = [cut for number, chance in enumerate(chances) for cut in windows.push(Frame(number, silence, chance))]
    assert len(chances) < sum(len(cut.context + cut.frames) for cut in cuts + windows.finish()) < 2.5 * len(chances)


def test_a_last_word_is_decoded_in_the_pause_before_the_hang_up():
    windows, silence = Windows(live=True), np.zeros(FRAME, np.float32)
    chances = [1] * 85 + [0] * 20 + [1] * 10 + [0] * 32
    cuts = [cut for number, chance in enumerate(chances) for cut in windows.push(Frame(number, silence, chance))]
    assert (len(cuts), windows.finish()) == (2, [])


@pytest.mark.parametrize("lane", ["live", "short"])
@pytest.mark.parametrize("voice", ["en-us+whisper", "en+whisperf"])
@pytest.mark.parametrize("repeats", [1, 8])
def test_a_whisper_on_a_noisy_line_opens_windows_up_to_its_end(chunking, lane, voice, repeats):
    said = spoken("I cannot talk right now, come and get me.", voice)
    samples = np.pad(np.tile(said / said.std() / 50, repeats), 8000)
    *chunks, end = through(stream_pieces(samples + hiss(len(samples) / 8000, 0.003), 3200, lane=lane), chunking)
    assert end.speech > repeats
    assert chunks[-1].window.end / RATE > end.duration - 2


def test_a_long_pause_is_left_out_but_counts_in_the_duration(chunking):
    speech = example("lunch")[:32_000]
    chunk, end = through(file_pieces(wav(np.concatenate([speech, hiss(20), speech]))), chunking)
    assert len(waveform(chunk)) / RATE < 9
    assert end.duration == pytest.approx(28, abs=0.01)


@pytest.mark.parametrize("rate", [8000, 16_000])
def test_records_fit_and_the_end_lists_them(chunking, rate):
    speech = np.tile(soxr.resample(example("boiler"), 8000, rate), 3)
    *chunks, end = through(file_pieces(wav(speech + hiss(len(speech) / rate, 0.003, rate), rate)), chunking)
    assert [record.index for record in [*chunks, end]] == list(range(len(chunks) + 1))
    assert end.windows == [chunk.window for chunk in chunks]
    assert chunks[0].rate == rate
    features = through(chunks, FeaturesAgent(parakeet_arrays))
    assert max(len(msgspec.msgpack.encode(record)) for record in chunks + features) < MAX_RECORD_BYTES


def test_windows_and_features_of_dense_speech_keep_to_their_share_of_kafka(chunking):
    """0.9 MB for 36 s, less 288 kB of G.711 and 35 kB of text."""
    *_, end = chunks = through(file_pieces(wav(example("boiler"))), chunking)
    records = chunks + through(chunks, FeaturesAgent(parakeet_arrays))
    assert sum(len(msgspec.msgpack.encode(record)) for record in records) * 36 / end.duration < 577_000


def test_a_call_that_stops_arriving_is_sent_as_far_as_it_got(chunking):
    pieces = stream_pieces(example("lunch"), 40_000, lane="live")
    session = chunking.open(pieces[0].voicemail)
    *chunks, end = [*session.feed(pieces[0]), *session.expire()]
    assert chunks
    assert end.cut_short
    assert end.duration == pytest.approx(2.5, abs=0.01)


def test_a_long_recording_is_never_held_as_samples(chunking):
    [piece] = file_pieces(wav(np.resize(example("boiler"), 600 * 8000)))
    tracemalloc.start()
    windows = sum(isinstance(record, Chunk) for record in chunking.open(piece.voicemail).feed(piece))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert windows > 20
    assert peak - 2 * len(piece.data) < 600 * RATE * 4 / 2


SILENT_FRAME = np.zeros(FRAME, np.float32)
TURNS = st.lists(st.tuples(st.integers(3, 900), st.integers(0, 200)), min_size=1, max_size=6)


@given(TURNS, st.booleans())
def test_each_frame_of_speech_is_in_one_window_and_a_live_one_leaves_in_time(turns, live):
    chances = [chance for speech, pause in turns for chance in [0.9] * speech + [0.0] * pause]
    windows, cuts = Windows(live=live), []
    for number, chance in enumerate(chances):
        for cut in windows.push(Frame(number, SILENT_FRAME, chance)):
            first = next(frame.number for frame in cut.frames if frame.speech) if live else number
            assert (number - first) * FRAME / RATE < 4
            cuts.append(cut)
    cuts += windows.finish()
    kept = [frame for cut in cuts for frame in cut.frames]
    assert all(earlier.number < later.number for earlier, later in pairwise(kept))
    assert [frame.number for frame in kept if frame.speech] == np.flatnonzero(chances).tolist()
    assert all(len(cut.context) + len(cut.frames) <= LONGEST for cut in cuts)

"""Recordings as they are saved. Most are written by SoX, which shares no code with our decoder."""

import socket
import struct
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.chunking import audio
from agents.chunking.audio import MAX_BYTES, SAMPLE_RATE, PcmStream, decode, extension_for, probe
from schemas.errors import BadInputError
from tests.support.sounds import LUNCH, by_ffmpeg, by_sox, pcm, wav


def samples_of(data, extension=""):
    return np.concatenate([np.zeros(0, np.float32), *decode(data, extension)])


ORIGINAL = samples_of(LUNCH)
SECONDS = len(ORIGINAL) / SAMPLE_RATE


def loudness(samples):
    return np.sqrt((samples[: len(samples) // 160 * 160].reshape(-1, 160) ** 2).mean(axis=1))


def assert_is_lunch(data, extension):
    """Lossy codecs change the waveform and delay it, so compare how loud each hundredth of a second is."""
    heard, said = loudness(samples_of(data, extension)), loudness(ORIGINAL)[:-30]
    assert len(heard) / 100 == pytest.approx(SECONDS, abs=0.3)
    assert probe(data, extension) == pytest.approx(SECONDS, abs=0.3)
    assert max(np.corrcoef(heard[delay : delay + len(said)], said)[0, 1] for delay in range(20)) > 0.93


SOX = {
    "wav": "-t wav -e signed -b 16",
    "WAV": "-t wav -e gsm-full-rate",
    "alaw.wav": "-t wav -e a-law",
    "ima.wav": "-t wav -e ima-adpcm",
    "ms.wav": "-t wav -e ms-adpcm",
    "8bit.wav": "-t wav -e unsigned -b 8",
    "stereo.wav": "-t wav -e signed -b 24 -c 2 -r 44100",
    "float.wav": "-t wav -e float -b 32 -r 11025",
    "amr": "-t amr-nb -C 7",
    "flac": "-t flac",
    "ogg": "-t vorbis",
    "sph": "-t sph -e signed -b 16",
    "au": "-t au",
    "gsm": "-t gsm",
    "ulaw": "-t raw -e mu-law",
    "ALAW": "-t raw -e a-law",
    "sln": "-t raw -e signed -b 16",
    "sln16": "-t raw -e signed -b 16 -r 16000",
    "wav_called.gsm": "-t wav -e gsm-full-rate",
    "flac_called.mp3": "-t flac",
    "amr_called.ulaw": "-t amr-nb -C 7",
}
FFMPEG = {
    "mp3": ("mp3", "libmp3lame", 22_050),
    "m4a": ("ipod", "aac", 16_000),
    "opus": ("ogg", "libopus", 48_000),
    "webm": ("webm", "libopus", 48_000),
    "g722": ("g722", "g722", 16_000),
    "726": ("g726le", "g726le", 8000),
    "m4a_called.wav": ("ipod", "aac", 16_000),
}


@pytest.mark.parametrize("name", SOX)
def test_format_written_by_sox(name, tmp_path):
    assert_is_lunch(by_sox(tmp_path, *SOX[name].split()), name.rpartition(".")[2])


@pytest.mark.parametrize("name", FFMPEG)
def test_format_written_by_ffmpeg(name):
    options = {"code_size": "4", "b": "32000"} if name == "726" else {}
    assert_is_lunch(by_ffmpeg(*FFMPEG[name], **options), name.rpartition(".")[2])


@pytest.mark.parametrize("remix", ["1 0", "0 1", "1 1i", "1 1v-0.7"])
def test_speech_on_one_channel_or_inverted_on_one_is_heard(remix, tmp_path):
    assert_is_lunch(by_sox(tmp_path, "-t", "wav", effects=["remix", *remix.split()]), "wav")


@pytest.mark.parametrize("length", [0, 1300, 0x7FFF_FFFF, 0xFFFF_FFFF])
@pytest.mark.parametrize("name", ["wav", "WAV"])
def test_header_with_no_length_or_an_early_one(name, length, tmp_path):
    data = bytearray(by_sox(tmp_path, *SOX[name].split()))
    for place in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, place, length)
    assert_is_lunch(bytes(data), "wav")


@pytest.mark.parametrize("name", ["wav", "WAV", "ima.wav", "amr", "flac", "gsm", "sln"])
def test_what_decodes_of_a_cut_off_file_is_kept(name, tmp_path):
    data = by_sox(tmp_path, *SOX[name].split())
    kept = samples_of(data[: len(data) // 4 * 3 | 1], name.rpartition(".")[2])
    assert 0.6 < len(kept) / len(ORIGINAL) < 0.85


def test_recordings_of_two_rates_joined_end_to_end():
    joined = by_ffmpeg("mp3", "libmp3lame", 8000) + by_ffmpeg("mp3", "libmp3lame", 22_050)
    assert len(samples_of(joined)) / SAMPLE_RATE == pytest.approx(2 * SECONDS, abs=0.6)


def test_every_sample_of_formats_decodes(shared_data):
    paths = [path for path in (shared_data / "formats").iterdir() if path.suffix != ".md"]
    assert len(paths) == 28
    for path in paths:
        samples = samples_of(data := path.read_bytes(), path.suffix[1:])
        assert 2 < len(samples) / SAMPLE_RATE == pytest.approx(probe(data, path.suffix[1:]), abs=0.2), path.name


@pytest.mark.parametrize("extension", ["m3u8", "wav", "ffconcat", ""])
def test_a_playlist_opens_no_file_and_no_connection(extension, tmp_path, monkeypatch):
    (tmp_path / "private.wav").write_bytes(LUNCH)
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("private.wav", f"http://127.0.0.1:{server.getsockname()[1]}/a.wav"):
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{target}\n#EXT-X-ENDLIST\n"
            for playlist in (hls, f"ffconcat version 1.0\nfile {target}\n"):
                with pytest.raises(BadInputError, match="not audio"):
                    probe(playlist.encode(), extension)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not audio"),
        (LUNCH[:20], "header is damaged"),
        (wav(pcm(), rate=100), "sample rate"),
    ],
    ids=["empty", "html", "header", "rate"],
)
def test_refusal_names_the_cause(data, cause):
    for read in (probe, samples_of):
        with pytest.raises(BadInputError, match=cause):
            read(data, "wav")


def test_limits_are_checked_without_decoding():
    frames_a_minute = 3000  # These are no GSM frames, so only counting them can tell their length.
    assert probe(bytes(33 * frames_a_minute * 30), "gsm") == pytest.approx(1800)
    with pytest.raises(BadInputError, match="30 minutes"):
        probe(bytes(33 * frames_a_minute * 31), "gsm")
    with pytest.raises(BadInputError, match="100 MB"):
        probe(bytes(MAX_BYTES + 1), "sln48")


def test_a_small_file_of_very_many_samples_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "_MOST_SAMPLES", 1_000_000)
    assert probe(by_sox(tmp_path, "-t", "flac", "-r", "48000"), "")
    with pytest.raises(BadInputError, match="more samples"):
        probe(by_sox(tmp_path, "-t", "flac", "-r", "48000", "-c", "8"), "")


def test_decoding_stops_at_the_limit_whatever_was_probed(monkeypatch):
    monkeypatch.setattr(audio, "MAX_SECONDS", 2)
    with pytest.raises(BadInputError, match="over the limit"):
        samples_of(LUNCH)


@given(st.lists(st.tuples(st.integers(0, 80), st.integers(0, 255)), max_size=4), st.integers(0, 4000))
def test_a_damaged_file_decodes_or_is_refused(changes, length):
    data = bytearray(LUNCH[:4000])
    for place, value in changes:
        data[place] = value
    try:
        probe(bytes(data[:length]), "wav")
        assert np.isfinite(samples_of(bytes(data[:length]), "wav")).all()
    except BadInputError:
        pass


@given(st.lists(st.integers(0, 8000), max_size=8))
def test_live_samples_do_not_depend_on_where_they_were_cut(cuts):
    data, stream = pcm()[20_000:28_000], PcmStream(8000)
    edges = [0, *sorted(cuts), len(data)]
    blocks = [stream.feed(data[start:end], False) for start, end in pairwise(edges)]
    assert np.array_equal(np.concatenate([*blocks, stream.feed(b"", True)]), PcmStream(8000).feed(data, True))


@pytest.mark.parametrize(
    ("filename", "media_type", "extension"),
    [("a.SLN16", "audio/basic", "sln16"), ("", "audio/32KADPCM", "726"), ("", "audio/x-gsm", "gsm"), ("a.wav", "", "")],
)
def test_clue_to_a_format_with_no_header(filename, media_type, extension):
    assert extension_for(filename, media_type) == extension

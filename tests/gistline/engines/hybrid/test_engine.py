"""The tiny model behind the real agents: stored, live and on Kafka, in a voice that it was not trained on."""

import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
import soxr
from rapidfuzz.distance import Levenshtein

from agents.chunking.audio import decode
from agents.confidence.calibration import Calibration
from agents.confidence.revision import revise
from devtools.deployment import wait_until
from gistline.engines import build_agent
from gistline.engines.hybrid import engine as hybrid
from gistline.settings import load_settings
from schemas.audio import RATE, Audio, Heard, Hypothesis, Window
from schemas.errors import SettingsError
from schemas.record import MAX_RECORD_BYTES
from schemas.speech import Partial
from streams.runtime.codec import encode
from tests.gistline.engines.hybrid.conftest import DIGITS, speak
from tests.support.samples import voicemail

LONG = np.random.default_rng(0).choice(DIGITS, 90).tolist()


def spoken(folder, text):
    return soxr.resample(
        np.concatenate(list(decode(speak(folder / "said.wav", text).read_bytes(), "wav"))), 16000, 8000
    )


def through(agents, samples, lane="short"):
    """What the confidence stage sends."""
    message, pcm = voicemail(lane=lane), (samples * 30000).astype("<i2").tobytes()
    records = [Audio(voicemail=message, index=0, data=pcm, last=True, encoding="pcm16")]
    for agent in agents:
        session = agent.open(message)
        records = [output for record in records for output in session.feed(record)]
        assert all(len(encode(record)) < MAX_RECORD_BYTES for record in records)
    return records


@pytest.mark.parametrize("lane", ["short", "live"])
def test_long_message_loses_and_doubles_nothing_where_it_is_cut(agents, lane, tmp_path):
    *partials, transcript = through(agents, spoken(tmp_path, " ".join(LONG)), lane)
    words = transcript.speech.words
    assert Levenshtein.distance([word.text for word in words], LONG) <= 2
    assert all(word.start < word.end <= after.start for word, after in pairwise(words))
    if lane == "live":
        counts = [len(partial.speech.words) for partial in partials if isinstance(partial, Partial)]
        assert len(counts) > 7
        assert counts == sorted(set(counts))
        assert partials[-1].speech.words == words


@pytest.mark.parametrize("lane", ["short", "live"])
def test_times_count_the_pauses_that_were_cut(agents, lane, tmp_path):
    first, second = spoken(tmp_path, "four one five nine"), spoken(tmp_path, "seven two six zero")
    words = through(agents, np.concatenate([np.zeros(8000), first, np.zeros(48000 - len(first)), second]), lane)[
        -1
    ].speech.words
    assert [word.text for word in words] == "four one five nine seven two six zero".split()
    assert [words[0].start, words[4].start] == pytest.approx([1, 7], abs=0.2)
    assert words[3].end < 4


def test_silence_is_no_speech(agents):
    (transcript,) = through(agents, np.zeros(16000))
    assert (transcript.speech.status, transcript.speech.words) == ("no_speech", [])


def test_voicemail_becomes_an_sms_through_kafka(trained, deployment, tmp_path):
    deployment.values |= trained.values
    deployment.smsc()
    deployment.worker()
    said = speak(tmp_path / "said.wav", "four one five two seven six zero one nine eight")
    assert deployment.run("submit", said, "--to", "+12025550100").returncode == 0
    assert "415-276-0198" in wait_until(deployment.handsets)[0]["text"]


def refusal(folder):
    with pytest.raises(SettingsError) as caught:
        build_agent("decoding", load_settings(None, {"recognition.engine": "hybrid", "recognition.model": str(folder)}))
    return str(caught.value)


def test_missing_model_or_extra_is_named(tmp_path, monkeypatch):
    assert "needs --model DIR" in refusal("")
    assert "holds no hybrid model" in refusal(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format": 99}))
    assert "has format 99, not 1" in refusal(tmp_path)
    monkeypatch.setattr(hybrid, "find_spec", lambda name: None)
    assert "'.[hybrid]'" in refusal(tmp_path)


@pytest.mark.parametrize("name", ["model.json", "lexicon.json", "graph.npz", "msg.onnx", "plp.weights"])
def test_half_copied_model_is_refused(trained, name, tmp_path):
    file = shutil.copytree(trained.folder, tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert "damaged or incomplete" in refusal(file.parent)


def test_number_is_doubtful_when_its_likely_digits_are_unlikely_to_be_all_right():
    calibration = Calibration(2.2, {})  # Each word is 90% likely.
    heard = [Heard(text, at, at + 1, {}) for at, text in enumerate("call four one five two please".split())]
    later = Hypothesis(voicemail=voicemail(), index=1, window=Window(0, 1), context_start=3 * RATE, words=heard[3:])
    words = list(map(calibration.word, revise(calibration, [*heard[:3], Heard("fine", 3, 4, {})], later)))
    assert [word.text for word in words] == [word.text for word in heard]
    assert [word.doubtful for word in words] == [False, True, True, True, True, False]
    assert words[1].confidence == pytest.approx(0.9**4, abs=0.01)

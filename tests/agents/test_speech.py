"""The four stages, with the real models."""

from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import orjson
import pytest

from agents.features.logmel import log_mel, power_spectra
from agents.shared.signals import waveform
from agents.shared.spoken_numbers import spoken_digits
from gistline.evaluation.words import word_error_rate
from schemas.audio import Array
from schemas.profile import Profile
from schemas.speech import Partial
from tests.support.needs import ROOT
from tests.support.recognition import RATE, example, file_pieces, hiss, read, spoken, stream_pieces, through, tone, wav

SCRIPTS = {row["id"]: row["text"] for row in map(orjson.loads, (ROOT / "examples/manifest.jsonl").open("rb"))}
NUMBER = "3125550186"
NO_SPEECH = {
    "zeros": np.zeros(10 * RATE),
    "one sample": np.zeros(1),
    "hiss": hiss(10, 0.02),
    "breathing": np.convolve(hiss(10, 0.02), np.ones(4), "same") * np.sin(np.arange(10 * RATE) / RATE * 1.5) ** 4,
    "click": np.concatenate([hiss(0.4), hiss(0.01, 0.4), hiss(0.6)]),
    "busy": tone(480, 620, on=0.5, off=0.5) + hiss(8),
    "faint busy": tone(480, 620, on=0.5, off=0.5, level=0.03) + hiss(8, 0.0003),
    "British busy": tone(400, on=0.375, off=0.375, level=0.03) + hiss(8, 0.0003),
    "dial": tone(350, 440),
    "fax": tone(1100, on=0.5, off=3) + hiss(8),
    "DTMF": tone(770, 1336, on=0.15, off=0.3) + hiss(8),
    "hum": tone(100, 200, 300, 400) + hiss(8),
}


def rows_of(folder):
    return [orjson.loads(line) for line in (folder / "manifest.jsonl").read_bytes().splitlines()]


@pytest.fixture(scope="module")
def boiler(recognise):
    return recognise(example("boiler"))


def test_a_voicemail_is_transcribed_with_times_and_a_sure_number(boiler):
    assert word_error_rate([(SCRIPTS["boiler"], boiler.text)]) < 0.08
    assert spoken_digits(boiler.text).endswith(NUMBER)
    assert not any(word.doubtful for word in boiler.words if spoken_digits(word.text))
    assert [word.start for word in boiler.words] == sorted(word.start for word in boiler.words)
    assert boiler.duration - 1.5 < boiler.words[-1].end <= boiler.duration


@pytest.mark.parametrize("name", NO_SPEECH)
def test_no_words_come_from_silence_noise_or_tones(recognise, name):
    speech = recognise(NO_SPEECH[name])
    assert (speech.status, speech.words) == ("no_speech", [])


@pytest.mark.parametrize("name", ["zeros", "busy", "fax", "DTMF"])
def test_nothing_is_added_by_what_follows_a_few_words(recognise, name):
    speech = recognise(np.concatenate([spoken("Call me tomorrow."), NO_SPEECH[name]]))
    assert speech.text.lower().strip(".") == "call me tomorrow"


def test_faint_speech_is_transcribed(recognise):
    faint = example("lunch") / 100
    assert word_error_rate([(SCRIPTS["lunch"], recognise(faint).text)]) < 0.15


@pytest.mark.parametrize(("name", "said"), [("whisper.wav", "Please call me back"), ("van.g729", "come by on Friday")])
def test_whisper_and_g729_are_transcribed(recognise, name, said):
    path = ROOT / "tests/field/audio" / name
    assert said in recognise(read(path.read_bytes(), path.suffix[1:])).text


def test_speech_that_is_not_understood_is_no_hang_up(recognise):
    assert recognise(example("lunch")[: 4 * RATE][::-1]).status == "ok"


@pytest.mark.parametrize("seconds", [61, 180])
def test_a_recording_cut_at_its_limit_keeps_every_word_once(recognise, boiler, seconds):
    once = example("boiler")
    cut = round((boiler.words[-1].start + 0.1) * RATE)
    speech = recognise(np.concatenate([np.tile(once, 8), once[:cut]])[-seconds * RATE :])
    repeats = (seconds * RATE - cut) // len(once)
    expected = [word.text for word in boiler.words] * (repeats + 1)
    whole = [word.text for word in speech.words if word.start > seconds - (cut + repeats * len(once)) / RATE - 0.2]
    assert word_error_rate([(" ".join(expected), " ".join(whole))]) < 0.06
    assert NUMBER in spoken_digits(" ".join(word.text for word in speech.words if word.end > seconds - 8))


def test_a_live_call_gives_partials_and_ends_with_the_same_words(stages, boiler):
    *partials, last = through(stream_pieces(example("boiler"), 320, lane="live"), *stages)
    assert all(isinstance(partial, Partial) for partial in partials)
    assert np.diff([0, *(partial.speech.duration for partial in partials)]).max() < 5
    assert word_error_rate([(boiler.text, last.speech.text)]) < 0.05
    assert spoken_digits(last.speech.text).endswith(NUMBER)


def test_features_of_version_1_are_still_decoded(stages):
    chunking, features, *rest = stages
    chunk, end = through(file_pieces(wav(example("boiler")[-8 * RATE :])), chunking)
    [window], power = features.process(chunk), power_spectra(waveform(chunk))
    mels = {f"mel{bins}": np.rint(log_mel(power, bins)[0] * 20).clip(-127, 127).astype(np.int8) for bins in (128, 80)}
    window.arrays = {name: Array(mel.shape, mel.tobytes(), 1 / 20) for name, mel in mels.items()}
    assert spoken_digits(through([window, end], *rest)[-1].speech.text).endswith(NUMBER)


def test_a_result_does_not_depend_on_what_else_is_being_decoded(recognise):
    sounds = [example("lunch")[: 4 * RATE], example("school")[: 4 * RATE] / 20]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(recognise, sounds * 2)) == [recognise(sound) for sound in sounds] * 2


@pytest.mark.parametrize("language", ["en", "es"])
def test_spanish_is_transcribed_in_spanish_whatever_the_mailbox_expects(recognise, language):
    text = "Hola, buenos días. Por favor, llámame mañana por la tarde cuando tengas un momento. Muchas gracias."
    speech = recognise(spoken(text, "es"), profile=Profile(language=language))
    assert word_error_rate([(text, speech.text)]) < 0.2


def test_short_english_does_not_drift_into_another_language(recognise, shared_data):
    for row in rows_of(shared_data / "calls-dev")[:12]:
        assert recognise(read((shared_data / "calls-dev" / row["audio"]).read_bytes())[: 3 * RATE // 2]).text.isascii()


def test_real_calls_match_the_float32_model(recognise, shared_data):
    folder = shared_data / "calls-dev"
    references = msgspec.json.Decoder().decode_lines((folder / "reference-float32.jsonl").read_bytes())[:6]
    pairs = [(row["transcript"], recognise((folder / f"{row['id']}.wav").read_bytes()).text) for row in references]
    assert word_error_rate(pairs) < 0.04


@pytest.mark.parametrize("name", ["jackson-03", "jackson-07", "jackson-11", "nicolas-06", "yweweler-06"])
def test_repeated_digits_are_all_heard(recognise, shared_data, name):
    [row] = [row for row in rows_of(shared_data / "digits-dev") if row["id"].endswith(name)]
    assert [spoken_digits(recognise((shared_data / "digits-dev" / row["audio"]).read_bytes()).text)] == row["phones"]


def test_the_quiet_recordings_are_hang_ups(recognise, shared_data):
    assert {recognise(path.read_bytes()).status for path in (shared_data / "quiet").glob("*.wav")} == {"no_speech"}

"""The trainer: its parts, stopping and starting, and bad input."""

import json

import numpy as np
import pytest

from agents.decoding.hybrid.phones import PHONES
from agents.shared.frames import HOP
from gistline.engines.hybrid.model_folder import load_recogniser
from gistline.engines.hybrid.training import augmentation, recipe
from gistline.engines.hybrid.training.perceptron import Perceptron
from gistline.engines.hybrid.training.plan import TrainingPlan
from gistline.settings import load_settings
from schemas.errors import BadInputError
from tests.gistline.engines.hybrid.conftest import TINY, speak, train


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    rows, labels = rng.standard_normal((30, 6), np.float32), rng.integers(len(PHONES), size=30)
    perceptron = Perceptron(rows, 5, rng)
    parameters = perceptron.state[0]
    parameters += rng.normal(0, 0.5, len(parameters))
    gradient, slopes = perceptron.gradient(rows, labels).copy(), []
    for place, value in enumerate(parameters.copy()):
        losses = []
        for parameters[place] in (value + 0.01, value - 0.01, value):
            losses.append(-perceptron(rows)[np.arange(30), labels].mean())
        slopes.append((losses[0] - losses[1]) / 0.02)
    np.testing.assert_allclose(gradient, slopes, atol=3e-4)


@pytest.mark.parametrize("change", ["room", "noise", "codec"])
def test_labels_stay_on_their_sounds_through_augmentation(change, monkeypatch):
    monkeypatch.setattr(augmentation, "_CHANCES", {name: name == change for name in augmentation._CHANCES})
    labels = np.repeat([0, 1, 0, 1], 60)
    tone = (np.sin(np.arange(len(labels) * HOP) * 0.4) * np.repeat(labels, HOP)).astype(np.float32)
    samples, moved = augmentation.augment(tone, labels, np.random.default_rng(3))
    levels = samples[: len(moved) * HOP].reshape(-1, HOP).std(axis=1)
    assert len(moved) != len(labels)
    assert ((levels > np.percentile(levels, 75) / 2) == moved).mean() > 0.96


def test_training_reports_progress_and_its_held_out_error(trained):
    report = json.loads(trained.result.stdout)
    assert report["validation_wer"] < 0.15
    assert (report["validation_words"], report["vocabulary"]) == (60, 10)
    assert report["parameters"] == sum((9 * width + 54) * 96 + 96 + 54 for width in (13, 28))
    assert "Epoch 8 of 8" in trained.result.stderr
    assert "Realigned" in trained.result.stderr


@pytest.fixture(scope="module")
def corpus(trained, tmp_path_factory):
    (text := tmp_path_factory.mktemp("text") / "text.csv").write_text("text\nPlease call me back on 555-0142 today.\n")
    return recipe.gather(trained.manifest, [text], TrainingPlan(), load_settings(), print)


def test_validation_speakers_are_not_trained_on_and_synthetic_speech_is(corpus):
    training, validation = ({each.recording.speaker for each in some} for some in corpus[:2])
    assert len(validation) == 1
    assert not training & validation
    assert [each.recording.words[:3] for each in corpus.training if each.recording.synthetic] == [
        ["please", "call", "me"]
    ]
    assert len(recipe.transcripts(corpus.training)) == 35


def test_stopped_training_carries_on_to_the_same_model_and_onnx_computes_it(corpus, tmp_path):
    corpus, plan, lines = corpus._replace(training=corpus.training[-4:]), TrainingPlan(epochs=4, hidden=8), []

    def stop(line):
        if line.startswith("Epoch 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recipe.train(corpus, tmp_path, plan, stop)
    recipe.train(corpus._replace(validation=corpus.validation[:1]), tmp_path, plan, lines.append)
    unbroken, streams = recipe.fit(corpus, plan, tmp_path / "other.npz", print), corpus.validation[0].streams

    assert lines[0] == "Carrying on after epoch 3."
    saved = load_recogniser(tmp_path).acoustics
    np.testing.assert_allclose(saved.log_posteriors(streams), unbroken.acoustics.log_posteriors(streams), atol=1e-4)
    recipe.fit(corpus, plan._replace(epochs=1), tmp_path / recipe.CHECKPOINT, lines.append)
    assert lines[-2] == "Aligning from a flat start."


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("audio\nsaid.wav", "line 2: each recording needs an `audio` path and its `text`"),
        ("audio,text\nsaid.wav,one\nlost.wav,two", "line 3: the audio file is missing"),
        ("audio,text\nmanifest.csv,one", "line 2: the file is not audio"),
        ("audio,text\nsaid.wav,one two", "at least two speakers"),
        ("audio,text", "at least two speakers"),
    ],
)
def test_bad_manifest_is_refused_with_its_cause(rows, message, tmp_path):
    speak(tmp_path / "said.wav", "one two")
    (tmp_path / "manifest.csv").write_text(rows)
    with pytest.raises(BadInputError, match=message):
        train(tmp_path / "manifest.csv", tmp_path / "model", *TINY)

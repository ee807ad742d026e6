"""Fitting, saving and loading the summary model."""

import io

import numpy as np
import pytest

from agents.summary.scorer import Scores, score
from gistline.engines.text.encoder import load_encoder
from gistline.engines.text.summariser import FILE_NAME, SHIPPED, load_summariser, save_summariser
from gistline.engines.text.training.examples import Example, Slot
from gistline.engines.text.training.summary import Lesson, count_terms, fit_layers, lesson, train_summary
from schemas.errors import SettingsError
from schemas.settings import Settings
from tests.agents.summary.support import read


def test_the_network_learns_a_target_that_depends_on_the_word_before():
    random = np.random.default_rng(1)

    def made():
        features = random.normal(size=(12, 8)).astype(np.float32)
        targets = np.zeros((12, len(Scores._fields)), np.float32)
        targets[1:, 0] = features[:-1, 0] > 0
        return Lesson(features, [0] * 6 + [1] * 6, targets)

    layers = fit_layers([made() for _ in range(200)])
    unseen = [made() for _ in range(20)]
    right = [(score(layers, new.features, new.sentences).fact > 0.5) == new.targets[:, 0] for new in unseen]
    assert np.mean(right) > 0.85


def test_a_lesson_shares_each_fact_among_its_tokens_and_marks_the_caller():
    slots = [Slot("caller", ["Ana"]), Slot("reason", ["boiler leaks"]), Slot("when", ["3:15"])]
    example = Example(id="1", text="It's Ana. The boiler leaks. Come at quarter past three.", caller="Ana", slots=slots)
    targets = Scores(*lesson(example, load_encoder(Settings()), count_terms([example])).targets.T)
    assert targets.fact.tolist() == [0, 0, 0, 0.5, 0.5, 0, 0, 1]
    assert targets.name.tolist() == [0, 1, 0, 0, 0, 0, 0, 0]


def test_messages_without_facts_fit_the_term_weights_and_keep_the_shipped_scorer(tmp_path):
    examples = [Example(id=str(n), text=f"The turbine is {'down' if n else 'vibrating'}.") for n in range(20)]
    save_summariser(train_summary(examples, load_encoder(Settings()), 1), tmp_path)
    model = load_summariser(tmp_path)
    assert [model.collection.rarity(token) for token in read("turbine vibrating").tokens] == [0, 1]
    assert np.array_equal(model.layers.token, load_summariser(SHIPPED).layers.token)


def test_a_missing_damaged_or_newer_model_is_refused_with_its_cause(tmp_path):
    newer = io.BytesIO()
    np.savez(newer, format=99)
    for data, cause in ((None, "Cannot read"), (b"junk", "damaged"), (newer.getvalue(), "format 99")):
        if data:
            (tmp_path / FILE_NAME).write_bytes(data)
        with pytest.raises(SettingsError, match=cause):
            load_summariser(tmp_path)

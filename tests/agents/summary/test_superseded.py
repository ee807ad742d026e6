"""The learnt search for values that no longer hold, and its training."""

import numpy as np
import pytest

from agents.summary.recurrent import Weights, forward
from gistline.engines.text.encoder import load_encoder
from gistline.engines.text.training import superseded
from gistline.engines.text.training.examples import Example, Slot, read_examples
from schemas.settings import Settings
from tests.agents.summary.support import PADDING, finish, sms
from tests.support.needs import ROOT


@pytest.mark.parametrize(
    ("said", "old", "new"),
    [
        ("The survey is on Monday. Leave the gate open. Oh dear, did I say Monday? It's Thursday.", "Mon", "Thu"),
        ("Your ticket says Tuesday, but the part came late. You can have the bike on Saturday.", "Tue", "Sat"),
        ("Choir starts at 7 now. We had it at 8:30, but the hall shuts early.", "8:30", "7"),
        ("The repair comes to $240. The tyres are fine. Oh, I left off the labor, it's $315 in all.", "240", "$315"),
    ],
)
def test_an_old_value_is_left_out_however_it_is_worded(said, old, new):
    text = sms(f"Hi, it's Ana. {said}{PADDING}")
    assert new in text
    assert old not in text


@pytest.mark.parametrize(
    "said",
    [
        "The rehearsal is on Thursday and the concert is on Saturday.",
        "I can do Monday or Wednesday, whichever suits you.",
        "The deposit is $200 and the balance is $900.",
        "I was going to call on Monday.",
        "Doors open at 6:30 and we start at 7:15.",
    ],
)
def test_values_that_all_hold_are_all_shown(said):
    assert sms(f"Hi, it's Ana. {said}").rstrip(".") == f"Hi, it's Ana. {said}".rstrip(".")


@pytest.mark.parametrize(
    ("said", "digits"),
    [
        ("Your letter gives 504-555-0131, but that's our old shop. The right number is 504-555-0186.", ["5045550186"]),
        ("My desk is 504-555-0131. Actually, take my cell as well, 504-555-0186.", ["5045550131", "5045550186"]),
    ],
)
def test_only_a_number_that_was_given_up_is_dropped(said, digits):
    assert [phone.digits for phone in finish(f"Hi, it's Ana. {said}").gist.phones] == digits


def test_a_lesson_marks_whole_mentions_in_either_form():
    slots = [Slot("when", ["5:30"])]
    example = Example(id="1", text="Come at five, no, at five thirty.", slots=slots, reject=["5"])
    stale, wanted = superseded.lesson(example, load_encoder(Settings())).targets.T
    assert (stale.tolist(), wanted.tolist()) == ([0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 1])


def test_the_gradients_are_those_of_the_loss(monkeypatch):
    monkeypatch.setattr(superseded, "_DROPOUT", 0)
    random = np.random.default_rng(0)
    weights = Weights(*(matrix.astype(float) for matrix in superseded.untrained(5, random)))
    lesson = superseded.Lesson(random.normal(size=(9, 5)), random.integers(0, 2, (9, 2)))

    def loss(changed):
        chances = forward(changed, lesson.features).chances
        return -(np.log(np.where(lesson.targets, chances, 1 - chances)) * [1, 0.2]).sum()

    for name, gradient in superseded.gradients(weights, random, [lesson])._asdict().items():
        step = 1e-7 * random.normal(size=gradient.shape)
        rise = loss(weights._replace(**{name: getattr(weights, name) + step})) - loss(weights)
        assert rise == pytest.approx((gradient * step).sum(), rel=1e-2), name


def test_the_corpus_has_enough_to_learn_from_and_no_copies():
    examples = read_examples([ROOT / "corpus/revisions"])
    assert len({one.id for one in examples}) == len({one.text for one in examples}) == len(examples)
    assert sum(bool(one.reject) for one in examples) > 1.5 * superseded.LEAST_WITH_REJECTS

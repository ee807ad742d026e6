import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from agents.category.categoriser import Calibration
from agents.category.features import BUCKETS, features_of
from gistline.cli import cli
from gistline.engines.text.categoriser import FILE_NAME
from gistline.engines.text.summariser import load_collection
from gistline.engines.text.training.category import FOLDS, _calibrate, deal_folds
from gistline.engines.text.training.linear import _RIDGE, Design
from schemas.errors import BadInputError

DESKS = {"technical": "Engineering", "family": "home", "friends": "home"}


def train(tmp_path, rows, *options, out="models"):
    with (tmp_path / "ours.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    arguments = ["train", "text", str(tmp_path / "ours.csv"), "--out", str(tmp_path / out), *options]
    return CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout


def test_an_operators_own_labels_are_learnt_and_the_rest_is_kept(tmp_path, corpus, labeller, label):
    rows = [(one.text, DESKS[one.category], "no") for one in corpus if one.category in DESKS and one.slots][:80]
    spanish = ("Hola, soy tu hermana, llámame por favor.", "home", "no")
    report = json.loads(train(tmp_path, [("text", "category", "spam"), *rows, spanish], "--json"))
    assert (report["messages"], report["not_english"], list(report["learnt"])) == (81, 1, ["category"])
    assert report["learnt"]["category"]["held_out_accuracy"] > 0.85

    text = "Hi, it's Ola. The build fails on the staging server and the logs show a timeout."
    own = labeller(model=str(tmp_path / "models"))(text)
    assert list(own.categories) == ["engineering", "home"]
    assert (own.priorities, own.spam_probability) == (label(text).priorities, label(text).spam_probability)
    assert load_collection(tmp_path / "models").messages == 81


def test_training_twice_writes_the_same_categoriser(tmp_path, corpus):
    rows = [("text", "priority", "category", "spam")]
    spam, genuine = (
        [one for one in corpus if one.spam][:5],
        [one for one in corpus if one.category == "office" and one.slots][:30],
    )
    rows += [(one.text, one.priority, one.category, one.spam) for one in spam + genuine]
    options = "--order 5 --smoothing good-turing --representation char".split()
    said = [train(tmp_path, rows, *options, out=out) for out in ("first", "second")]
    assert "right on held-out messages (genuine 30, spam 5)" in said[0]
    assert (tmp_path / "first" / FILE_NAME).read_bytes() == (tmp_path / "second" / FILE_NAME).read_bytes()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(f"Call me at {n}", "sales") for n in range(9)] + [("Call me", "sale")], "'sale' has 1"),
        ([(f"Call me at {n}", "sales") for n in range(9)] + [("Call me", "other")] * 9, "'other' has 1"),
        ([("Call me", f"label {n}") for n in range(51)], "the limit is 50"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused_and_nothing_is_written(tmp_path, rows, message):
    with pytest.raises(BadInputError, match=message):
        train(tmp_path, [("text", "category"), *rows])
    assert not (tmp_path / "models").exists()


def test_the_solver_agrees_with_ridge_regression_in_closed_form(corpus, encoder):
    features = [features_of(one.text, encoder) for one in corpus[:30]]
    design, used = Design(features), np.arange(30) < 20
    targets = np.array([[one.priority == "high"] for one in corpus[:30]], np.float32)
    linear = design.linear(design.solve(targets, used[:, None]))

    sparse = np.zeros((30, BUCKETS))
    for row, one in zip(sparse, features, strict=True):
        row[one.buckets] = linear.scaling.sparse(one)
    matrix = np.hstack([[linear.scaling.dense(one) for one in features], sparse])
    kernel = matrix @ matrix[used].T
    exact = kernel @ np.linalg.solve(kernel[used] + _RIDGE * np.eye(20), targets[used] - targets[used].mean())
    assert np.array([linear.scores(one) for one in features]) == pytest.approx(exact, abs=0.01)


def test_calibration_recovers_the_odds_that_made_the_labels():
    random = np.random.default_rng(0)
    scores, truth = random.normal(size=(4000, 3, 2)), Calibration(np.array([2.0, 0.5]), np.array([1.0, 0.0, -1.0]))
    classes = (truth.probabilities(scores).cumsum(axis=1) < random.random((4000, 1))).sum(axis=1)
    assert _calibrate(scores, classes).probabilities(scores) == pytest.approx(truth.probabilities(scores), abs=0.05)


def test_copies_of_a_message_are_never_on_both_sides_of_a_fold():
    texts, classes = [f"message {n % 10}" for n in range(40)], np.arange(40) % 2
    folds = deal_folds(texts, classes)
    assert len(set(zip(texts, folds, strict=True))) == 10
    assert len(set(zip(classes, folds, strict=True))) == 2 * FOLDS


def test_train_offers_each_trainer():
    commands = CliRunner().invoke(cli, ["train", "--help"], catch_exceptions=False).stdout.split("Commands:")[1]
    assert [line.split()[0] for line in commands.strip().splitlines()] == ["text", "tagger", "acoustic"]

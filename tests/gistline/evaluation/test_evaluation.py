import json
import socket
import subprocess
import sys

import jiwer
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from msgspec import to_builtins
from PIL import Image

from gistline.cli import cli
from gistline.engines.text.training.slots import shows
from gistline.evaluation.words import word_error_rate
from schemas.errors import BadInputError
from tests.support.needs import ROOT


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in to_builtins(rows)))
    return path


def evaluate(*arguments, status=0):
    result = CliRunner().invoke(cli, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


sentence = st.lists(st.sampled_from(["call", "me", "back", "soon"]), min_size=1, max_size=9).map(" ".join)


@given(st.lists(st.tuples(sentence, sentence), min_size=1, max_size=4))
def test_word_error_rate_agrees_with_jiwer(pairs):
    assert word_error_rate(pairs) == pytest.approx(jiwer.wer(*map(list, zip(*pairs, strict=True))))


@pytest.mark.parametrize(
    ("heard", "errors"),
    [("its ZOE at 555-0120", 0), ("Uh, it's Zoë at 555 0121.", 1), ("It's Joe 555-0120", 2), ("", 10)],
)
def test_spelling_of_numbers_is_no_error_and_a_wrong_digit_is_one(heard, errors):
    assert word_error_rate([("Um, it's Zoë at five five five, oh one twenty.", heard)]) == errors / 10


@pytest.mark.parametrize(
    ("sms", "fact", "kind", "shown"),
    [
        ("Appt Tue 3:15", "Tuesday", "when", True),
        ("At 15:00", "three", "when", True),
        ("At 3:15pm", "3:15 p.m.", "when", True),
        ("At 3:15", "3:50", "when", False),
        ("At Rita's", "Rita", "where", True),
        ("Anastasia: hi", "Ana", "caller", False),
        ("Owes $1,400", "1400", "amount", True),
        ("Call 202-555-0120", "555", "amount", False),
        ("Order AB 12-34", "AB1234", "reference", True),
        ("Call +44 7700 900281", "07700900281", "phone", True),
        ("Call (202) 555-0120", "12025550120", "phone", True),
        ("Call 202-555-0120", "0120", "phone", False),
        ("Call 555-0120", "2025550120", "phone", False),
        ("Call 202-555-0120", "202-555-0120", "", True),
    ],
)
def test_what_counts_as_shown(sms, fact, kind, shown):
    assert shows(sms, fact, kind) is shown


LABELLED = [
    {"id": "a", "text": "Call Ana on Friday", "priority": "high", "facts": "Ana|Friday", "reject": "Monday"},
    {"id": "b", "text": "Ring 555 0120", "priority": "low", "facts": "ring", "phones": ["5550120"]},
    {"id": "c", "text": "Never heard", "priority": "low", "category": "[bold]sales"},
]
RESULTS = [
    {"id": "b", "duration": 2, "transcript": "Ring 555 0121", "priority": "low", "sms": {"text": "Ring 555-0121"}},
    {"id": "a", "duration": 2, "transcript": "Call Ana on Friday", "priority": "low", "sms": {"text": "Ana Mon Fri"}},
]


def test_results_are_measured_and_a_missing_one_is_wrong(tmp_path):
    arguments = write(tmp_path / "true.jsonl", LABELLED), "--results", write(tmp_path / "out.jsonl", RESULTS)
    found = evaluate(*arguments, "--json", status=1)
    assert (found["failed"], found["wer"], found["phones_exact"], found["spam"]) == (1, round(3 / 14, 4), 0.5, None)
    assert found["slot_error"] == {
        "slots": 4,
        "missing": 1,
        "superseded": 1,
        "rate": 0.5,
        "kept": {"phone": 0, "reason": 1},
    }
    assert found["priority"] == {
        "messages": 3,
        "accuracy": 0.3333,
        "confusion": {"high": {"(none)": 0, "high": 0, "low": 1}, "low": {"(none)": 1, "high": 0, "low": 1}},
    }
    said = evaluate(*arguments, status=1)
    assert all(part in said for part in ("Word error rate: 21.4%", "Slot error: 50.0%", "[bold]sales"))


@pytest.mark.parametrize(
    ("labelled", "results", "message"),
    [
        (LABELLED * 2, RESULTS, "2 messages have the id"),
        (LABELLED, [{"id": "z"}], "No result in"),
        (LABELLED, [{"id": "a", "sms": "Hi"}], "line 1: not a result record"),
    ],
)
def test_results_that_do_not_belong_are_refused(tmp_path, labelled, results, message):
    with pytest.raises(BadInputError, match=message):
        evaluate(write(tmp_path / "true.jsonl", labelled), "--results", write(tmp_path / "out.jsonl", results))


def test_both_experiments_are_run_and_drawn(tmp_path, corpus):
    genuine = [one for one in corpus if one.slots]
    training, tests = write(tmp_path / "training.jsonl", genuine[:90]), write(tmp_path / "tests.jsonl", genuine[90:98])
    nonsense = {"duration": 1, "transcript": "banana", "words": [{"text": "banana"}]}
    heard = write(tmp_path / "heard.jsonl", [{"id": one.id} | nonsense for one in genuine[90:98]])
    found = evaluate(tests, "--results", heard, "--grid", training, "--compression", "--charts", tmp_path, "--json")

    assert len(found["grid"]) == 2 * 2 * 4 * 4
    assert {len(line["accuracies"]) for line in found["grid"]} == {7}
    totals = {"true": 0, "recognised": 0}
    for line in found["grid"]:
        totals[line["text"]] += sum(line["accuracies"])
    assert totals["true"] > totals["recognised"]
    curves = {(line["text"], line["method"]): line["slot_errors"] for line in found["compression"]}
    assert curves["true", "phrases"]["1.0"] < curves["true", "phrases"]["0.1"] < curves["recognised", "phrases"]["1.0"]
    for name in ("grid-priority", "grid-category", "compression"):
        with Image.open(tmp_path / f"{name}.png") as image:
            assert len(image.getcolors()) > 20


def test_the_grid_refuses_to_test_on_its_training_messages(tmp_path, corpus):
    with pytest.raises(BadInputError, match="2 of the test messages are also training messages"):
        evaluate(write(tmp_path / "tests.jsonl", corpus[:2]), "--grid", ROOT / "corpus")


def test_recordings_are_recognised_and_nothing_reaches_the_configured_smsc(tmp_path):
    example = json.loads((ROOT / "examples/manifest.jsonl").read_text("utf-8").splitlines()[0])
    row = {"audio": str(ROOT / "examples" / example["audio"]), "text": example["text"]}
    with socket.create_server(("127.0.0.1", 0)) as smsc:
        setting = f"delivery.smsc=smpp://user:secret@127.0.0.1:{smsc.getsockname()[1]}"
        command = [sys.executable, "-m", "gistline", "evaluate", write(tmp_path / "calls.jsonl", [row])]
        found = json.loads(subprocess.check_output([*command, "--set", setting, "--json"]))
        smsc.setblocking(False)
        with pytest.raises(BlockingIOError):
            smsc.accept()
    assert found["failed"] == 0
    assert found["wer"] < 0.15


def test_the_figures_agree_with_the_outside_scorer(tmp_path, shared_data):
    manifest, results = shared_data / "written-dev/manifest.jsonl", tmp_path / "results.jsonl"
    results.write_bytes(CliRunner().invoke(cli, ["summarize", str(manifest), "--json"]).stdout_bytes)
    scorer = shared_data.parent / "tools/score.py"
    theirs = json.loads(subprocess.check_output([sys.executable, scorer, "text", manifest, results]))
    ours = evaluate(manifest, "--results", results, "--json")
    assert ours["slot_error"]["rate"] == pytest.approx(theirs["slot_error"], abs=0.01)
    assert (ours["priority"]["accuracy"], ours["category"]["accuracy"]) == (theirs["priority"], theirs["category"])

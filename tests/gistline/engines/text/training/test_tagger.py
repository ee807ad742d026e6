"""Fine-tuning the tagger, and building what it learnt into a graph."""

import json

import numpy as np
import pytest
import safetensors.numpy
from click.testing import CliRunner

from agents.shared.tagger import Tags, windows
from gistline.cli import cli
from gistline.engines.text.flow import TextFlow
from gistline.engines.text.tagger import FILE_NAME, SHIPPED, load_tagger, read_adapter
from gistline.engines.text.training import tagger as training
from gistline.engines.text.training.examples import Example, Slot, read_examples
from gistline.engines.text.training.targets import targets_of
from gistline.settings import load_settings
from schemas.errors import BadInputError, SettingsError

TEXTS = [f"Hello there. Zebra {word} now." for word in "runs sits eats naps hops wins sings waits digs hums".split()]


def column(example, name):
    return np.nan_to_num(targets_of(example).tags[:, Tags._fields.index(name)], nan=-1).tolist()


def test_only_what_was_labelled_is_taught():
    example = Example(id="1", text="It's Ana. The van is ready. Bye.", spans={"keep": [(10, 26)]}, priority="low")
    assert column(example, "keep") == [0, 0, 1, 1, 1, 1, 0]
    assert column(example, "closes") == [-1, -1, 0, 0, 0, 1, -1]
    assert set(column(example, "caller")) == {-1}
    assert targets_of(example).answers == {"priority": 2}


def test_an_operators_facts_teach_their_own_words():
    text = "It's Ana here again today. The boiler is leaking."
    example = Example(id="1", text=text, caller="Ana", slots=[Slot("reason", ["leaking"])], category="repairs")
    assert column(example, "key") == [0, 0, 0, 0, 0, 0, 0, 0, 1]
    assert column(example, "caller") == [0, 1, 0, 0, 0, 0, 0, 0, 0]
    assert targets_of(example).answers == {}


@pytest.mark.parametrize("spans", [{"keep": [[0, 99]]}, {"kept": []}, "keep"])
def test_bad_spans_are_refused_with_their_line(tmp_path, spans):
    (tmp_path / "ours.jsonl").write_text(json.dumps({"text": "Call me.", "spans": spans}))
    with pytest.raises(BadInputError, match=r"line 1: .*span"):
        read_examples([tmp_path / "ours.jsonl"])


@pytest.mark.parametrize("count", [1, 380, 381, 5000])
def test_windows_answer_for_each_piece_once_and_fit_the_model(count):
    found = list(windows([[at + 10] for at in range(count)]))
    assert [piece for ids, own in found for piece in ids[own]] == list(range(10, count + 10))
    assert max(len(ids) for ids, _ in found) <= 512


def test_a_stopped_run_carries_on_to_the_same_model_which_the_graph_then_computes(tmp_path, monkeypatch):
    rows = [{"text": text, "priority": "high", "spans": {"caller": [[13, 18]]}} for text in TEXTS]
    (tmp_path / "ours.jsonl").write_text("\n".join(map(json.dumps, rows)))
    examples, lines = read_examples([tmp_path / "ours.jsonl"]), []
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "_WARM_UP_STEPS", 2)

    def stop(line):
        if line.startswith("Step 6 "):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train_tagger(examples, read_adapter(SHIPPED), 12, tmp_path / "resumed", tmp_path / "work", stop)
    training.train_tagger(examples, read_adapter(SHIPPED), 12, tmp_path / "resumed", tmp_path / "work", lines.append)
    assert lines[0].startswith("Step 6 of 12")

    out = tmp_path / "whole"
    command = ["train", "tagger", str(tmp_path / "ours.jsonl"), "--out", str(out), "--epochs", "12"]
    assert "Learnt from 10 messages" in CliRunner().invoke(cli, command, catch_exceptions=False).stdout
    assert [path.name for path in out.iterdir()] == [FILE_NAME]
    assert (out / FILE_NAME).read_bytes() == (tmp_path / "resumed" / FILE_NAME).read_bytes()

    settings = load_settings(flags={"summary.model": str(out), "models_dir": str(tmp_path / "built")})
    tagging = load_tagger(settings)("Hello there. Zebra jumps now.".split())
    assert [tags.caller > 0.5 for tags in tagging.words] == [False, False, True, False, False]
    assert TextFlow(settings)("Hello there. Zebra jumps now.").labels.priority == "high"


@pytest.mark.parametrize(
    ("content", "cause"), [(b"junk", "damaged"), (safetensors.numpy.save({}, {"format": "99"}), "format 99")]
)
def test_a_damaged_or_newer_adapter_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / FILE_NAME).write_bytes(content)
    with pytest.raises(SettingsError, match=cause):
        read_adapter(tmp_path / FILE_NAME)

"""A folder that a released `train text` wrote still opens, and labels as it did."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

from gistline.engines.text.summariser import FILE_NAME, load_collection
from schemas.errors import SettingsError

FOLDER = Path(__file__).parent / "text-model-1"


def test_its_classifiers_overrule_the_tagger_as_before(labeller):
    then = json.loads((FOLDER / "labels.json").read_text("utf-8"))
    for method, priorities in then["priorities"].items():
        assert labeller(model=str(FOLDER), method=method)(then["text"]).priorities == pytest.approx(
            priorities, abs=0.03
        )


def test_its_term_weights_open_and_the_log_says_what_gave_way(caplog):
    collection = load_collection(FOLDER)
    assert (collection.messages, collection.counts["the"] > 1000) == (2219, True)
    assert "gistline train tagger" in caplog.text


def test_missing_damaged_or_newer_term_weights_are_refused_with_their_cause(tmp_path):
    newer = io.BytesIO()
    np.savez(newer, format=99)
    for data, cause in ((None, "Cannot read"), (b"junk", "damaged"), (newer.getvalue(), "format 99")):
        if data:
            (tmp_path / FILE_NAME).write_bytes(data)
        with pytest.raises(SettingsError, match=cause):
            load_collection(tmp_path)

"""Fits the weights that judge listed names, and prints those that calibrate unlisted ones.

Run it when the encoder changes. It uses `benchmarks.spoken_names`, but never the held-out part.
"""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from agents.confidence.names import are_names
from agents.decoding.parakeet import recogniser, spotting_weights
from agents.decoding.parakeet.candidates import Candidate, Decoded, candidates, sound_measures
from agents.decoding.parakeet.spotting import Judge
from agents.decoding.parakeet.vocabulary import Vocabulary
from benchmarks.names import LINES, Row, audio_of, holds, rows_of, through, words_in
from benchmarks.spoken_names import lines_of, manifest_of
from gistline.engines import build_agent
from gistline.settings import load_settings

Example = tuple[dict[str, float], bool]
Weights = dict[str, list[float]]
Window = tuple[Row, Decoded]

PARTS = ("tuning", "greetings", "mentions")
_HIDDEN = 12
_DECAY = {"BY_TEXT": 3e-4, "BY_SOUND": 3e-3}
_FORCED = 8
_NAME_MEASURES = ("entropy", "unfinished")


def decode() -> list[Window]:
    stages = [build_agent(stage, load_settings()) for stage in ("chunking", "features", "decoding")]
    windows = []
    for row in (row for part in PARTS for row in rows_of(manifest_of(part))):
        with mock.patch.object(recogniser, "spot", wraps=recogniser.spot) as spot:
            through(audio_of(row["audio"]), *stages)
        windows += [(row, call.args[0]) for call in spot.call_args_list if call.args[0].words]
    return windows


def is_right(row: Row, decoded: Decoded, candidate: Candidate) -> bool:
    """Whether the entry was said, and would take the place of no word that was rightly heard before it."""
    said, entry = words_in(row["text"]), words_in(candidate.entry.text)
    if not holds(row["text"], candidate.entry.text):
        return False
    before, [first, *_] = said[: said.index(entry[0])][-2:], words_in(decoded.words[candidate.span.start].text)
    return first not in before


def proposals(windows: list[Window]) -> Iterator[tuple[Row, Decoded, list[Candidate]]]:
    """Each window meets a vocabulary that holds its name, and so also every rival that one without it would offer."""
    for start in range(0, len(windows), LINES // 2):
        group, chance = windows[start : start + LINES // 2], random.Random(start)
        others = chance.sample([*lines_of("people"), *lines_of("phrases")], LINES // 2)
        vocabulary = Vocabulary([*(row["full_name"] for row, _ in group), *others])
        for row, decoded in group:
            found = candidates(decoded, vocabulary)
            yield row, decoded, [one for one in found if not holds(decoded.text(one.span), one.entry.text)]


def fit(examples: list[Example], hidden: int, decay: float) -> Weights:
    """A perceptron with one hidden layer beside a direct path, as `Judge` reads it."""
    names = list(examples[0][0])
    values = np.array([[measures[name] for name in names] for measures, _ in examples], float)
    right = np.array([label for _, label in examples], float)
    mean, scale = values.mean(axis=0), values.std(axis=0) + 1e-9
    inputs = np.column_stack([(values - mean) / scale, np.ones(len(values))])
    shape = (len(names) + 2, hidden + 1)  # The last two rows are the bias and the output.
    decays = np.tile([*[decay] * hidden, 1e-4], (shape[0], 1))

    def loss(flat: Any) -> tuple[float, Any]:
        weights = flat.reshape(shape)
        sums = inputs @ weights[:-1]
        units = np.tanh(sums[:, :-1])
        odds = units @ weights[-1, :-1] + sums[:, -1]
        errors = (expit(odds) - right) / len(right)
        back = np.column_stack([errors[:, None] * weights[-1, :-1] * (1 - units**2), errors])
        gradient = np.vstack([inputs.T @ back, [*(errors @ units), 0]]) + decays * weights
        return np.mean(np.logaddexp(0, odds) - right * odds) + (decays * weights**2).sum() / 2, gradient.ravel()

    start = np.random.default_rng(0).normal(0, 0.2, shape).ravel()
    *rows, bias, output = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x.reshape(shape)
    unscaled = np.array(rows) / scale[:, None]
    table = {"bias": bias - mean @ unscaled, "output": output[:-1], **dict(zip(names, unscaled, strict=True))}
    return {name: row.round(3).tolist() for name, row in table.items()}


def sound_examples(row: Row, decoded: Decoded, found: list[Candidate], by_text: Judge) -> Iterator[Example]:
    best: dict[tuple[int, str], Candidate] = {}
    for _, one in sorted(zip(by_text([one.measures for one in found]), found, strict=True), key=lambda pair: -pair[0]):
        best.setdefault((one.span.start, one.entry.text), one)
    for one in list(best.values())[:_FORCED]:
        if forced := decoded.forced(one.span, one.entry.text):
            yield one.measures | sound_measures(decoded, one.span, forced), is_right(row, decoded, one)


def name_examples(windows: list[Window]) -> Iterator[Example]:
    for row, decoded in windows:
        for word, is_name in zip(decoded.words, are_names(decoded.words), strict=True):
            if is_name:
                yield {name: word.evidence[name] for name in _NAME_MEASURES}, holds(row["text"], word.text)


def write(tables: dict[str, Weights]) -> None:
    lines = [
        '"""Written by `devtools/name_weights.py`, from synthetic speech. `candidates` has the measures."""',
        "",
        "# ruff: noqa: E501",
        "# fmt: off",
    ]
    for table, rows in tables.items():
        lines += [f"{table} = {{", *(f'    "{name}": {row},' for name, row in rows.items()), "}"]
    Path(spotting_weights.__file__).write_text("\n".join(lines) + "\n")


def main() -> None:
    windows = decode()
    proposed = list(proposals(windows))
    examples = [(one.measures, is_right(row, decoded, one)) for row, decoded, found in proposed for one in found]
    by_text = fit(examples, _HIDDEN, _DECAY["BY_TEXT"])
    examples = [example for window in proposed for example in sound_examples(*window, Judge(by_text))]
    write({"BY_TEXT": by_text, "BY_SOUND": fit(examples, _HIDDEN, _DECAY["BY_SOUND"])})
    print("For the names' calibration:", fit(list(name_examples(windows)), 0, 0))


if __name__ == "__main__":
    main()

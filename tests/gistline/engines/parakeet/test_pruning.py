"""Pruning, on an encoder of two small layers with random weights."""

import numpy as np
import pytest
import torch

from benchmarks.operations import operations_per_row
from devtools.pruning.gradients import DifferentiableEncoder
from devtools.pruning.importance import score
from devtools.pruning.selection import select
from gistline.engines.parakeet.conformer import BLOCKS, Conformer, Weights
from gistline.engines.parakeet.pruning import kept, shipped
from gistline.engines.shared.graph import writing
from gistline.engines.shared.runtime import load_network, load_on_first_call

WIDTH, HEADS, NEURONS = 32, 4, 64
CONFIG = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": 2,
    "num_mel_bins": 16,
    "subsampling_conv_channels": 32,
    "scale_input": False,
}
SHAPES = {
    "layers.0": (32, 1, 3, 3), "layers.2": (32, 1, 3, 3), "layers.3": (32, 32, 1, 1), "layers.5": (32, 1, 3, 3),
    "layers.6": (32, 32, 1, 1), "linear": (WIDTH, 64), "linear1": (NEURONS, WIDTH), "linear2": (WIDTH, NEURONS),
    "pointwise_conv1": (2 * WIDTH, WIDTH), "depthwise_conv": (WIDTH, 9), "pointwise_conv2": (WIDTH, WIDTH),
    "_proj": (WIDTH, WIDTH),
}  # fmt: skip
MEL = np.random.default_rng(0).standard_normal((256, 16), np.float32)


class RandomTensors:
    def keys(self):
        return []

    def get_tensor(self, name):
        layer, _, part = name.rpartition(".")
        shape = next((shape for end, shape in SHAPES.items() if layer.endswith(end)), (WIDTH,))
        values = np.random.default_rng(list(name.encode())).standard_normal(shape, np.float32)
        if part == "bias":
            return values.ravel()[: shape[0]] / 10
        return values / np.float32(np.prod(shape[1:]) ** 0.5) if len(shape) > 1 else np.exp(values / 4)


def build(path, pruning):
    with writing(path) as graph:
        *_, last = Conformer(graph, Weights(RandomTensors()), CONFIG, pruning).layers()
        graph.output("frames", last)
    return path


def random_pruning(seed):
    random, pruning = np.random.default_rng(seed), {}
    for name in (f"{layer}.{block}" for layer in range(2) for block in BLOCKS):
        units = NEURONS if "feed" in name else WIDTH
        groups = HEADS if "attn" in name else units
        keep = np.repeat(random.permutation(groups) < random.integers(1, groups), units // groups)
        pruning[name] = np.where(keep, np.nan, random.normal(0, 0.3, units)).astype(np.float16)
    return pruning


def run(path):
    return load_network(path)(mel=MEL)[0][0]


def error(found, expected):
    return np.mean((found - expected) ** 2) / expected.var()


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return build(tmp_path_factory.mktemp("full") / "full.onnx", {})


@pytest.mark.parametrize("seed", range(5))
def test_a_pruned_graph_is_the_full_one_with_some_units_held(full, tmp_path, seed):
    pruning = random_pruning(seed)
    blocks = [torch.from_numpy(block).float() for block in pruning.values()]
    expected = DifferentiableEncoder(full)(MEL, lambda at, units: units.where(blocks[at].isnan(), blocks[at])).numpy()
    pruned = build(tmp_path / "pruned.onnx", pruning)
    assert error(run(pruned), expected) < 0.005
    assert error(run(full), expected) > 0.05
    assert operations_per_row(pruned) < operations_per_row(full)


def test_operations_are_two_for_each_weight_of_a_product(full):
    assert operations_per_row(full) == 2 * (64 * WIDTH + 2 * (4 * NEURONS * WIDTH + 7 * WIDTH * WIDTH))


def test_a_unit_that_the_decoder_never_feels_scores_nothing(full):
    def without_first_neurons(mel, adjust):
        heard = torch.arange(NEURONS) >= 8
        return DifferentiableEncoder(full)(mel, lambda at, units: adjust(at, units) * (heard if at == 0 else 1))

    scores = score(without_first_neurons, lambda output: [(1, output)], [MEL])
    assert np.flatnonzero(scores.sensitivity == 0).tolist() == list(range(8))
    assert scores.variance.min() > 0


def share_kept(pruning):
    rows = {"self_attn": 4, "conv": 3}
    weights = [rows.get(name.partition(".")[2], 2) * np.isnan(block) for name, block in pruning.items()]
    return np.concatenate(weights).sum() / (24 * (4 * 4096 + 7 * 1024))


@pytest.mark.parametrize("share", [0.3, 0.8])
def test_selection_keeps_whole_heads_and_the_best_neurons_within_its_share(share):
    importance = np.random.default_rng(0).lognormal(0, 2, 24 * 10_240)
    pruning = select(np.ones_like(importance), importance, share)
    assert share - 0.002 < share_kept(pruning) <= share
    held = pruning["0.feed_forward1"] == 1
    assert importance[:4096][~held].min() > importance[:4096][held].max()
    assert {len(kept(block)) % 128 for name, block in pruning.items() if "attn" in name} == {0}


def test_the_shipped_list_keeps_the_documented_share():
    assert share_kept(shipped()) == pytest.approx(0.8, abs=0.002)


def test_a_network_that_is_never_called_is_never_read(tmp_path, full):
    network = load_on_first_call(tmp_path / "late.onnx")
    build(tmp_path / "late.onnx", {})
    assert np.array_equal(network(mel=MEL)[0][0], run(full))

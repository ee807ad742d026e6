import platform
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from agents.features.logmel import log_mel, power_spectra
from gistline.engines.shared import runtime
from gistline.engines.shared.cache import ensure
from gistline.engines.shared.detector import PUBLISHED
from gistline.engines.shared.graph import writing
from schemas.errors import GistlineError
from schemas.settings import Settings
from tests.support.needs import ROOT, need
from tests.support.recognition import example


def write(folder):
    (folder / "weights").write_text("whole")


def test_a_build_that_was_killed_leaves_nothing_that_is_used(tmp_path):
    script = f"""
import os
from gistline.engines.shared.cache import Settings, ensure
ensure(Settings(models_dir={str(tmp_path)!r}), "m.1", lambda folder: ((folder / "half").touch(), os._exit(9)))"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 9
    assert [path.name for path in ensure(Settings(models_dir=str(tmp_path)), "m.1", write).iterdir()] == ["weights"]


def test_concurrent_builds_make_one_model(tmp_path):
    builds, together = [], threading.Barrier(6)

    def get(_):
        together.wait()
        folder = ensure(Settings(models_dir=str(tmp_path)), "m.1", lambda empty: builds.append(write(empty)))
        return (folder / "weights").read_text()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(get, range(6))) == ["whole"] * 6
    assert len(builds) == 1


def test_a_copied_folder_is_used_without_writing_to_it(tmp_path):
    (tmp_path / "m.1").mkdir()
    assert ensure(Settings(models_dir=str(tmp_path)), "m.1", pytest.fail) == tmp_path / "m.1"
    assert [path.name for path in tmp_path.iterdir()] == ["m.1"]


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(GistlineError, match=r"Cannot build the model m\.1 in .*file"):
        ensure(Settings(models_dir=str(tmp_path / "file")), "m.1", write)


def test_the_probe_is_the_product_that_models_use(tmp_path):
    with writing(tmp_path / "probe.onnx") as graph:
        graph.output("sums", graph.linear(graph.input("values", ["rows", 16]), np.ones((16, 16), np.float32)))
    assert (tmp_path / "probe.onnx").read_bytes() == runtime._PROBE.read_bytes()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an older x86 processor")
def test_weights_packed_here_give_right_products_on_avx2_without_vnni(tmp_path):
    weight = np.random.default_rng(0).uniform(0.8, 1, (96, 256)).astype(np.float32)
    with writing(tmp_path / "plain.onnx") as graph:
        graph.output("sums", graph.linear(graph.input("values", ["rows", 256]), weight))
    runtime.save_packed(tmp_path / "plain.onnx", tmp_path / "packed.onnx")
    script = f"""
import numpy
from gistline.engines.shared.runtime import load_network, overflows
assert overflows()
print(*load_network({str(tmp_path / "packed.onnx")!r})(values=numpy.ones((8, 256), "f"))[0][0])"""
    sums = subprocess.check_output([need("qemu-x86_64"), "-cpu", "Haswell", sys.executable, "-c", script], cwd=ROOT)
    assert list(map(float, sums.split())) == pytest.approx(weight.sum(axis=1), rel=0.002)


def test_the_rewritten_detector_matches_the_published_one(chunking):
    samples = np.repeat(example("lunch"), 2)[: 576 * 100].reshape(-1, 576)
    state = np.zeros((1, 1, 128), np.float32)
    expected = runtime.load_network(PUBLISHED)(input=samples, h=state, c=state)[0]
    [encoded] = chunking._detector.encoder(samples=samples)
    assert expected.min() < 0.2 < 0.8 < expected.max()
    assert chunking._detector.recurrent(encoded=encoded, hidden=state, cell=state)[0][:, 0] == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("bins", [80, 128])
def test_features_match_the_reference_implementation(bins):
    """The file holds a signal, and what `ParakeetFeatureExtractor(feature_size=bins)` of transformers 5 made of it."""
    reference = np.load(Path(__file__).with_name("reference-features.npz"))
    assert log_mel(power_spectra(reference["samples"]), bins)[0] == pytest.approx(reference[f"mel{bins}"], abs=2e-3)

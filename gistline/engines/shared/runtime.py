"""Loads an ONNX graph so that threads share its weights, and each call keeps to one core."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from agents.shared.signals import Network

_PROBE = Path(__file__).with_name("probe.onnx")
"""`Graph.linear` with a square of ones: it adds up its input, with every weight at the top of the int8 range."""
_PROBE_WIDTH = 16


def _open(path: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    options.intra_op_num_threads = 1
    # Windows differ in length, so a memory plan kept for each length would only pile up.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


@cache
def overflows() -> bool:
    """Whether this processor gets full-range int8 products wrong: x86 without VNNI adds pairs of them in 16 bits.

    Asking the kernel is surer than reading processor flags. One row and many rows take different kernels.
    """
    probe = _open(_PROBE, onnxruntime.SessionOptions())
    sums = (probe.run(None, {"values": np.ones((rows, _PROBE_WIDTH), np.float32)})[0] for rows in (1, 16))
    return not all(np.allclose(found, _PROBE_WIDTH, rtol=0.01) for found in sums)


def load_network(path: Path) -> Network:
    options = onnxruntime.SessionOptions()
    # This makes weights unsigned as they load, for a kernel that is exact on any x86 but half as fast as VNNI's.
    options.add_session_config_entry("session.x64quantprecision", str(int(overflows())))
    session = _open(path, options)
    return lambda **inputs: session.run(None, inputs)


def load_on_first_call(path: Path) -> Network:
    """For a network that most workers never call. Without VNNI, loading one copies all of its weights."""
    lock, loaded = threading.Lock(), cache(load_network)

    def network(**inputs: Any) -> list[Any]:
        with lock:
            ready = loaded(path)
        return ready(**inputs)

    return network


def save_packed(source: Path, target: Path) -> None:
    """Copy a graph, adding its weights in the order that this processor's kernel reads them.

    Those are then mapped from the file: processes share them, and a model takes no memory until it is used.
    A processor that wants another order ignores them, and packs its own copy.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", f"{target.stem}.weights"
    )
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    _open(source, options)

"""Fetches and loads the sentence encoder: all-MiniLM-L6-v2 (Apache 2.0), in Xenova's int8 ONNX export."""

import functools
import shutil
import threading
from pathlib import Path

from agents.shared.encoder import LAYERS, Encoder
from gistline.engines.shared.cache import download, ensure
from schemas.settings import Settings

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_INNER_LAYERS = LAYERS[:-1]
_loading = threading.Lock()


def prepare_encoder(settings: Settings) -> Path:
    return ensure(settings, f"minilm-{_REVISION[:8]}-layers-{''.join(map(str, _INNER_LAYERS))}", _build)


def load_encoder(settings: Settings) -> Encoder:
    """One encoder serves the whole process, also when its stages load side by side."""
    with _loading:
        return _load(prepare_encoder(settings))


def _build(folder: Path) -> None:
    """Make the inner layers outputs too."""
    import onnx

    model = onnx.load(download(_REPOSITORY, _REVISION, "onnx/model_quantized.onnx"))
    for place, layer in enumerate(_INNER_LAYERS):
        name = f"/encoder/layer.{layer}/output/LayerNorm/Add_1_output_0"
        model.graph.output.insert(place, onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    onnx.save(model, folder / "model.onnx")
    shutil.copyfile(download(_REPOSITORY, _REVISION, "tokenizer.json"), folder / "tokenizer.json")


@functools.cache
def _load(folder: Path) -> Encoder:
    from tokenizers import Tokenizer

    from gistline.engines.shared.runtime import load_network

    tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
    tokenizer.padding = tokenizer.truncation = None
    return Encoder(load_network(folder / "model.onnx"), tokenizer.compile())

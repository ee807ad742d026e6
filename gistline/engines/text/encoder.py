"""Fetches and loads the sentence encoder: all-MiniLM-L6-v2 (Apache 2.0), in Xenova's int8 ONNX export."""

import shutil
from pathlib import Path

from agents.category.encoder import LAYERS, Encoder
from gistline.engines.shared.cache import download, ensure
from gistline.engines.text.tagger import load_tokenizer
from schemas.settings import Settings

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_INNER_LAYERS = LAYERS[:-1]


def prepare_encoder(settings: Settings) -> Path:
    return ensure(settings, f"minilm-{_REVISION[:8]}-layers-{''.join(map(str, _INNER_LAYERS))}", _build)


def load_encoder(settings: Settings) -> Encoder:
    from gistline.engines.shared.runtime import load_network

    folder = prepare_encoder(settings)
    return Encoder(load_network(folder / "model.onnx"), load_tokenizer(folder / "tokenizer.json"))


def _build(folder: Path) -> None:
    """Make the inner layers outputs too."""
    import onnx

    model = onnx.load(download(_REPOSITORY, _REVISION, "onnx/model_quantized.onnx"))
    for place, layer in enumerate(_INNER_LAYERS):
        name = f"/encoder/layer.{layer}/output/LayerNorm/Add_1_output_0"
        model.graph.output.insert(place, onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    onnx.save(model, folder / "model.onnx")
    shutil.copyfile(download(_REPOSITORY, _REVISION, "tokenizer.json"), folder / "tokenizer.json")

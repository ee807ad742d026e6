"""Builds the tagger from the published base model and an adapter, and loads it. Neither needs PyTorch."""

import functools
import hashlib
import shutil
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

from agents.shared.tagger import Tagger
from gistline.engines.shared.cache import ensure
from schemas.errors import SettingsError
from schemas.settings import Settings

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

    from gistline.engines.text.roberta import Adapter

FILE_NAME = "tagger.safetensors"
SHIPPED = Path(__file__).with_name("shipped") / FILE_NAME
_FORMAT = "1"  # Also stands for the base model, and for the meaning of each output.
_loading = threading.Lock()


def save_adapter(adapter: "Adapter", folder: Path) -> None:
    """A worker that starts meanwhile reads the old file or the new one, never half of it."""
    partial = folder / f"{FILE_NAME}.partial"
    halves = {name: array.astype(np.float16) for name, array in adapter.items()}
    partial.write_bytes(safetensors.numpy.save(halves, {"format": _FORMAT}))
    partial.replace(folder / FILE_NAME)


def read_adapter(path: Path) -> "Adapter":
    try:
        with safetensors.safe_open(path, "np") as file:
            found = (file.metadata() or {}).get("format")
            if found != _FORMAT:
                raise SettingsError(f"{path} has format {found}, but this Gistline reads {_FORMAT}. Train it again.")
            return {name: array.astype(np.float32) for name, array in safetensors.numpy.load_file(path).items()}
    except safetensors.SafetensorError as error:
        raise SettingsError(f"{path} is damaged, or `gistline train tagger` did not write it.") from error


def adapter_path(settings: Settings) -> Path:
    """The operator's own, if the folder `summary.model` has one."""
    own = Path(settings.summary.model).expanduser() / FILE_NAME
    return own if settings.summary.model and own.exists() else SHIPPED


def prepare_tagger(settings: Settings) -> Path:
    adapter = adapter_path(settings)
    digest = hashlib.sha256(adapter.read_bytes()).hexdigest()[:12]
    return ensure(settings, f"tagger-{_FORMAT}-{digest}", functools.partial(_build, adapter))


def load_tagger(settings: Settings) -> Tagger:
    """One tagger serves the whole process, also when its stages load side by side."""
    with _loading:
        return _load(prepare_tagger(settings))


def load_tokenizer(path: Path) -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


def _build(adapter_file: Path, folder: Path) -> None:
    from gistline.engines.shared.graph import writing
    from gistline.engines.shared.runtime import save_packed
    from gistline.engines.text import roberta

    adapter = read_adapter(adapter_file)
    shutil.copyfile(roberta.tokenizer_file(), folder / "tokenizer.json")
    with roberta.base_weights() as base, TemporaryDirectory(dir=folder) as scratch:
        plain = Path(scratch, "plain.onnx")
        with writing(plain) as graph:
            top = roberta.encode(graph, base, roberta.embed(graph, base), range(roberta.TUNED_LAYERS.stop), adapter)
            graph.output("logits", roberta.head(graph, top, adapter))
        save_packed(plain, folder / "model.onnx")


@functools.cache
def _load(folder: Path) -> Tagger:
    from gistline.engines.shared.runtime import load_network

    return Tagger(load_network(folder / "model.onnx"), load_tokenizer(folder / "tokenizer.json"))

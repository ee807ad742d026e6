"""The categoriser's file: gzipped MessagePack of a format version and the model, with arrays in NumPy's format."""

import gzip
import io
import zlib
from pathlib import Path

import msgspec
import numpy as np

from agents.category.categoriser import Categoriser
from schemas.errors import SettingsError

FILE_NAME = "category.model"
SHIPPED = Path(__file__).parent / "shipped"
_VERSION = 2
"""Also stands for the features and the encoder that a model was fitted to. In 1, no linear scorer is missing."""


def save_categoriser(categoriser: Categoriser, folder: Path) -> None:
    """A worker that starts meanwhile reads the old file or the new one, never half of it."""
    partial = folder / f"{FILE_NAME}.partial"
    partial.write_bytes(gzip.compress(msgspec.msgpack.encode((_VERSION, categoriser), enc_hook=_pack), mtime=0))
    partial.replace(folder / FILE_NAME)


def load_categoriser(folder: Path = SHIPPED) -> Categoriser:
    path = folder / FILE_NAME
    try:
        version, model = msgspec.msgpack.decode(gzip.decompress(path.read_bytes()), type=tuple[int, msgspec.Raw])
        if version > _VERSION:
            raise SettingsError(f"{path} has format {version}, but this Gistline reads up to {_VERSION}.")
        return msgspec.msgpack.decode(model, type=Categoriser, dec_hook=lambda _, data: np.load(io.BytesIO(data)))
    except FileNotFoundError:
        raise SettingsError(f"There is no {FILE_NAME} in {folder}. `gistline train text` writes one.") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise SettingsError(f"{path} is not a readable categoriser: {error}.") from None


def _pack(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()

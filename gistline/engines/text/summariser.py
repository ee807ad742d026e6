"""The file of term weights: a NumPy archive of plain arrays, with a format version."""

import io
import logging
import zipfile
from pathlib import Path

import numpy as np

from agents.summary.weights import Collection
from schemas.errors import SettingsError

SHIPPED = Path(__file__).with_name("shipped")
FILE_NAME = "summary.npz"
_FORMAT = 2
"""Format 1 also holds a scorer of key facts, whose work the tagger does."""

log = logging.getLogger(__name__)


def save_collection(collection: Collection, folder: Path) -> None:
    """A worker that starts meanwhile reads the old file or the new one, never half of it."""
    terms, file = sorted(collection.counts), io.BytesIO()
    np.savez_compressed(
        file,
        allow_pickle=False,
        format=_FORMAT,
        messages=collection.messages,
        terms=np.array(terms, str),
        counts=np.array([collection.counts[term] for term in terms], np.int32),
        entities=np.array(sorted(collection.entities), str),
    )
    partial = folder / f"{FILE_NAME}.partial"
    partial.write_bytes(file.getvalue())
    partial.replace(folder / FILE_NAME)


def load_collection(folder: Path) -> Collection:
    path = folder / FILE_NAME
    try:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as arrays:
            if arrays["format"] > _FORMAT:
                raise SettingsError(f"{path} has format {arrays['format']}, but this Gistline reads up to {_FORMAT}.")
            if arrays["format"] == 1:
                log.warning(
                    "%s: its term weights are used, but its scorer of key facts gives way to the tagger. "
                    "`gistline train tagger` teaches the tagger your own facts.",
                    path,
                )
            counts = dict(zip(arrays["terms"].tolist(), arrays["counts"].tolist(), strict=True))
            return Collection(int(arrays["messages"]), counts, frozenset(arrays["entities"].tolist()))
    except OSError as error:
        raise SettingsError(f"Cannot read the summary model {path}: {error.strerror}.") from error
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise SettingsError(f"{path} is damaged, or `gistline train` did not write it.") from error

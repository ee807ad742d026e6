"""The folder of built models. A model appears there whole or not at all, whoever else is building it."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs

from schemas.errors import GistlineError
from schemas.settings import Settings


def models_dir(settings: Settings) -> Path:
    return Path(settings.models_dir).expanduser() if settings.models_dir else platformdirs.user_cache_path("gistline")


def ensure(settings: Settings, name: str, build: Callable[[Path], None]) -> Path:
    """Return the model's folder, first calling `build` on an empty one if it is missing.

    `name` must change whenever the files that `build` writes would give other results.
    """
    folder = models_dir(settings) / name
    if folder.is_dir():
        return folder
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{name}.lock")):
            if not folder.is_dir():
                _build_whole(folder, build)
    except OSError as error:
        raise GistlineError(
            f"Cannot build the model {name} in {folder.parent}: {error.strerror or error}.\n"
            "Run `gistline models` as a user who may write there, or set GISTLINE_MODELS_DIR."
        ) from error
    return folder


def _build_whole(folder: Path, build: Callable[[Path], None]) -> None:
    """The folder gets its name only when every file is on disk. What a killed build left is thrown away."""
    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        for path in filter(Path.is_file, partial.rglob("*")):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def download(repository: str, revision: str, filename: str) -> Path:
    """Fetch one file of a pinned revision into the Hugging Face cache, with a progress bar."""
    import httpx
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, filename, revision=revision))
    except (OSError, httpx.HTTPError) as error:
        raise GistlineError(
            f"Cannot download {filename} of {repository} from Hugging Face: {str(error).splitlines()[0]}\n"
            "With no internet here, run `gistline models` elsewhere, copy its folder and set GISTLINE_MODELS_DIR."
        ) from error

"""Reads and writes the summary model's file."""

from pathlib import Path

from agents.summary.model import SummaryModel
from schemas.errors import SettingsError

SHIPPED = Path(__file__).with_name("shipped")
FILE_NAME = "summary.npz"


def save_summariser(model: SummaryModel, folder: Path) -> None:
    """A worker that starts meanwhile reads the old file or the new one, never half of it."""
    partial = folder / f"{FILE_NAME}.partial"
    partial.write_bytes(model.to_bytes())
    partial.replace(folder / FILE_NAME)


def load_summariser(folder: Path) -> SummaryModel:
    try:
        return SummaryModel.from_bytes((folder / FILE_NAME).read_bytes())
    except OSError as error:
        raise SettingsError(f"Cannot read the summary model {folder / FILE_NAME}: {error.strerror}.") from error

"""The decoding stage: each window's features become words."""

from collections.abc import Callable

from agents.agent import Filtered, OutputFilter
from agents.shared.signals import hypothesis
from schemas.audio import End, Features, Heard
from schemas.record import Record


class DecodingAgent(Filtered[Features | End]):
    """Windows are decoded one by one, never in a batch, so no text depends on what else is being decoded."""

    def __init__(self, recognise: Callable[[Features], list[Heard]], new_filter: Callable[[], OutputFilter]) -> None:
        """`recognise` gives times as seconds into the features."""
        self._recognise = recognise
        self._new_filter = new_filter

    def new_filter(self) -> OutputFilter:
        return self._new_filter()

    def process(self, record: Features | End) -> list[Record]:
        return [record if isinstance(record, End) else hypothesis(record, self._recognise(record))]

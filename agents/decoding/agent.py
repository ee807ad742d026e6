"""The decoding stage: each window's features become words."""

from collections.abc import Callable

from agents.agent import Stateless
from agents.shared.signals import hypothesis
from schemas.audio import End, Features, Heard
from schemas.record import Record


class DecodingAgent(Stateless[Features | End]):
    """Windows are decoded one by one, never in a batch, so no text depends on what else is being decoded."""

    def __init__(self, recognise: Callable[[Features], list[Heard]]) -> None:
        """`recognise` gives times as seconds into the features."""
        self._recognise = recognise

    def process(self, record: Features | End) -> list[Record]:
        return [record if isinstance(record, End) else hypothesis(record, self._recognise(record))]

"""The category stage: from `summaries` to `notifications`."""

from collections.abc import Iterator

from msgspec.structs import replace

from agents.agent import Stateless
from agents.category.categoriser import Categoriser, can_label
from agents.shared.encoder import Encoder
from schemas.notification import Labels, Notification
from schemas.summary import Summary


class CategoryAgent(Stateless[Summary]):
    """Guesses nothing about a voicemail with no words, or in another language."""

    def __init__(self, categoriser: Categoriser, encoder: Encoder | None) -> None:
        self._categoriser = categoriser
        self._encoder = encoder

    def process(self, record: Summary) -> Iterator[Notification]:
        text = record.speech.text
        readable = record.speech.status == "ok" and can_label(text)
        labels = self._categoriser.label(text, self._encoder) if readable else Labels()
        if record.voicemail.urgent:
            labels = replace(labels, priority="high")
        yield Notification(voicemail=record.voicemail, speech=record.speech, gist=record.gist, labels=labels)

"""The category stage: from `summaries` to `notifications`."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from agents.agent import Stateless
from agents.category.categoriser import Categoriser, can_label, foreign_labels, labels_of
from agents.category.encoder import Encoder
from agents.shared.tagger import Tagging
from schemas.notification import Labels, Notification
from schemas.summary import Summary


class CategoryAgent(Stateless[Summary]):
    """Guesses nothing about a voicemail with no words, and only urgency about one in another language."""

    def __init__(
        self, categoriser: Categoriser, tagger: Callable[[Sequence[str]], Tagging] | None, encoder: Encoder | None
    ) -> None:
        """With no tagger, its assessments are ignored. It is called only for a record that carries none."""
        self._categoriser = categoriser
        self._tagger = tagger
        self._encoder = encoder

    def process(self, record: Summary) -> Iterator[Notification]:
        labels = self._labels(record)
        if record.voicemail.urgent:
            labels = replace(labels, priority="high")
        yield Notification(voicemail=record.voicemail, speech=record.speech, gist=record.gist, labels=labels)

    def _labels(self, record: Summary) -> Labels:
        text, tagged = record.speech.text, None
        if record.speech.status != "ok" or not any(map(str.isalpha, text)):
            return Labels()
        if self._tagger:
            tagged = record.assessment or self._tagger([word.text for word in record.speech.words]).assessment
        if can_label(text):
            return labels_of(self._categoriser.assess(text, tagged, self._encoder))
        return foreign_labels(tagged) if tagged else Labels()

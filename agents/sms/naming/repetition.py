"""A name that is said twice is written as it was better heard."""

from collections.abc import Sequence

from agents.shared.names import ALIKE, NEARLY_THE_SAME, is_introduced, likeness, sound_the_same
from agents.sms.naming.parts import Part
from schemas.speech import Word


def take_surer_mention(part: Part, words: Sequence[Word], start: int) -> None:
    """Look from `start` on. A name that is only like it may be another's, unless the caller says it is theirs."""
    for at, word in enumerate(words[start:], start):
        text = word.text.strip(",.;:!?")
        if word.confidence <= part.confidence or not text[:1].isupper() or text.isupper():
            continue
        same = text == part.text or (part.doubtful and sound_the_same(text, part.text))
        if same or (likeness(text, part.text) >= (ALIKE if part.doubtful else NEARLY_THE_SAME) and _is_own(words, at)):
            part.settle(text, doubtful=word.doubtful)
            part.confidence = word.confidence


def _is_own(words: Sequence[Word], at: int) -> bool:
    """As in "again, this is Marta", for either word of "Marta Krol"."""
    before = [word.text for word in words[max(at - 5, 0) : at]]
    follows_first_name = bool(before) and before[-1].istitle() and before[-1].isalpha()
    return is_introduced(before) or (follows_first_name and is_introduced(before[:-1]))

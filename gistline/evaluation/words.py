"""Word error rate, blind to case, punctuation, fillers and the way that a number is written."""

from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein

from gistline.engines.text.training.slots import pieces

_FILLERS = frozenset("ah eh er erm hmm mm uh uhh um umm".split())


def spoken_words(text: str) -> list[str]:
    """Each digit counts as a word, so that one wrong digit in a phone number is one error."""
    return [word for piece in pieces(text) if piece not in _FILLERS for word in (piece if piece.isdigit() else [piece])]


def word_error_rate(pairs: Iterable[tuple[str, str]]) -> float | None:
    """Substitutions, deletions and insertions for each word said, over pairs of what was said and what was heard."""
    errors = total = 0
    for said, heard in pairs:
        reference = spoken_words(said)
        errors += Levenshtein.distance(reference, spoken_words(heard))
        total += len(reference)
    return errors / total if total else None

"""What can be done for a message that is not in English: its numbers, its caller and a rough ranking of its words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from text_to_num import alpha2digit

from agents.shared.phones import digits_of
from agents.summary.lexicon import words
from agents.summary.tokens import Kind, Token, is_proper, merge, spell, stretches

_LANGUAGES = ("es", "fr", "de", "it", "pt", "nl")
_ANDS = words("y et e")
_NEGATORS = words("no pas nicht kein keine não non niet nie ne не нет inte ikke nu nem ei")
_INTRODUCTION = re.compile(
    r"(?:^| )(?:soy|habla|me llamo|c'est|je suis|je m'appelle|ici|hier ist|hier spricht|ich bin|sono|mi chiamo|sou [oa]"
    r"|aqui é [oa]|dit is|je spreekt met|det är|det er|mówi|tady|это)$"
)
_LEAST_DIGITS = 6


def _dictations(tokens: Sequence[Token], language: str) -> Iterator[tuple[int, int, str]]:
    """Each long run of a language's number words: its start, its end and its digits."""

    def is_numeric(at: int) -> bool:
        key = tokens[at].key
        return key in _ANDS or (not key[0].isdigit() and alpha2digit(key, language, 0).isdigit())

    for numeric, group in groupby(range(len(tokens)), is_numeric):
        places = [at for at in group if tokens[at].key not in _ANDS]
        if numeric and len(places) > 3:
            start, end = places[0], places[-1] + 1
            written = alpha2digit(spell(tokens[start:end]), language, 0)
            if not re.search(r"[^\d\W]", written) and len(digits_of(written)) >= _LEAST_DIGITS:
                yield start, end, digits_of(written)


def write_dictated_numbers(tokens: Sequence[Token]) -> list[Token]:
    """Write "seis uno dos, cinco cinco..." as one numeral. Where languages share number words, the longest run wins."""
    found = sorted(
        (run for language in _LANGUAGES for run in _dictations(tokens, language)), key=lambda r: (r[0], -r[1])
    )
    written: list[Token] = []
    done = 0
    for start, end, digits in found:
        if start >= done:
            written += [*tokens[done:start], merge(tokens[start:end], digits, Kind.WORD)]
            done = end
    return [*written, *tokens[done:]]


def foreign_caller(tokens: Sequence[Token]) -> range:
    """The capitalised words after "soy", "c'est" and the like, near the start."""
    for name in stretches([is_proper(tokens, at) for at in range(min(len(tokens), 14))]):
        if _INTRODUCTION.search(spell(tokens[max(name.start - 3, 0) : name.start])):
            return range(name.start, next((at + 1 for at in name if tokens[at].mark), name.stop))
    return range(0)


def foreign_worths(tokens: Sequence[Token]) -> list[float]:
    """Values and negations first, then long words and early ones. A sentence of one or two words is a courtesy."""
    sentences = list(accumulate((token.ends_sentence for token in tokens[:-1]), initial=0))
    sizes = Counter(sentences)
    worths = []
    for at, token in enumerate(tokens):
        wordy = -0.02 if sizes[sentences[at]] <= 2 else 0.01 * min(len(token.text), 8) * (1 + 30 / (30 + at))
        worths.append(wordy + 0.4 * (token.kind is not Kind.WORD or token.key in _NEGATORS))
    return worths

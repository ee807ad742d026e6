"""The words of a heard name, while they are being improved."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from agents.shared.names import NEARLY_THE_SAME, RELATIONS, in_mixed_case, is_title, likeness, sound_the_same
from schemas.speech import Word
from schemas.summary import Gist, Name, Term

MOST_WORDS = 6
"""Of a longer name, only so many words are compared."""


@dataclass
class Part:
    term: Term
    text: str
    """Empty once it has been joined to the part before."""
    confidence: float
    doubtful: bool

    def settle(self, text: str, *, doubtful: bool = False) -> None:
        self.text, self.doubtful = text, doubtful


def parts_of(name: Name, gist: Gist, words: Sequence[Word]) -> list[Part]:
    terms = [term for term in gist.terms if name.start <= term.start < name.end]
    return [Part(term, term.text, words[term.start].confidence, words[term.start].doubtful) for term in terms]


def proper_parts(parts: Sequence[Part]) -> list[Part]:
    """Without "Dr." or "Aunt"."""
    proper = [part for part in parts if part.text and not is_title(part.text) and part.text.lower() not in RELATIONS]
    return proper[:MOST_WORDS]


def respell(parts: Sequence[Part], spellings: Sequence[str]) -> None:
    """Write each part as the one of `spellings` that sounds the same, or nearly so if the part is doubtful."""
    for part in proper_parts(parts) if spellings else ():
        best = max(spellings, key=lambda word: likeness(part.text, word))
        close = part.doubtful and len(part.text) > 3 and likeness(part.text, best) >= NEARLY_THE_SAME
        if close or sound_the_same(part.text, best):
            part.settle(part.text if best.lower() == part.text.lower() else in_mixed_case(best))


def rewritten(gist: Gist, name: Name, parts: Sequence[Part]) -> tuple[Gist, Name]:
    """The gist with the name's terms as they now stand, and that name. Only its last word carries the doubt."""
    heard = [term.text for term in gist.terms if name.start <= term.start < name.end]
    doubtful = any(part.doubtful for part in parts)
    if not parts or (heard == [part.text for part in parts] and (doubtful or not name.doubtful)):
        return gist, name
    *others, last = [replace(part.term, text=part.text, doubtful=False) for part in parts if part.text]
    last = replace(last, mark=parts[-1].term.mark, end=parts[-1].term.end, doubtful=doubtful)
    # An aside is counted in terms, and the name may now have fewer.
    before = [replace(term, skip=0) for term in gist.terms if term.start < name.start]
    after = [term for term in gist.terms if term.start > parts[-1].term.start]
    text = " ".join([*(term.text + term.mark for term in others), last.text])
    return replace(gist, terms=[*before, *others, last, *after]), Name(text, name.start, last.end, doubtful)

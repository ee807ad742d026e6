"""Tokens, which each step of the summary stage rewrites, and the steps that clear away hesitations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise
from statistics import fmean

from agents.shared.names import TITLES
from agents.shared.spoken_numbers import is_number_word
from agents.shared.tagger import Tags
from agents.summary.lexicon import CONJUNCTIONS, FUNCTION_WORDS, NEGATORS, SUBJECTS, words
from schemas.speech import Word

_MARKS = ".,;:!?…—–"
_QUOTES = '"“”„«»'
_FILLER = re.compile(r"[Uu]+[hm]+|[Ee]rm?|[Aa]h+|[Ee]h|[Hh]m+|[Mm]h?m+|[Oo]ch|[Aa]r?gh|UM|UH")
_ASIDES = [("you", "know"), ("i", "mean"), ("like",), ("you", "see")]
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]")
_FUSED_EXTENSION = re.compile(r"(?i)(x|ext)\.?(\d{2,6})")
_LONGEST_WORD = 80
_PAUSE_SECONDS = 0.5
_NEGATION_REACH = 12
_MEANT_TWICE = words("had that is very so bye no knock")
_UNTAGGED = Tags()


class Kind(Enum):
    WORD = auto()
    PHONE = auto()
    DAY = auto()
    MONTH = auto()
    DATE = auto()
    TIME = auto()
    AMOUNT = auto()
    NUMBER = auto()
    REFERENCE = auto()


@dataclass(slots=True)
class Token:
    """A word, or several that are written as one, from `speech.words[start:end]`."""

    text: str
    mark: str
    """The punctuation after it."""
    start: int
    end: int
    confidence: float = 1.0
    doubtful: bool = False
    kind: Kind = Kind.WORD
    tags: Tags = _UNTAGGED
    superseded: bool = False
    """A value that no longer holds, but could not be struck out."""
    key: str = field(init=False)
    """The text as word lists have it."""

    def __post_init__(self) -> None:
        self.key = self.text.lower().replace("’", "'")

    @property
    def ends_sentence(self) -> bool:
        return self.mark.endswith((".", "!", "?", "…"))

    @property
    def capitalised(self) -> bool:
        return self.text[:1].isupper() and self.key.partition("'")[0] != "i"


def merge(tokens: Sequence[Token], text: str, kind: Kind) -> Token:
    """One token in place of several. It is as sure as the least sure of them."""
    confidence, doubtful = min(t.confidence for t in tokens), any(t.doubtful for t in tokens)
    first, last = tokens[0], tokens[-1]
    tags = Tags(*map(fmean, zip(*(token.tags for token in tokens), strict=True)))
    tags = tags._replace(opens=first.tags.opens, closes=last.tags.closes)
    return Token(text, last.mark, first.start, last.end, confidence, doubtful, kind, tags)


def stretches(flags: Sequence[bool]) -> list[range]:
    """Each longest stretch of places whose flags are true."""
    edges = [at for at, (before, flag) in enumerate(pairwise([False, *flags, False])) if before != flag]
    return list(map(range, edges[::2], edges[1::2]))


def key_at(tokens: Sequence[Token], index: int) -> str:
    return tokens[index].key if 0 <= index < len(tokens) else ""


def next_key(tokens: Sequence[Token], index: int) -> str:
    """The key at `index`, unless punctuation divides that token from the one before."""
    return key_at(tokens, index) if 0 < index < len(tokens) and not tokens[index - 1].mark else ""


def starts_sentence(tokens: Sequence[Token], index: int) -> bool:
    return index == 0 or tokens[index - 1].ends_sentence


def is_proper(tokens: Sequence[Token], index: int) -> bool:
    """Whether a word has a capital that the start of a sentence does not explain."""
    return tokens[index].kind is Kind.WORD and tokens[index].capitalised and not starts_sentence(tokens, index)


def phrase(tokens: Sequence[Token]) -> str:
    """The tokens as text, without the last one's punctuation."""
    return " ".join([*(token.text + token.mark for token in tokens[:-1]), *(token.text for token in tokens[-1:])])


def spell(tokens: Sequence[Token]) -> str:
    """The keys with their punctuation, for a pattern to search."""
    return " ".join(token.key + token.mark for token in tokens)


def negated(tokens: Sequence[Token]) -> list[bool]:
    """For each token, whether a negator governs it: one stands before it in the same clause."""
    flags, reach = [], 0
    for index, token in enumerate(tokens):
        if token.key in CONJUNCTIONS and (token.key not in ("and", "or") or key_at(tokens, index + 1) in SUBJECTS):
            reach *= key_at(tokens, index - 1) in NEGATORS
        flags.append(reach > 0)
        reach = 0 if token.mark else _NEGATION_REACH if token.key in NEGATORS else reach - 1
    return flags


def _divide(word: str, following: str) -> tuple[str, str]:
    """Part a word from its punctuation. The stop of "Dr." belongs to the word; that of "p.m." may end a sentence."""
    bare = word.strip(_QUOTES)
    text = bare.rstrip(_MARKS + _QUOTES)
    mark = bare[len(text) :].strip(_QUOTES)
    if mark == "." and following:
        abbreviated = text.lower() in TITLES or (text.lower() in ("ext", "no") and following[0].isdigit())
        if abbreviated or (not following[0].isupper() and _INITIALS.fullmatch(text)):
            return text + ".", ""
    return text.lstrip("!"), "," if mark in ("—", "–") else mark[-1:]


def tokenise(spoken: Sequence[Word], tags: Sequence[Tags]) -> list[Token]:
    """Make a token of each word. For an engine that writes no punctuation, pauses stand in for it."""
    punctuated = any(word.text.endswith(tuple(_MARKS)) for word in spoken)
    tokens: list[Token] = []
    for index, word in enumerate(spoken):
        following = spoken[index + 1] if index + 1 < len(spoken) else None
        text, mark = _divide(word.text, following.text if following else "")
        if not punctuated and following and following.start - word.end >= _PAUSE_SECONDS:
            mark = ","
        if not text.strip("-"):
            if tokens and not tokens[-1].mark:
                tokens[-1].mark = mark or ","
            continue
        if fused := _FUSED_EXTENSION.fullmatch(text):
            tokens.append(Token("ext", "", index, index + 1, word.confidence))
            text = fused[2]
        text = text[:_LONGEST_WORD]
        tokens.append(Token(text, mark, index, index + 1, word.confidence, word.doubtful, tags=tags[index]))
    return tokens


def without(tokens: Sequence[Token], unwanted: set[int]) -> list[Token]:
    """Leave tokens out, and mend the punctuation, the capitals and the edges of phrases around the gaps."""
    kept: list[Token] = []
    done = 0
    for gap in stretches([at in unwanted for at in range(len(tokens))]):
        kept += tokens[done : gap.start]
        gone, done = tokens[gap.start : gap.stop], gap.stop + 1
        if kept and not kept[-1].ends_sentence:
            kept[-1] = _before_gap(kept[-1], gone)
        if gap.stop < len(tokens):
            kept.append(_after_gap(tokens[gap.stop], gone, opening=not kept or kept[-1].ends_sentence))
    return [*kept, *tokens[done:]]


def _before_gap(token: Token, gone: Sequence[Token]) -> Token:
    last, dangles = gone[-1], token.key in FUNCTION_WORDS - {"that", "you", "it", "there"}
    if last.ends_sentence and not dangles:
        return replace(token, mark=last.mark, tags=token.tags._replace(closes=max(token.tags.closes, last.tags.closes)))
    return replace(token, mark="") if dangles and token.mark == last.mark else token


def _after_gap(token: Token, gone: Sequence[Token], opening: bool) -> Token:
    raised = opening and token.text.islower() and gone[0].text[0].isupper()
    tags = token.tags._replace(opens=max(token.tags.opens, gone[0].tags.opens * gone[0].tags.useful))
    return replace(token, text=token.text[0].upper() + token.text[1:] if raised else token.text, tags=tags)


def drop_fillers(tokens: Sequence[Token]) -> list[Token]:
    """Leave out "um" and "uh", but not "the ER" or "5 mm"."""
    fillers = {
        index
        for index, token in enumerate(tokens)
        if _FILLER.fullmatch(token.text) and not (token.key == "mm" and is_number_word(key_at(tokens, index - 1)))
    }
    return without(tokens, fillers)


def drop_asides(tokens: Sequence[Token]) -> list[Token]:
    """Leave out "you know" and "like" where commas set them off."""
    unwanted: set[int] = set()
    for index in range(len(tokens)):
        if index == 0 or tokens[index - 1].mark:
            for aside in _ASIDES:
                span = tokens[index : index + len(aside)]
                if span[-1].mark == "," and tuple(token.key for token in span) == aside:
                    unwanted.update(range(index, index + len(aside)))
    return without(tokens, unwanted)


def drop_stutters(tokens: Sequence[Token]) -> list[Token]:
    """Leave out the first try in "you were, you were the one". Numbers and names may repeat on purpose."""
    keys = [token.key for token in tokens]
    unwanted: set[int] = set()
    for index, token in enumerate(tokens):
        for size in (1, 2, 3, 4):
            if keys[index : index + size] != keys[index + size : index + 2 * size]:
                continue
            first = tokens[index : index + size]
            plain = all(t.kind is Kind.WORD and not t.ends_sentence and not is_number_word(t.key) for t in first)
            if size == 1 and not token.mark:
                plain &= token.key in FUNCTION_WORDS - _MEANT_TWICE
            elif size == 1:
                plain &= token.key in FUNCTION_WORDS - {"it", "you", "that"} or token.key in NEGATORS
            if plain:
                unwanted.update(range(index, index + size))
    return without(tokens, unwanted)

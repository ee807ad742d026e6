"""Who is calling, as the tagger finds it, and how the caller ID spells that name."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from agents.summary.lexicon import ARTICLES, FUNCTION_WORDS, RELATIONS, TITLES, words
from agents.summary.tokens import Kind, Token, key_at, stretches

_EDGE, _SURE = 0.35, 0.6
"""A name is a stretch of words over the first probability, with one over the second. No name beats a wrong one."""
_SURE_IF_HAILED = 0.9
_GREETINGS = words("hi hello hey hiya oh good morning afternoon evening is this that")
_LINKS = ("from", "at", "with", "in", "on", "of")
_REACH = 30
"""How far from the name the firm may be said."""
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        (r"[^a-z]", ""),
        (r"^sean$|^shaun$", "shawn"),
        (r"^geo(?=ff)", "je"),
        (r"ph|v", "f"),
        (r"c(?=[eiy])|z", "s"),
        (r"ch(?=[lr])|ck|c(?!h)|q", "k"),
        (r"x", "ks"),
        (r"(?<=[^cst])h|(?<=i)gh", ""),
        (r"(?:ey|ie|ee)$|ee|ea|y", "i"),
        (r"(?<=[^aeiou])e$", ""),
        (r"(.)\1+", r"\1"),
    )
]


class Introduction(NamedTuple):
    """Token indexes. Either may be empty."""

    name: range
    affiliation: range
    """The words that say where the caller is from."""


def _sound(name: str) -> str:
    """A key that spellings of one name share. It keeps the first and last vowel: John is not Jane, nor Eric Erica."""
    key = unicodedata.normalize("NFKD", name.lower())
    for pattern, sound in _SOUNDS:
        key = pattern.sub(sound, key)
    start = re.match(r"[^aeiou]*[aeiou]*", key)
    head = start[0] if start else ""
    return head + re.sub(r"[aeiou]+(?=.)", "", key[len(head) :])


def respell(token: Token, network_name: str) -> Token:
    """Take a name's spelling from the caller ID's name, if one of its words sounds the same."""
    sound = _sound(token.text)
    if token.key in RELATIONS or len(sound) < 2:
        return token
    for word in re.findall(r"[^\W\d_]+(?:['’-][^\W\d_]+)*", network_name[:200]):
        other = _sound(word)
        close = token.doubtful and len(sound) > 3 and SequenceMatcher(None, sound, other).ratio() >= 0.8
        if other == sound or close:
            spelt = word.title() if word.isupper() or word.islower() else word
            return replace(token, text=token.text if spelt.lower() == token.key else spelt, doubtful=False)
    return token


def _is_hailed(tokens: Sequence[Token], start: int, stop: int) -> bool:
    """Whether the name stands where the person greeted does: "Hi, Tessa." or "Is that Mr. Cole?"."""
    before = [token.key for token in tokens[:start] if token.key not in TITLES and token.key[:-1] not in TITLES]
    return (
        start < 5
        and tokens[stop - 1].ends_sentence
        and all(key in _GREETINGS for key in before)
        and before[-2:] != ["this", "is"]
    )


def _names(tokens: Sequence[Token]) -> list[range]:
    """Each stretch that names the caller. Punctuation or a "from" divides a person from their firm."""
    names = []
    for span in stretches([token.tags.caller > _EDGE and token.kind is not Kind.PHONE for token in tokens]):
        starts = [at for at in span[1:] if tokens[at - 1].mark or tokens[at].key in ("from", "at", "with")]
        for start, stop in zip([span.start, *starts], [*starts, span.stop], strict=True):
            start += tokens[start].key in _LINKS
            while stop > start and tokens[stop - 1].key in FUNCTION_WORDS and not tokens[stop - 1].capitalised:
                stop -= 1
            least = _SURE_IF_HAILED if start < stop and _is_hailed(tokens, start, stop) else _SURE
            if any(token.tags.caller > least and len(token.text) > 1 for token in tokens[start:stop]):
                names.append(range(start, stop))
    return names


def find_caller(tokens: Sequence[Token]) -> Introduction:
    """The first name that the caller gives, and the next, which says where they are from."""
    name, *others = _names(tokens) or [range(0)]
    said = {token.key for token in tokens[name.start : name.stop]}
    firm = next((span for span in others if tokens[span[-1]].key not in said and span.start - name.stop < _REACH), None)
    if firm is None:
        return Introduction(name, range(0))
    link = firm.start - 1 - (key_at(tokens, firm.start - 1) in ARTICLES)
    return Introduction(name, range(link, firm.stop) if link == name.stop and tokens[link].key in _LINKS else firm)

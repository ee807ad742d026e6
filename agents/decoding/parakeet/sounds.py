"""Keys that tell how a spelling sounds, so that an edit distance can set a name beside what it was heard as.

A name has no one pronunciation, so the rules are rough. They only choose what the transducer is asked to judge.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

_ACCENTS = re.compile("[\u0300-\u036f]")
_UNDECOMPOSED = str.maketrans("łŁøØđĐðıæÆ", "lLoOdDdiaA")
_NOT_SPOKEN = re.compile(r"[^\w\s]|_")
_RULES = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        (r"ph", "f"),
        (r"ch(?=[lr])|ck|kh|q", "k"),
        (r"tch|ch|cz", "C"),
        (r"sC|sh|sz|zh|ti(?=on)", "S"),
        (r"c(?=[eiy])", "s"),
        (r"c", "k"),
        (r"th", "T"),
        (r"dg|dj|g(?=e\b)", "j"),
        (r"\bx", "z"),
        (r"x", "ks"),
        (r"k(?<=\bk)(?=n)|w(?<=\bw)(?=r)|gh(?<=[iu]gh)|h(?<=[bdgjrw]h)|h(?![aeiouy])", ""),
        (r"e(?<=[aeiouy][^aeiouy\s]e)\b", ""),
        (r"ee|ea|ie|ey\b|y", "i"),
        (r"oo|ou|ew", "u"),
        (r"w(?<=[ao]w)(?![aeiou])| ", ""),
        (r"([a-zA-Z])\1+", r"\1"),
    )
]
_CLASSES = {
    "a": "aeiou", "p": "pb", "t": "tdT", "k": "kg", "f": "fvw", "s": "sz", "S": "SCj", "n": "nm", "l": "lr", "h": "h",
}  # fmt: skip
"""Sounds that a telephone line makes hard to tell apart."""
_CLASS_OF = str.maketrans({sound: name for name, sounds in _CLASSES.items() for sound in sounds})
_FEATURES = str.maketrans({
    "p": "Ppb", "b": "Pbb", "t": "Ptd", "d": "Pdd", "k": "Pkg", "g": "Pgg", "C": "PSj", "j": "Pjj", "T": "FTd",
    "f": "Ffb", "v": "Fvb", "s": "Fsz", "z": "Fzz", "S": "FSj", "m": "Nmb", "n": "Nnd", "l": "Lll", "r": "Lr",
    "w": "Lwu", **{vowel: f"V{vowel}" for vowel in "aeiou"},
})  # fmt: skip
"""Each sound as its manner (plosive, fricative, nasal, liquid or vowel), itself, and the voiced sound at its place."""
_RUNS = re.compile(r"([a-zA-Z])\1+")


class Keys(NamedTuple):
    """A text in ever less detail. None has spaces, since a name may be heard as several words."""

    letters: str
    sounds: str
    classes: str


def unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_UNDECOMPOSED)


def plain(text: str) -> str:
    """In lower case, with no accents or punctuation."""
    return _NOT_SPOKEN.sub("", unaccented(text).casefold().replace("&", "and"))


def keys_of(texts: Sequence[str]) -> list[Keys]:
    """The rules run once over all the texts, which is several times faster than over each."""
    sounds = letters = plain("\n".join(texts))
    for pattern, sound in _RULES:
        sounds = pattern.sub(sound, sounds)
    classes = _RUNS.sub(r"\1", sounds.translate(_CLASS_OF))
    columns = (column.split("\n") for column in (letters.replace(" ", ""), sounds, classes))
    return list(map(Keys, *columns)) if texts else []


def likeness(one: Keys, other: Keys) -> list[float]:
    """For each kind of key, the share of it that two texts have in common."""
    return list(map(Indel.normalized_similarity, one, other))


def feature_likeness(one: Keys, other: Keys) -> float:
    """The same for their sounds' features, so that a sound counts as partly there if one like it is."""
    return Indel.normalized_similarity(one.sounds.translate(_FEATURES), other.sounds.translate(_FEATURES))

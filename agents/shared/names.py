"""People's names: how alike two of them sound, and the words that stand around one."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import Levenshtein

RELATIONS = frozenset(
    """mom mum mam ma mama mommy mummy mother dad da daddy papa pop pops father grandma grandpa granny gran nan nana
    grandad granddad aunt auntie aunty uncle cousin sister sis brother son daughter wife husband niece nephew
    neighbor neighbour landlord landlady""".split()
)
TITLES = frozenset("mr mrs ms miss dr prof st jr sr sgt lt capt rev mt".split())
LINKS = ("from", "at", "with", "in", "on", "of")
"""The words that join a name to where the caller is from."""
ALIKE, NEARLY_THE_SAME = 0.6, 0.75
"""Degrees of `likeness`. About one pair of different first names in a hundred reaches the first."""

_SPOKEN_TITLES = TITLES | {"mister", "misses", "missus", "doctor", "professor"}
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_LONGEST_NAME = 200
_INTRODUCTION = re.compile(r"\b(it's|its|it is|this is|that's|i'm|i am|name's|name is|me|again)( (just|only))?$")
# English spelling, roughly, to one letter for each sound. Letters that Unicode does not decompose come first.
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        (r"ł", "l"),
        (r"ø", "o"),
        (r"[\W\d_]", ""),
        (r"^sean$|^shaun$", "shawn"),
        (r"^geo(?=ff)", "je"),
        (r"ph|v", "f"),
        (r"c(?=[eiy])|z", "s"),
        (r"qu", "kw"),
        (r"ch(?=[lr])|ck|c(?!h)|q", "k"),
        (r"x", "ks"),
        (r"s?[cs]h", "c"),
        (r"(?<=[^t])h|(?<=i)gh", ""),
        (r"(?:ey|ie|ee)$|ee|ea|y", "i"),
        (r"(?<=[^aeiou])e$", ""),
        (r"(.)\1+", r"\1"),
    )
]
# What a telephone line blurs: vowels, and which stop, hiss or hum it was.
_BLURRED = str.maketrans("eiouwbdgpkjcfn", "aaaaatttttsssm", "h")


def name_words(name: str) -> list[str]:
    """Without titles, digits or punctuation."""
    return [word for word in _WORD.findall(name[:_LONGEST_NAME]) if not is_title(word)]


def is_title(word: str) -> bool:
    return word.lower().rstrip(".") in _SPOKEN_TITLES


def proper_nouns(words: Sequence[str]) -> list[bool]:
    """Which words have a capital that neither the start of a sentence nor "I" explains."""
    return [
        word[:1].isupper()
        and word.rstrip(",.?!").partition("'")[0] != "I"
        and (not before.endswith((".", "?", "!")) or is_title(before))
        for before, word in zip([".", *words], words, strict=False)
    ]


def in_mixed_case(word: str) -> str:
    """A caller ID, and many a list, is all in capitals."""
    return word.title() if word.isupper() or word.islower() else word


def is_introduced(before: Sequence[str], after: Sequence[str] = ()) -> bool:
    """Whether the words around a name make it the speaker's own: "this is Ana", "Ana here", "Ana from Delta"."""
    lead = " ".join(word.strip(",.").lower().replace("’", "'") for word in before[-4:] if not is_title(word))
    following = after[0].strip(",.").lower() if after else ""
    return bool(_INTRODUCTION.search(lead)) or following in ("here", "again", "calling", "speaking", "from")


@functools.lru_cache(maxsize=10_000)
def _sounds(name: str) -> str:
    key = unicodedata.normalize("NFKD", name.lower())
    for pattern, sound in _SOUNDS:
        key = pattern.sub(sound, key)
    return key


def sound_count(name: str) -> int:
    return len(_sounds(name))


def sound_the_same(one: str, other: str) -> bool:
    """As two spellings of a name do. The first and last vowels count: John is not Jane, nor Eric Erica."""
    stressed, other_stressed = (
        re.sub(r"(^[^aeiou]*[aeiou]*)|[aeiou]+(?=.)", r"\1", _sounds(name)) for name in (one, other)
    )
    return len(stressed) > 1 and stressed == other_stressed


def likeness(one: str, other: str) -> float:
    """From 0 to 1: the share of sounds that two names have in common, both as written and as a line blurs them."""
    if sound_the_same(one, other):
        return 1
    exact = tuple(re.sub(r"[aeo]r$", "a", _sounds(name)) for name in (one, other))  # "Philipper" for Philippa.
    blurred = tuple(re.sub(r"(.)\1+", r"\1", key.translate(_BLURRED)) for key in exact)
    return fmean(Levenshtein.normalized_similarity(*pair) for pair in (exact, blurred)) if all(exact) else 0

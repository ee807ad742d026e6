"""Keeps a stray accent or symbol from forcing UCS-2, which holds 70 characters where GSM holds 160."""

import unicodedata

from agents.shared import gsm

# Letters that Unicode does not decompose.
_STROKED = str.maketrans({"ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ð": "d", "ı": "i", "œ": "oe", "Œ": "Oe", "þ": "th"})


def _fold_char(char: str) -> str:
    plain = gsm.simplify(char)
    if gsm.ALPHABET.issuperset(plain):
        return plain
    bare = "".join(c for c in unicodedata.normalize("NFKD", char.translate(_STROKED)) if not unicodedata.combining(c))
    if gsm.ALPHABET.issuperset(bare):
        return bare
    category = unicodedata.category(char)
    return char if category[0] in "LN" or category == "Sc" else ""


def fold(text: str) -> str:
    """Strip the accents that GSM lacks, and its missing symbols. Other scripts and currency signs stay."""
    if gsm.ALPHABET.issuperset(text):
        return text
    return "".join(map(_fold_char, unicodedata.normalize("NFC", text)))


def needs_ucs2(text: str) -> bool:
    """Whether so much of a text is in another script that GSM cannot carry its sense."""
    folded = fold(text)
    return 5 * sum(char not in gsm.ALPHABET for char in folded) > sum(map(str.isalpha, folded))

"""Whether a caller is the person whom the contacts list for the caller ID. The number makes that likely."""

from collections.abc import Sequence
from itertools import permutations

from agents.shared.names import ALIKE, in_mixed_case, likeness, sound_count, sound_the_same
from agents.sms.naming.parts import MOST_WORDS, Part, proper_parts, respell

_FAINTLY_ALIKE = 0.42
"""One pair of different first names in ten is as alike as this."""
_FEW_SOUNDS = 3


def take_listed_name(parts: Sequence[Part], listed: Sequence[str]) -> bool:
    """Say whether the name that was heard is the listed one, and write its parts as the list does."""
    if not ((parts := proper_parts(parts)) and listed):
        return False
    if meant := _words_meant(parts, listed[:MOST_WORDS]):
        texts = [in_mixed_case(word) for word in meant]
        if len(texts) != len(parts):
            texts = [" ".join(texts), *[""] * (len(parts) - 1)]
        elif _is_short_for(parts[0].text, texts[0]):
            texts[0] = parts[0].text
        for part, text in zip(parts, texts, strict=True):
            part.settle(text)
        return True
    respell(parts, listed)  # A relative may share the surname.
    is_fuller = all(any(sound_the_same(part.text, word) for part in parts) for word in listed)
    return is_fuller or (len(parts) > len(listed) and _may_be(parts[0], listed[0]))


def _words_meant(parts: Sequence[Part], listed: Sequence[str]) -> tuple[str, ...]:
    """The listed words that were heard as these parts, if any. A list may have the surname first."""
    heard = "".join(part.text for part in parts)
    orders = [order for size in (1, 2, 3) for order in permutations(listed, size)]
    # Words are run together and split only where none was heard rightly: "Jane Smith" is much like "Smith".
    garbled = not any(sound_the_same(part.text, word) for part in parts for word in listed)
    least = _FAINTLY_ALIKE + 0.1 if any(part.doubtful for part in parts) else ALIKE
    for order in sorted(orders, key=lambda order: -likeness(heard, "".join(order))):
        if len(order) == len(parts):
            if _may_be(parts[0], order[0]) and _rest_fits(parts, order):
                return order
        elif garbled and likeness(heard, "".join(order)) >= least:
            return order
    return ()


def _rest_fits(parts: Sequence[Part], listed: Sequence[str]) -> bool:
    """After a first name that fits well, a doubtful word may be anything."""
    clear = likeness(parts[0].text, listed[0]) >= ALIKE
    rest = zip(parts[1:], listed[1:], strict=True)
    return all((clear and part.doubtful) or likeness(part.text, word) > _FAINTLY_ALIKE for part, word in rest)


def _may_be(part: Part, listed: str) -> bool:
    if sound_the_same(part.text, listed) or _is_short_for(part.text, listed):
        return True
    if part.doubtful:
        return likeness(part.text, listed) >= _FAINTLY_ALIKE
    is_short = max(sound_count(part.text), sound_count(listed)) <= _FEW_SOUNDS  # Jane is not John, nor Tim Tom.
    return not is_short and likeness(part.text, listed) >= ALIKE


def _is_short_for(heard: str, listed: str) -> bool:
    """As Deb is for Deborah."""
    return _FEW_SOUNDS <= len(heard) <= len(listed) - 2 and listed.lower().startswith(heard.lower())

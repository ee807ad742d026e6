"""A caller's spelling of their name: "Krol, K R O L", "B, R, E, double N, E, R", "N as in Nancy, G as in George"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents.shared.names import NEARLY_THE_SAME, is_introduced, likeness, sound_the_same
from agents.sms.naming.parts import Part
from schemas.speech import Word

_PUNCTUATION = ',.;:!?"'
_JOINED_LETTERS = re.compile(r"[^\W\d_](?:[-.][^\W\d_])*")
_EXAMPLE = re.compile(r"(as in|as|for|like) [^\W\d_]{2,}\b")
_ANNOUNCEMENTS = ("spelled", "spelt", "spell", "spelling")
_LEADS = (*_ANNOUNCEMENTS, "that's", "it's", "is", "name", "surname")
_LONGEST_SPELLING = 40
_LEAST_LIKENESS = 0.4
_RHYMING_LETTERS = str.maketrans("cdegptvzmfjk", "bbbbbbbbnsaa")
"""Letters whose names a recogniser takes for one another."""


class Spelling(NamedTuple):
    """`words` are the caller's spelling of the words of their name, from the word at `first` on."""

    first: int
    words: tuple[str, ...]
    said: range
    """Where the letters are among the words of the message."""


def find_spellings(words: Sequence[Word], name: Sequence[str], name_end: int) -> Iterator[Spelling]:
    """`name` is as it was heard, and ends before `words[name_end]`. Letters that spell something else are left out."""
    at = 1
    while at < len(words):
        letters, ends = _read_letters(words, at)
        if 1 < len(letters) <= _LONGEST_SPELLING and _follows_name(words, at, name, name_end):
            announced = 0 <= at - name_end <= 4 and any(_key(word) in _ANNOUNCEMENTS for word in words[name_end:at])
            # The "I" of "K R O L, I need" and the "A" of "a parcel came" may be words.
            sizes = [len(letters), len(letters) - 1][: 1 + (letters[-1] in "ia" and len(letters) > 2)]
            score, size, first, spelt = max(
                (score, size, first, spelt) for size in sizes for score, first, spelt in _fits(letters[:size], name)
            )
            if (score >= _LEAST_LIKENESS or announced) and not _is_only_the_start(
                spelt[-1], name[first + len(spelt) - 1]
            ):
                yield Spelling(first, spelt, range(at, ends[size - 1]))
        at = ends[-1] if ends else at + 1


def without_letters(parts: list[Part]) -> list[Part]:
    """The tagger may take spelt letters for the rest of the name. One alone is an initial."""
    end = len(parts)
    while end > 1 and len(parts[end - 1].text) == 1:
        end -= 1
    return parts[:end] if len(parts) - end > 1 else parts


def take_spelling(parts: Sequence[Part], spelling: Spelling, words: Sequence[Word]) -> None:
    """Letters are misheard too. They are sure if recognition says so, or if they spell what was heard."""
    letters = [words[at] for at in spelling.said]
    for part, spelt in zip(parts[spelling.first :], spelling.words, strict=False):
        heard = "".join(filter(str.isalpha, part.text.lower()))
        if heard == spelt:
            part.settle(part.text)
        elif sound_the_same(heard, spelt):
            part.settle(spelt.title())
        elif part.doubtful or heard.translate(_RHYMING_LETTERS) != spelt.translate(_RHYMING_LETTERS):
            part.settle(spelt.title(), doubtful=any(letter.doubtful for letter in letters))
        elif min(letter.confidence for letter in letters) >= part.confidence:
            part.settle(spelt.title())


def _key(word: Word) -> str:
    return word.text.strip(_PUNCTUATION).lower().replace("’", "'")


def _read_letters(words: Sequence[Word], at: int) -> tuple[str, list[int]]:
    """The letters that are said from here on, and for each, the index of the word after it."""
    letters, ends = "", list[int]()
    while at < len(words):
        twice = _key(words[at]) == "double" and at + 1 < len(words)
        word = words[at + twice]
        # The recogniser may run the letters together: "Kroll, KROL."
        run_together = word.text.isupper() and _key(word).isalpha() and word.text[-1] in _PUNCTUATION
        if not (_JOINED_LETTERS.fullmatch(_key(word)) or run_together):
            break
        new, at = re.sub(r"[-.]", "", _key(word)), at + twice + 1
        example = _EXAMPLE.match(" ".join(map(_key, words[at : at + 3])))
        if example and example[0].split()[-1].startswith(new):
            at += len(example[0].split())
        new = new[0] * twice + new
        letters, ends = letters + new, ends + [at] * len(new)
    return letters, ends


def _follows_name(words: Sequence[Word], at: int, name: Sequence[str], name_end: int) -> bool:
    """Letters spell the name if they come just after it, or after "that's" near it, or after its repetition."""
    if at <= name_end:
        return at == name_end
    before = _key(words[at - 1])
    if before in _LEADS:
        return at - name_end <= 6 or "name" in map(_key, words[max(at - 4, 0) : at])
    introduced = is_introduced([word.text for word in words[max(at - 4, 0) : at - 1]])
    return any(before == word.lower() or (introduced and likeness(before, word) >= NEARLY_THE_SAME) for word in name)


def _fits(letters: str, name: Sequence[str]) -> Iterator[tuple[float, int, tuple[str, ...]]]:
    """How well the letters spell each word of the name, and each two words when they are divided at any place."""
    for at, word in enumerate(name):
        yield likeness(letters, word), at, (letters,)
        for split in range(2, len(letters) - 1) if at + 1 < len(name) else ():
            one, other = letters[:split], letters[split:]
            yield min(likeness(one, word), likeness(other, name[at + 1])), at, (one, other)


def _is_only_the_start(letters: str, word: str) -> bool:
    """As in "Kowalski, K O W", or initials."""
    return len(letters) + 3 <= len(word) and (word.lower().startswith(letters) or 2 * len(letters) <= len(word))

"""Who is calling, as the tagger finds it. The sms stage settles how the name is written."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.shared.names import LINKS, NEARLY_THE_SAME, is_introduced, is_title, likeness, name_words
from agents.summary.lexicon import ARTICLES, FUNCTION_WORDS, words
from agents.summary.tokens import Kind, Token, key_at, next_key, stretches

_EDGE, _SURE = 0.35, 0.6
"""A name is a stretch of words over the first probability, with one over the second. No name beats a wrong one."""
_SURE_IF_COMMON, _SURE_IF_FIRST = 0.75, 0.9
"""More is asked of words with no capital, such as "the school", and of a name that is the first sentence."""
_GREETINGS = words("hi hello hey hiya oh good morning afternoon evening is this that")
_REACH = 30
"""How far from the name the firm may be said."""


class Introduction(NamedTuple):
    """Token indexes. Either may be empty."""

    name: range
    affiliation: range
    """The words that say where the caller is from."""


def _least_chance(tokens: Sequence[Token], start: int, stop: int) -> float:
    """The person greeted is never the caller: "Hi, Tessa.", "Is that Mr. Cole?". Nor is "Hi, Nadia told me"."""
    before = [token.key for token in tokens[: min(start, 6)] if not is_title(token.key)]
    last, after = tokens[stop - 1], next_key(tokens, stop)
    if start < 5 and all(key in _GREETINGS for key in before) and before[-2:] != ["this", "is"]:
        subject = after.isalpha() and not (tokens[stop].capitalised or after in LINKS or is_introduced([], [after]))
        if before and (last.ends_sentence or (subject and tokens[start - 1].mark)):
            return 1
        if last.ends_sentence:
            return _SURE_IF_FIRST
    return _SURE if any(token.capitalised for token in tokens[start:stop]) else _SURE_IF_COMMON


def _names(tokens: Sequence[Token]) -> list[range]:
    """Each stretch that names the caller. Punctuation or a "from" divides a person from their firm."""
    names = []
    for span in stretches([token.tags.caller > _EDGE and token.kind is not Kind.PHONE for token in tokens]):
        starts = [at for at in span[1:] if tokens[at - 1].mark or tokens[at].key in ("from", "at", "with")]
        for start, stop in zip([span.start, *starts], [*starts, span.stop], strict=True):
            start += tokens[start].key in LINKS
            while stop > start and tokens[stop - 1].key in FUNCTION_WORDS and not tokens[stop - 1].capitalised:
                stop -= 1
            least = _least_chance(tokens, start, stop) if start < stop else 1
            if any(token.tags.caller > least and len(token.text) > 1 for token in tokens[start:stop]):
                names.append(range(start, stop))
    return names


def _is_subscriber(tokens: Sequence[Token], span: range, subscriber: str) -> bool:
    """Whether it is the name of the person called. A namesake says "this is" before it."""
    own, texts = name_words(subscriber), [token.text for token in tokens]
    said = name_words(" ".join(texts[span.start : span.stop]))
    alike = bool(said) and all(any(likeness(word, one) >= NEARLY_THE_SAME for one in own) for word in said)
    return alike and not is_introduced(texts[: span.start], texts[span.stop :] * (not tokens[span[-1]].mark))


def find_caller(tokens: Sequence[Token], subscriber: str) -> Introduction:
    """The first name that the caller gives, and the next, which says where they are from."""
    name, *others = [span for span in _names(tokens) if not _is_subscriber(tokens, span, subscriber)] or [range(0)]
    said = {token.key for token in tokens[name.start : name.stop]}
    firm = next((span for span in others if tokens[span[-1]].key not in said and span.start - name.stop < _REACH), None)
    if firm is None:
        return Introduction(name, range(0))
    link = firm.start - 1 - (key_at(tokens, firm.start - 1) in ARTICLES)
    return Introduction(name, range(link, firm.stop) if link == name.stop and tokens[link].key in LINKS else firm)

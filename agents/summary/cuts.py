"""Where a phrase may begin and end, and what each cut costs, as a share of one key fact.

The tagger gives the costs. A few guards bar the cuts that would turn a meaning round, however likely they seem.
"""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from agents.summary.lexicon import (
    ARTICLES,
    CONDITIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    HEDGES,
    MEASURES,
    NEGATORS,
    PREPOSITIONS,
    words,
)
from agents.summary.tokens import Kind, Token, key_at, negated, next_key, starts_sentence, stretches
from schemas.summary import Onset

_COST_OF_A_NAT = 0.1
"""A cut costs this much for each unit of its negative log probability."""
_UNLIKELY = 0.03
_AT_SENTENCE = 0.3
"""A sentence's own start is a cut at least this likely."""
_BROKEN_OFF = 0.5
"""The least cost that the SMS shows with "...": a statement that has lost its value must not look finished."""
_ROUGH = 1.5
"""Any other word may end a phrase at this cost, as one must when a transcript is cut to fit."""
_LIMITS = words("until till til unless without yet anymore except")
_LINKS = words("and so but anyway well okay")
_PRONOUNS = words("it they he she that those which")
_DANGLING = 0.1
"""The cost of opening with one of those: after a gap, it may point at something that was left out."""
_REACH, _LIMIT_REACH = 20, 7
_SKIP, _SURE_SKIP = 0.45, 0.6


class Cut(NamedTuple):
    onset: Onset
    opening: float | None
    """The cost of starting a phrase with the token. None: never."""
    closing: float | None
    """The cost of ending one with it."""
    skip: int = 0
    """The length of the aside that starts here."""


def _cost(probability: float) -> float | None:
    return -_COST_OF_A_NAT * math.log(probability) if probability > _UNLIKELY else None


def _qualified(tokens: Sequence[Token]) -> list[bool]:
    """For each token, whether an "if" that leads its sentence governs it, or a "maybe" or "before" in its clause."""
    flags, condition, hedge = [], 0, 0
    for at, token in enumerate(tokens):
        if token.key in ("but", "so"):
            condition = hedge = 0
        flags.append(condition > 0 or hedge > 0)
        leads = at == 0 or bool(tokens[at - 1].mark) or key_at(tokens, at - 1) in ("and", "but", "so")
        asks = key_at(tokens, at + 1) in ("you", "you'd") and not any(t.key in NEGATORS for t in tokens[at : at + 4])
        if token.key in CONDITIONS and leads and not asks:  # "If you could" only makes a request polite.
            condition = _REACH
        if token.key in HEDGES or token.key in ("before", "until", "whether"):
            hedge = _REACH // 3
        condition, hedge = 0 if token.ends_sentence else condition - 1, 0 if token.mark else hedge - 1
    return flags


def _is_limited(tokens: Sequence[Token], at: int) -> bool:
    """Whether a later word of the clause limits a negation: "I won't sign | the lease without you"."""
    rest = takewhile(bool, (next_key(tokens, later) for later in range(at + 2, at + _LIMIT_REACH)))
    return not _LIMITS.isdisjoint([key_at(tokens, at + 1), *(() if tokens[at].mark else rest)])


def _closing(tokens: Sequence[Token], at: int, negation: Sequence[bool]) -> float | None:
    token = tokens[at]
    if at + 1 == len(tokens) or token.ends_sentence:
        return 0
    after = tokens[at + 1]
    bound = token.kind is Kind.NUMBER and after.key in MEASURES
    limited = after.key in ("unless", "except") or (negation[at] and _is_limited(tokens, at))
    if limited or (not token.mark and (bound or token.key in NEGATORS)):
        return None
    if not token.mark and any(later.superseded for later in tokens[at + 1 : at + 3]):
        return None if token.key in PREPOSITIONS or token.key in ARTICLES else _BROKEN_OFF
    dangles = not token.mark and token.key in FUNCTION_WORDS and token.tags.closes < _AT_SENTENCE
    cost = None if dangles else _cost(token.tags.closes)
    return _ROUGH if cost is None and (token.mark or token.key not in FUNCTION_WORDS) else cost


def _is_aside(tokens: Sequence[Token], span: range) -> bool:
    """Whether a phrase reads well without it. A negation or a condition never is, nor the noun of "a [lot] and"."""
    said = tokens[span.start : span.stop]
    if any(token.key in NEGATORS or token.key in CONDITIONS or token.kind is Kind.PHONE for token in said):
        return False
    led = bool(next_key(tokens, span.start)) and key_at(tokens, span.start - 1) in DETERMINERS | {"this"}
    orphans = led and (not next_key(tokens, span.stop) or key_at(tokens, span.stop) in FUNCTION_WORDS)
    return not orphans and max(token.tags.skip for token in said) > _SURE_SKIP


def _asides(tokens: Sequence[Token]) -> dict[int, int]:
    """The length of each stretch that a phrase can skip, by its start."""
    spans = stretches([token.tags.skip > _SKIP for token in tokens])
    return {span.start: len(span) for span in spans if _is_aside(tokens, span)}


def _openings(tokens: Sequence[Token], negation: Sequence[bool]) -> list[float | None]:
    """A phrase starts after an "and" or a "so", which would point at something that was left out."""
    costs, passed_on = [], 0.0
    for at, (token, qualified) in enumerate(zip(tokens, _qualified(tokens), strict=True)):
        chance = max(token.tags.opens, _AT_SENTENCE * starts_sentence(tokens, at), passed_on)
        passed_on = chance if token.key in _LINKS and key_at(tokens, at + 1) not in ("far", "much", "many") else 0
        cost = None if negation[at] or qualified or passed_on or token.tags.struck > 0.5 else _cost(chance)
        costs.append(cost + _DANGLING if cost is not None and token.key.partition("'")[0] in _PRONOUNS else cost)
    return costs


def english_cuts(tokens: Sequence[Token]) -> list[Cut]:
    negation, asides, cuts = negated(tokens), _asides(tokens), []
    for at, opening in enumerate(_openings(tokens, negation)):
        onset = Onset.SENTENCE if starts_sentence(tokens, at) else Onset.NOTHING if opening is None else Onset.CLAUSE
        cuts.append(Cut(onset, opening, _closing(tokens, at, negation), asides.get(at, 0)))
    return cuts


def punctuation_cuts(tokens: Sequence[Token]) -> list[Cut]:
    """For another language, whose negations we cannot see: clauses stay whole unless nothing else fits."""
    cuts = []
    for at, token in enumerate(tokens):
        opens = at == 0 or bool(tokens[at - 1].mark)
        onset = Onset.SENTENCE if starts_sentence(tokens, at) else Onset.CLAUSE if opens else Onset.NOTHING
        opening = {Onset.SENTENCE: 0, Onset.CLAUSE: 0.1, Onset.NOTHING: None}[onset]
        closing = 0 if token.ends_sentence or at + 1 == len(tokens) else 0.04 if token.mark else 1.8
        cuts.append(Cut(onset, opening, closing))
    return cuts

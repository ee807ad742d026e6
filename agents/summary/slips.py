"""Leaves out what the caller took back, as the tagger finds it.

Striking out the wrong words would put new ones in the caller's mouth, so a slip goes only if it has a form that is
sure to leave a true sentence. Any other old value is only flagged, and is shown with the whole message or not at all.
So an old value never stays while the words that take it back go.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product, takewhile
from statistics import fmean

from agents.summary.lexicon import EDITING_TERMS, FUNCTION_WORDS, NEGATORS, PREPOSITIONS
from agents.summary.tokens import Kind, Token, is_proper, key_at, negated, starts_sentence, stretches, without

_EDGE, _SURE = 0.4, 0.6
"""The tagger proposes a stretch of words over the first probability. What is struck has a mean over the second."""
_OLD = 0.35
_LEEWAY = range(-2, 3)
"""How far each edge of the proposal may move to give it a sound form."""
_REACH = 12
"""How many words before a retraction the value that it takes back may lie."""
_FIGURES = (Kind.NUMBER, Kind.TIME, Kind.AMOUNT, Kind.REFERENCE)


def chance_of_old(token: Token) -> float:
    """That it is a value that no longer holds. A number to ring has been judged already."""
    if token.kind is Kind.PHONE or token.key in FUNCTION_WORDS or token.key in EDITING_TERMS or token.key in NEGATORS:
        return 0
    return token.tags.old


def _is_content(token: Token) -> bool:
    return token.kind is not Kind.WORD or token.key not in FUNCTION_WORDS | EDITING_TERMS


def _is_parallel(tokens: Sequence[Token], slip: int, repair: int) -> bool:
    """Whether one word can stand where the other did."""
    old, new = tokens[slip], tokens[repair]
    if old.kind is not Kind.WORD:
        return old.kind is new.kind or (old.kind in _FIGURES and new.kind in _FIGURES)
    return old.key == new.key or (is_proper(tokens, slip) and is_proper(tokens, repair))


def _is_repaired(tokens: Sequence[Token], span: range) -> bool:
    """Whether what follows starts as the slip did, and says all that it said: "[on Monday, sorry,] on Friday"."""
    said = tokens[span.start : span.stop]
    if span.stop == len(tokens) or not any(token.mark for token in said):
        return False
    if said[-1].key in PREPOSITIONS and not said[-1].mark:
        return False  # What follows is its object: "on [Monday, sorry, I was away until] Friday".
    slip = 1 + len(list(takewhile(lambda token: not token.mark, said)))
    repair = [token.key for token in tokens[span.stop : span.stop + slip + 2]]
    changed = [token for token in said[:slip] if _is_content(token) and token.key not in repair]
    names_or_values = all(token.kind is not Kind.WORD or token.capitalised for token in changed)
    parallel = _is_parallel(tokens, span.start, span.stop) and tokens[span.stop].tags.old < _OLD
    return parallel and bool(changed) and (len(changed) == 1 or names_or_values)


def _is_contrast(tokens: Sequence[Token], span: range) -> bool:
    """Whether it is the old half of "moved [from Monday] to Friday" or "Friday, [not Monday]"."""
    first, last = tokens[span.start], tokens[span[-1]]
    if any(token.mark for token in tokens[span.start : span[-1]]) or span.start == 0:
        return False
    if first.key == "from":
        return key_at(tokens, span.stop) == "to"
    trailing = first.key == "not" and tokens[span.start - 1].mark == ","
    return (trailing or (first.key, key_at(tokens, span.start + 1)) == ("instead", "of")) and bool(last.mark)


def _can_strike(tokens: Sequence[Token], span: range) -> bool:
    if not span or span.start < 0 or span.stop > len(tokens):
        return False
    said = tokens[span.start : span.stop]
    if fmean(max(t.tags.struck, t.tags.old) for t in said) < _SURE or any(t.kind is Kind.PHONE for t in said):
        return False
    lead = tokens[max(span.start - _REACH, 0) : span.start]
    if negated([*lead, said[0]])[-1] and not any(token.key in ("mean", "meant") for token in said):
        return False  # The "not" would fall on the new value: "I can't do [Tuesday, sorry, make it] Friday".
    if any(chance_of_old(token) > _OLD for token in lead):
        return False
    return any(map(_is_content, said)) and (_is_repaired(tokens, span) or _is_contrast(tokens, span))


def _slip_near(tokens: Sequence[Token], proposed: range) -> range:
    """The likeliest stretch of a sound form, if there is one."""
    spans = (range(proposed.start + early, proposed.stop + late) for early, late in product(_LEEWAY, _LEEWAY))
    sound = [span for span in spans if _can_strike(tokens, span)]
    return max(sound, key=lambda span: sum(tokens[at].tags.struck - 0.5 for at in span), default=range(0))


def strike_slips(tokens: Sequence[Token]) -> list[Token]:
    flagged = [replace(token, superseded=chance_of_old(token) > _OLD) for token in tokens]
    struck: set[int] = set()
    for proposed in stretches([token.tags.struck > _EDGE for token in tokens]):
        span = _slip_near(tokens, proposed)
        struck.update(span)
        if span and _is_repaired(tokens, span) and not starts_sentence(tokens, span.start):
            # The repair carries on the slip's sentence, even if the recogniser began a new one.
            first, repair = tokens[span.start], flagged[span.stop]
            flagged[span.stop] = replace(repair, text=first.text) if first.key == repair.key else repair
            flagged[span[-1]] = replace(flagged[span[-1]], mark="")
    return without(flagged, struck)

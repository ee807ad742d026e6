"""Which values could take each other's place: two days can, but a time and a court's number cannot."""

from collections.abc import Sequence

from agents.shared.spoken_numbers import spoken_digits
from agents.summary.lexicon import (
    DAY_PARTS,
    DAYS,
    DETERMINERS,
    FUNCTION_WORDS,
    NUMBERED_PLACES,
    PREPOSITIONS,
    TIME_LEADS,
    words,
)
from agents.summary.tokens import Kind, Token, is_proper, key_at, next_key

FAMILIES = {Kind.DAY: "day", Kind.MONTH: "month", Kind.DATE: "date"} | dict.fromkeys(
    (Kind.TIME, Kind.AMOUNT, Kind.NUMBER, Kind.REFERENCE), "number"
)
VAGUE = words("only just about around like now actually really technically probably more maybe then next this say")
REACH = 24
"""How many tokens apart a value and its replacement may be."""


def family_of(tokens: Sequence[Token], at: int) -> str | None:
    """Values of one family can stand in for each other. A name counts at its first word."""
    if tokens[at].key in ("first", "second", "third") and key_at(tokens, at - 1) == "the":
        return "date"
    if is_proper(tokens, at) and not (is_proper(tokens, at - 1) and not tokens[at - 1].mark):
        return "name"
    return FAMILIES.get(tokens[at].kind)


def is_place(tokens: Sequence[Token], at: int) -> bool:
    """Whether this is the first word of a place, as in "at the park"."""
    led = key_at(tokens, at - 1 - (key_at(tokens, at - 1) in DETERMINERS)) in ("at", "in")
    token = tokens[at]
    return led and token.kind is Kind.WORD and token.key not in FUNCTION_WORDS and token.key not in DAY_PARTS


def stem(token: Token) -> str:
    """What two mentions of a value share: "three fourteen" and "314", or "Monday's" and "Monday"."""
    digits = spoken_digits(token.key.replace(":", " ")) if token.kind in (Kind.NUMBER, Kind.TIME) else ""
    return digits or token.key.removesuffix("'s")


def clause_start(tokens: Sequence[Token], at: int) -> int:
    first = max(at - REACH, 0)
    return next((start for start in range(at, first, -1) if tokens[start - 1].mark), first)


def clause_end(tokens: Sequence[Token], at: int) -> int:
    last = min(at + REACH, len(tokens) - 1)
    return next((end for end in range(at, last) if tokens[end].mark), last) + 1


def unit_of(tokens: Sequence[Token], at: int) -> str:
    """What a number counts: the "chairs" of "15 chairs"."""
    after = next_key(tokens, at + 1)
    counted = after and after not in FUNCTION_WORDS and after not in VAGUE
    return after if counted and tokens[at + 1].kind is Kind.WORD else ""


def _role(tokens: Sequence[Token], at: int) -> str:
    """The 7 of "by 7" is a "time", and that of "on court 7" a "label". Often the words around it do not say."""
    if tokens[at].kind is Kind.REFERENCE and tokens[at].key[0].isalpha():
        return "label"
    before = key_at(tokens, at - 1) if next_key(tokens, at) else ""
    noun = before and before not in FUNCTION_WORDS and tokens[at - 1].kind is Kind.WORD
    if before in NUMBERED_PLACES or (
        noun and key_at(tokens, at - 2) in ("on", "in") and tokens[at].kind is Kind.NUMBER
    ):
        return "label"
    after = next_key(tokens, at + 1)
    timed = after in DAYS or (before in TIME_LEADS and (not after or after in PREPOSITIONS))
    return "time" if tokens[at].kind is Kind.TIME or (timed and tokens[at].kind is Kind.NUMBER) else ""


def are_rivals(tokens: Sequence[Token], one: int, other: int) -> bool:
    """Whether two values differ, but not as a time does from a price, or a count from an order number."""
    first, second = tokens[one], tokens[other]
    if family_of(tokens, one) != family_of(tokens, other) or stem(first) == stem(second):
        return False
    digits = sorted(sum(map(str.isdigit, token.text)) for token in (first, second))
    coded = first.kind is not second.kind or first.kind is Kind.REFERENCE
    if (coded and digits[1] > 4 and digits[1] - digits[0] > 1) or {first.kind, second.kind} == {Kind.TIME, Kind.AMOUNT}:
        return False
    return {_role(tokens, one), _role(tokens, other)} != {"time", "label"}

"""From a recogniser's words to the tokens that the caller meant: the steps, in order."""

from collections.abc import Mapping
from typing import NamedTuple

from agents.shared.language import is_english
from agents.shared.phones import digits_of
from agents.summary.callback import find_phones
from agents.summary.changes import apply_changes
from agents.summary.corrections import apply_corrections
from agents.summary.foreign import write_dictated_numbers
from agents.summary.restarts import apply_restarts
from agents.summary.tokens import Kind, Token, drop_asides, drop_fillers, drop_stutters, tokenise
from agents.summary.values import write_values
from schemas.speech import Speech
from schemas.summary import Phone


class Reading(NamedTuple):
    tokens: list[Token]
    phones: list[Phone]
    english: bool


def read_values(speech: Speech, region: str, caller_id: str | None = None) -> Reading:
    """Every value as it was said. In another language only numbers are touched: "um" and "er" are words in German."""
    english = is_english(speech.text)
    tokens = tokenise(speech.words)
    tokens = drop_fillers(tokens) if english else write_dictated_numbers(tokens)
    tokens, phones = find_phones(tokens, region, caller_id, speech.cut_short)
    return Reading(write_values(tokens, region if english else ""), phones, english)


def mend(reading: Reading, superseded: Mapping[int, int]) -> Reading:
    """Leave out what the caller took back, by the rules and by `find_superseded`."""
    tokens = drop_stutters(drop_asides(apply_restarts(apply_corrections(reading.tokens))))
    tokens = apply_changes(tokens, superseded)
    standing = {digits_of(token.text) for token in tokens if token.kind is Kind.PHONE and not token.stale}
    dropped = {digits_of(token.text) for token in tokens if token.kind is Kind.PHONE and token.start in superseded}
    return Reading(tokens, [one for one in reading.phones if digits_of(one.written) not in dropped - standing], True)


def read_speech(speech: Speech, region: str) -> Reading:
    """By the rules alone."""
    reading = read_values(speech, region)
    return mend(reading, {}) if reading.english else reading

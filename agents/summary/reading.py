"""From a recogniser's words and their tags to the tokens that the caller meant: the steps, in order."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.shared.language import is_english
from agents.shared.tagger import Tags
from agents.summary.callback import find_phones
from agents.summary.foreign import write_dictated_numbers
from agents.summary.slips import strike_slips
from agents.summary.tokens import Token, drop_asides, drop_fillers, drop_stutters, tokenise
from agents.summary.values import write_values
from schemas.speech import Speech
from schemas.summary import Phone


class Reading(NamedTuple):
    tokens: list[Token]
    phones: list[Phone]
    english: bool


def read_speech(speech: Speech, tags: Sequence[Tags], region: str, caller_id: str | None = None) -> Reading:
    """In another language only numbers are touched: "um" and "er" are words in German."""
    english = is_english(speech.text)
    tokens = tokenise(speech.words, tags)
    tokens = drop_fillers(tokens) if english else write_dictated_numbers(tokens)
    tokens, phones = find_phones(tokens, region, caller_id, cut_short=speech.cut_short, english=english)
    tokens = write_values(tokens)
    return Reading(drop_stutters(drop_asides(strike_slips(tokens))) if english else tokens, phones, english)

"""How a transcript is shortened."""

from typing import Annotated

from msgspec import Meta

from schemas.settings.section import Section
from schemas.summary import Method


class SummarySettings(Section, frozen=True):
    method: Annotated[
        Method, Meta(description="`phrases` chooses whole phrases. `words` drops the lowest-scoring words.")
    ] = "phrases"
    compression: Annotated[
        float, Meta(gt=0, le=1, description="The greatest share of a transcript's characters that its summary holds.")
    ] = 1.0
    model: Annotated[
        str, Meta(description="A folder that `gistline train text` or `train tagger` wrote. Empty: the shipped models.")
    ] = ""
    confidence_weight: Annotated[float, Meta(ge=0, description="For `words`: how much a word's confidence counts.")] = (
        1.0
    )
    frequency_weight: Annotated[float, Meta(ge=0, description="For `words`: how much a word's rarity counts.")] = 1.0
    entity_weight: Annotated[
        float, Meta(ge=0, description="For `words`: how much being a name, number, date or amount counts.")
    ] = 1.0

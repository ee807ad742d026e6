"""Which recogniser runs."""

from typing import Annotated, Literal

from msgspec import Meta

from schemas.settings.section import Section

EngineName = Literal["parakeet", "hybrid"]


class RecognitionSettings(Section, frozen=True):
    engine: Annotated[EngineName, Meta(description="The recogniser.")] = "parakeet"
    model: Annotated[str, Meta(description="For `hybrid`: the folder that `gistline train acoustic` wrote.")] = ""
    vocabulary: Annotated[
        str, Meta(description="For `parakeet`: a text file of names and phrases to favour, one on each line.")
    ] = ""

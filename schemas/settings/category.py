"""How a voicemail is labelled."""

from typing import Annotated, Literal

from msgspec import Meta

from schemas.settings.section import Section


class CategorySettings(Section, frozen=True):
    method: Annotated[
        Literal["combined", "ngram"],
        Meta(description="`combined`: n-gram models with the tagger, or your own scorer. `ngram`: those alone."),
    ] = "combined"
    model: Annotated[str, Meta(description="A folder that `gistline train text` wrote. Empty: the shipped model.")] = ""

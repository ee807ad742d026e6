"""The facts and ranked words of a voicemail: the `summaries` topic."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

from schemas.record import Record
from schemas.speech import Speech

FACT_WORTH = 1000
"""The worth of one key fact. Worths and costs are whole numbers on this scale, which keeps records small."""

Method = Literal["phrases", "words"]


class Phone(Struct, frozen=True, kw_only=True):
    """A call-back number or extension, after the caller's own corrections."""

    digits: str
    confidence: float
    doubtful: bool
    written: str = ""
    """Grouped as in the subscriber's region, and led by + if the caller said so."""
    extension: bool = False
    label: str = ""
    """The caller's words for whose number it is, or which of several: "Dr. Patel", "cell"."""
    start: int = 0
    end: int = 0
    """It was said in `speech.words[start:end]`."""


class Name(Struct, frozen=True, array_like=True):
    """Words that tell who is calling, said in `speech.words[start:end]`. Both are 0 if only the contacts tell it."""

    text: str
    start: int
    end: int
    doubtful: bool = False


class Onset(IntEnum):
    """What a term begins."""

    NOTHING = 0
    CLAUSE = 1
    """A statement of its own, inside a sentence."""
    SENTENCE = 2


class Term(Struct, frozen=True, array_like=True):
    """A word, or a number in its written form, said in `speech.words[start:end]`."""

    text: str
    mark: str
    """The punctuation after it."""
    start: int
    end: int
    worth: int | None
    """What a shortened SMS gains by holding it. None: it must not, as with an old time or a number shown apart."""
    onset: Onset = Onset.NOTHING
    opening: int | None = 0
    """What starting a phrase with it costs in sense. None: never, as just after "not"."""
    closing: int | None = 0
    """The same for ending a phrase with it."""
    short: str | None = None
    """Its abbreviation, if it has one."""
    doubtful: bool = False
    """A number, time, amount or name that is shown with "(?)"."""
    standalone: bool = False
    """A sure time or amount that is not negated: it may be shown when the words around it are unclear."""
    skip: int = 0
    """So many terms, from this one on, may be left out of a phrase together, as an aside may."""
    superseded: bool = False
    """A value that the caller takes back. It is shown only in the whole message, which also holds the retraction."""


class Gist(Struct, frozen=True, kw_only=True):
    """What the summary stage found. The `sms` stage makes the final cut."""

    caller: Name | None = None
    affiliation: Name | None = None
    """What follows the name, such as "from Delta Packaging"."""
    phones: list[Phone] = []
    wants_call: bool = True
    """False when the caller says not to ring back."""
    terms: list[Term] = []
    """The whole message, without fillers and without slips that the caller corrected at once."""
    revised: bool = False
    """The terms hold an old value but not the words that took it back. The message is then never sent whole."""
    method: Method = "phrases"
    """How the terms were ranked: to be chosen as phrases, or to be dropped one by one."""

    @property
    def caller_name(self) -> str | None:
        return self.caller.text if self.caller else None


class Assessment(Struct, frozen=True, kw_only=True):
    """What the tagger made of the whole message. It travels to the category stage, which need not run it again."""

    priorities: dict[str, float]
    """Each priority's probability, likeliest first."""
    categories: dict[str, float]
    spam_probability: float


class Summary(Record, kw_only=True):
    speech: Speech
    gist: Gist
    assessment: Assessment | None = None
    """None when there are no words."""

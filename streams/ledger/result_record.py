"""The result record, which `--json`, the HTTP API and the webhook give for each voicemail."""

from typing import TYPE_CHECKING, Annotated, Literal, Required, TypedDict

from msgspec import Meta

from schemas.profile import Priority
from schemas.sms import Encoding, Pdus
from schemas.state import State

if TYPE_CHECKING:
    from streams.ledger.entries import Standing


class WordResult(TypedDict):
    text: str
    start: float
    end: float
    confidence: float
    doubtful: bool


class PhoneResult(TypedDict):
    digits: str
    confidence: float
    doubtful: bool


class SmsResult(TypedDict):
    text: str
    encoding: Encoding
    pdus: list[str]


class Result(TypedDict, total=False):
    """The keys from `duration` to `sms` are there once the stages have made something. More keys may follow."""

    id: Required[Annotated[str, Meta(description="A label: the file's name, if it had one.")]]
    status: Required[Literal["pending", "ok", "no_speech", "failed", "skipped"]]
    error: str
    duration: float
    cut_short: bool
    transcript: str
    words: list[WordResult]
    caller_name: str | None
    phones: list[PhoneResult]
    summary: str
    priority: Priority
    category: str | None
    spam: bool
    priorities: dict[str, float]
    categories: dict[str, float]
    spam_probability: float | None
    sms: SmsResult
    delivery: State
    delivery_reason: str
    delivery_detail: Annotated[str, Meta(description="Why the SMS has not arrived, or may not have, for a person.")]
    held_until: Annotated[str, Meta(description="When a held SMS leaves: ISO 8601, in the subscriber's zone.")]
    voicemail_id: str


class RunResult(Result, total=False):
    """What `gistline run` adds."""

    simulated: bool
    delivery_error: str
    duplicate: bool


def result_of(label: str, pdus: Pdus) -> Result:
    """What the stages made. A plain notice has the status `failed`, and an `error`."""
    speech, labels = pdus.speech, pdus.labels
    outcome: Result = {"id": label, "status": speech.status}
    if speech.error:
        outcome["error"] = speech.error
    return {
        **outcome,
        "duration": round(speech.duration, 2),
        "cut_short": speech.cut_short,
        "transcript": speech.text,
        "words": [
            {
                "text": word.text,
                "start": round(word.start, 2),
                "end": round(word.end, 2),
                "confidence": round(word.confidence, 4),
                "doubtful": word.doubtful,
            }
            for word in speech.words
        ],
        "caller_name": pdus.gist.caller_name,
        "phones": [
            {"digits": phone.digits, "confidence": round(phone.confidence, 4), "doubtful": phone.doubtful}
            for phone in pdus.gist.phones
        ],
        "summary": pdus.summary,
        "priority": labels.priority,
        "category": labels.category,
        "spam": labels.spam,
        "priorities": labels.priorities,
        "categories": labels.categories,
        "spam_probability": labels.spam_probability,
        "sms": {"text": pdus.sms.text, "encoding": pdus.sms.encoding, "pdus": pdus.sms.pdus},
    }


def result_in_ledger(standing: "Standing") -> Result:
    """The same with its delivery. Until the stages have made something, the status is `pending`."""
    voicemail = standing.voicemail
    label = voicemail.label or voicemail.id
    result: Result = {"id": label, "status": "skipped" if standing.final else "pending"}
    if standing.result:
        result = result_of(label, standing.result)
    result["delivery"] = standing.state
    if standing.reason:
        result["delivery_reason"] = standing.reason
    result["voicemail_id"] = voicemail.id
    return result


def failure(label: str, error: str) -> Result:
    """For what never entered the flow."""
    return {"id": label, "status": "failed", "error": error}

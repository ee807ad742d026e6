"""The result record, which `--json` and the HTTP API give for each voicemail."""

from typing import TYPE_CHECKING, Any

from schemas.sms import Pdus

if TYPE_CHECKING:
    from streams.ledger.entries import Standing

Result = dict[str, Any]


def result_of(label: str, pdus: Pdus) -> Result:
    """What the stages made. A plain notice has the status `failed`, and an `error`."""
    speech, labels = pdus.speech, pdus.labels
    return {
        "id": label,
        "status": speech.status,
        **({"error": speech.error} if speech.error else {}),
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
    made = result_of(label, standing.result) if standing.result else {"id": label, "status": "pending"}
    if standing.final and not standing.result:
        made["status"] = "skipped"
    return {
        **made,
        "delivery": standing.state.value,
        **({"delivery_reason": standing.reason} if standing.reason else {}),
        "voicemail_id": voicemail.id,
    }


def failure(label: str, error: str) -> Result:
    """For what never entered the flow."""
    return {"id": label, "status": "failed", "error": error}

"""Runs a written voicemail through the summary and sms stages. A word led by ~ is one that recognition doubts."""

import functools

from agents.summary.reading import read_speech
from agents.summary.tokens import phrase
from gistline.engines import build_agent
from schemas.notification import Labels, Notification
from schemas.settings import Settings
from schemas.settings.summary import SummarySettings
from schemas.speech import Speech, Transcript, Word
from schemas.voicemail import Voicemail

CALLER_ID = "+15045550177"
PADDING = (
    " Anyway, I hope the weather has been nice where you are, it has been lovely here all week, and we have been"
    " meaning to get out in the garden more. Okay, that's all from me, take care, bye now."
)
"""Makes a message too long for one SMS."""


def speech_of(text, **fields):
    words = [
        Word(word.lstrip("~"), 0.3 * at, 0.3 * at + 0.25, 0.3 if word[0] == "~" else 0.99, word[0] == "~")
        for at, word in enumerate(text.split())
    ]
    return Speech(**{"status": "ok", "duration": 32, "words": words} | fields)


def voicemail_of(**fields):
    return Voicemail(id="test", recipient="+15045550100", accepted_at=1_800_000_000, called_at=1_800_000_000, **fields)


def read(text, region="US"):
    return read_speech(speech_of(text), region)


def written(text, region="US"):
    return phrase(read(text, region).tokens)


@functools.cache
def _agents(summary):
    return [build_agent(stage, Settings(summary=summary)) for stage in ("summary", "sms")]


def finish(speech, labels=None, settings=None, **voicemail):
    """The `Pdus` record for a text or a `Speech`."""
    summariser, writer = _agents(settings or SummarySettings())
    speech = speech_of(speech) if isinstance(speech, str) else speech
    (summary,) = summariser.process(Transcript(voicemail=voicemail_of(**voicemail), speech=speech))
    labelled = Notification(voicemail=summary.voicemail, speech=speech, gist=summary.gist, labels=labels or Labels())
    return writer.process(labelled)[0]


def sms(speech, labels=None, settings=None, **voicemail):
    return finish(speech, labels, settings, **voicemail).sms.text

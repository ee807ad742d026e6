"""Runs a written voicemail through the summary and sms stages. A word led by ~ is one that recognition doubts.

Tests of the exact code give the tags themselves, by marks in the text: see `marked`. The others ask the real tagger.
"""

import functools
import re

from agents.shared.tagger import Tagging, Tags
from agents.sms.agent import SmsAgent
from agents.summary.agent import SummaryAgent
from agents.summary.reading import read_speech
from agents.summary.tokens import phrase
from gistline.engines.text.summariser import SHIPPED, load_collection
from gistline.engines.text.tagger import load_tagger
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


_MARKS = {"[]": "keep", "<>": "caller", "()": "skip", "//": "struck", "**": "old", "##": "phone", "^^": "amendment"}
_MARKS |= {"__": "label"}


def marked(text):
    """The plain text and its tags, from [phrase] <caller> (aside) /slip/ *old value* #number# ^amendment^ _label_."""
    words = list(re.finditer(r"\S+", text))
    tags = [{} for _ in words]
    for (first, last), name in _MARKS.items():
        for span in re.finditer(f"{re.escape(first)}.*?{re.escape(last)}", text):
            inside = [
                tags[at] for at, word in enumerate(words) if word.end() > span.start() and word.start() < span.end()
            ]
            for one in inside:
                one[name] = 0.95
            if name == "keep":
                inside[0]["opens"] = inside[-1]["closes"] = 0.95
    plain = text.translate(dict.fromkeys(map(ord, "".join(_MARKS))))
    return plain, [Tags(useful=one.get("keep", 0), **one) for one in tags]


def read_marked(text, region="US"):
    plain, tags = marked(text)
    return read_speech(speech_of(plain), tags, region)


def sms_marked(text, settings=None, **voicemail):
    plain, tags = marked(text)
    summariser = SummaryAgent(settings or SummarySettings(), lambda _: Tagging(tags, None, True), _collection())
    return _finish(summariser, speech_of(plain), None, settings, voicemail).sms.text


@functools.cache
def _collection():
    return load_collection(SHIPPED)


@functools.cache
def _tagging(*words):
    return load_tagger(Settings())(words)


def read(text, region="US"):
    speech = speech_of(text)
    return read_speech(speech, _tagging(*speech.text.split()).words, region)


def written(text, region="US"):
    return phrase(read(text, region).tokens)


def finish(speech, labels=None, settings=None, **voicemail):
    """The `Pdus` record for a text or a `Speech`."""
    summariser = SummaryAgent(settings or SummarySettings(), lambda words: _tagging(*words), _collection())
    return _finish(summariser, speech_of(speech) if isinstance(speech, str) else speech, labels, settings, voicemail)


def _finish(summariser, speech, labels, settings, voicemail):
    (summary,) = summariser.process(Transcript(voicemail=voicemail_of(**voicemail), speech=speech))
    labelled = Notification(voicemail=summary.voicemail, speech=speech, gist=summary.gist, labels=labels or Labels())
    return SmsAgent(settings or SummarySettings()).process(labelled)[0]


def sms(speech, labels=None, settings=None, **voicemail):
    return finish(speech, labels, settings, **voicemail).sms.text

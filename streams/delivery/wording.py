"""A voicemail's words in full: the transcript, and the subject and text of its mail."""

import textwrap
from datetime import datetime
from itertools import groupby

from agents.sms.choice import DOUBT
from agents.sms.frame import CUT_OFF, caller_id_name, caller_id_number, length_of_call
from schemas.sms import Pdus
from schemas.speech import Speech

_LONGEST_SUBJECT = 320  # An SMS of two parts.


def marked_transcript(speech: Speech) -> str:
    """Every word, with a mark after each run of doubtful ones."""
    runs = groupby(speech.words, key=lambda word: word.doubtful)
    return " ".join(" ".join(word.text for word in run) + DOUBT * doubtful for doubtful, run in runs)


def mail_subject(pdus: Pdus) -> str:
    """The SMS, on one line. A mail reader would decode what follows "=?" (RFC 2047), so that is taken apart."""
    text = "".join(char if char.isprintable() else " " for char in pdus.sms.text).replace("=?", "= ?")
    return textwrap.shorten(text, _LONGEST_SUBJECT, placeholder="...")


def mail_body(pdus: Pdus) -> str:
    voicemail, speech = pdus.voicemail, pdus.speech
    caller = f"{caller_id_name(voicemail)} {caller_id_number(voicemail)}".strip()
    facts = {
        "Forwarded, first left by" if voicemail.forwarded else "Caller": "withheld number"
        if voicemail.withheld
        else caller,
        "Mailbox": voicemail.mailbox,
        "Time": f"{datetime.fromtimestamp(voicemail.called_at, voicemail.profile.zone):%a %d %b %Y, %H:%M %Z}",
        "Length": length_of_call(speech.duration),
    }
    words = marked_transcript(speech) + f" {CUT_OFF}" * speech.cut_short if speech.words else pdus.sms.text
    paragraphs = [words, "\n".join(f"{name}: {value}" for name, value in facts.items() if value)]
    if speech.words:
        paragraphs.append(f"Written down by a machine, which can be wrong. {DOUBT} follows words that it doubts.")
    return "\n\n".join(paragraphs).replace("\0", "")  # PostgreSQL holds no NUL.

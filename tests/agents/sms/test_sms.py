"""The wording of the SMS in each case, and what holds for any message."""

import json
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.shared import gsm
from agents.sms.agent import SmsAgent
from schemas.notification import Labels, Notification
from schemas.profile import Profile
from schemas.record import MAX_RECORD_BYTES
from schemas.settings.summary import SummarySettings
from schemas.summary import Gist
from tests.agents.summary.support import CALLER_ID, PADDING, finish, sms, speech_of, voicemail_of

LONG = f"Hi, it's Ana. The boiler is leaking and the plumber comes on Friday.{PADDING} Call me on 504-555-0120."
LONG_NAME = "María de los Remedios Fernández-Złotowska y Çelik de Aragón"
CORPUS = Path(__file__).parents[3] / "corpus" / "tidy-office-and-home.jsonl"


@pytest.mark.parametrize(
    ("speech", "voicemail", "expected"),
    [
        ({"status": "no_speech"}, {"caller_number": CALLER_ID}, "504-555-0177 called, left no message"),
        ({"status": "no_speech"}, {"withheld": True}, "Withheld number called, left no message"),
        ({"status": "no_speech"}, {}, "Someone called, left no message"),
        ({"status": "failed"}, {"caller_number": CALLER_ID}, "Voicemail from 504-555-0177, 0:32"),
        ({"status": "failed", "duration": 0}, {"caller_number": CALLER_ID}, "Voicemail from 504-555-0177"),
        ({"status": "failed"}, {"caller_name": "WIRELESS CALLER", "urgent": True}, "! Voicemail, 0:32"),
        ({"status": "failed"}, {"caller_name": "SMITH JOHN"}, "Voicemail from Smith John, 0:32"),
        ({"status": "ok"}, {"caller_number": CALLER_ID}, "Unclear voicemail from 504-555-0177, 0:32"),
    ],
)
def test_a_voicemail_with_no_words_gets_a_notice_without_any_model(speech, voicemail, expected):
    record = Notification(
        voicemail=voicemail_of(**voicemail), speech=speech_of("", **speech), gist=Gist(), labels=Labels()
    )
    assert SmsAgent(SummarySettings()).process(record)[0].sms.text == expected


def test_a_message_that_fits_is_sent_whole_without_its_fillers():
    said = "Hi, um, it's Ana. The, the van is ready. Call five oh four, five five five, oh one two oh."
    assert sms(said, caller_number=CALLER_ID) == "Hi, it's Ana. The van is ready. Call 504-555-0120"


@pytest.mark.parametrize(
    ("said", "ending"),
    [
        ("The van is ready. Call 504-555-0120.", "Call 504-555-0120. From 504-555-0177"),
        ("It's Ana. The van is ready.", "ready. From 504-555-0177"),
        ("It's Ana. Call ~504-555-0120.", "Call 504-555-0120(?). From 504-555-0177"),
        ("It's Ana. Call ~504-555-0177.", "Call 504-555-0177"),
    ],
)
def test_the_caller_id_is_shown_when_a_name_or_a_sure_number_is_missing(said, ending):
    assert sms(said, caller_number=CALLER_ID).endswith(ending)


@pytest.mark.parametrize("speech", [speech_of("Call me."), speech_of("~a ~b"), speech_of("", status="failed")])
def test_a_withheld_caller_is_never_revealed(speech):
    text = sms(speech, withheld=True, caller_number=CALLER_ID, caller_name="Ana Ruiz")
    assert "withheld" in text
    assert not re.search("0177|Ana", text)


def test_doubtful_names_times_and_amounts_are_marked():
    said = "Hi, it's ~Anna. Come at ~3:15 and please bring the ~$40 for the ~tickets."
    assert sms(said) == "Hi, it's Anna(?). Come at 3:15(?) and please bring the $40(?) for the tickets."


def test_a_mostly_doubtful_message_is_called_unclear_and_keeps_its_sure_facts():
    said = "~Hi ~the ~bread ~of ~lamp ~over ~green ~fish ~so Tuesday ~and ~$40, call 504-555-0120."
    expected = "Unclear voicemail from 504-555-0177, 0:32. Tuesday... Call 504-555-0120"
    assert sms(said, caller_number=CALLER_ID) == expected


def test_a_number_that_was_cut_off_is_doubtful():
    text = sms(speech_of("It's Ana. Call five oh four, five five five, oh", cut_short=True), caller_number=CALLER_ID)
    assert text.endswith("(?). (cut off). From 504-555-0177")


@pytest.mark.parametrize("said", [LONG, "You have won. Call 504-555-0120."])
def test_spam_gets_neither_the_priority_mark_nor_call(said):
    text = sms(said, Labels(priority="high", spam=True))
    assert text.startswith("Likely spam: ")
    assert not re.search("!|Call", text)


def test_a_caller_who_wants_no_call_gets_no_call():
    assert sms(f"It's Ana. No need to call back.{PADDING} My number is 504-555-0120.").endswith("Number 504-555-0120")


def test_a_late_sms_has_the_local_time_of_the_call_after_the_priority_mark():
    pdus = finish(LONG, Labels(priority="high"), profile=Profile(time_zone="America/Chicago"))
    assert pdus.sms.text.startswith("! Ana: ")
    assert pdus.late_sms.text.startswith("! (Jan 15 02:00) Ana: ")
    assert pdus.late_sms.text.endswith("Call 504-555-0120")


def test_more_parts_hold_the_whole_message():
    whole = finish(LONG, profile=Profile(max_parts=3)).sms
    assert (whole.text, len(whole.pdus)) == (LONG[:-1], 2)


def test_a_transcript_is_cut_at_its_end_and_keeps_the_number():
    text = sms(LONG, profile=Profile(content="transcript"))
    beginning, ending = text.split("... ")
    assert LONG.startswith(beginning)
    assert (len(beginning) > 110, ending) == (True, "Call 504-555-0120")


@pytest.mark.parametrize("speech", [speech_of("", status="failed"), speech_of(f"The boiler is leaking.{PADDING}")])
@pytest.mark.parametrize("name", [LONG_NAME, "山田" * 30])
def test_a_long_name_never_crowds_out_the_number(speech, name):
    pdus = finish(speech, caller_name=name, caller_number=CALLER_ID)
    for variant in (pdus.sms, pdus.late_sms):
        assert "504-555-0177" in variant.text
        assert len(variant.pdus) == 1


def test_typographic_marks_and_stray_accents_never_force_ucs2():
    said = "It’s Zoë — I’m running late… so don’t wait for me at the “usual” place. " + "We can talk on Friday. " * 3
    whole = finish(said).sms
    assert (whole.encoding, len(whole.pdus)) == ("gsm7", 1)
    assert whole.text.startswith("It's Zoe, I'm running late... so don't wait")


def test_another_language_gets_whole_clauses_and_its_number():
    text = sms(
        "Hola, soy Marta, de la clínica. Su cita del martes se ha cancelado. No venga mañana. Podemos ofrecerle otro"
        " día de la semana que viene, si le parece bien a usted. Por favor llámenos al 612 555 0134. Muchas gracias."
    )
    assert text.startswith("Marta: ")
    for kept in ("Su cita del martes se ha cancelado", "No venga mañana", "Call 612-555-0134"):
        assert kept in text


def test_another_script_is_cut_to_one_ucs2_sms():
    said = "Здравствуйте, это Ирина. Ваш приём во вторник отменён, врач заболел. Перезвоните по номеру 495 555 01 34."
    one = finish(said, profile=Profile(region="RU")).sms
    assert (one.encoding, len(one.pdus)) == ("ucs2", 1)
    assert one.text.startswith("Ирина: Ваш приём во вторник отменён")
    assert one.text.endswith("495 555 01 34")


def test_half_an_hour_of_speech_fits_one_record_and_one_sms():
    words = " ".join(json.loads(line)["text"] for line in CORPUS.read_text("utf-8").splitlines()).split()
    pdus = finish(" ".join(words[:5000]))
    assert len(msgspec.msgpack.encode(pdus)) < MAX_RECORD_BYTES
    assert len(pdus.sms.pdus) == 1


WORDS = st.sampled_from(
    """Hi, it's Ana ~Bob from Acme. no, sorry, not don't if unless call me at on the a and to five oh double hundred
    twenty-one ~nine 504-555-0120. 555-0199, ext extension Monday, Friday. 3:15 $40 €5 12th quarter past between instead
    of moved um, you know, boiler leaking. [now] — … ? my name is your Dr. plus area code dash Привет 😀 é ç""".split()
)


@settings(max_examples=120)
@given(
    st.lists(WORDS | st.text(min_size=1, max_size=6), max_size=70),
    st.builds(Profile, max_parts=st.integers(1, 3), content=st.sampled_from(["summary", "transcript"])),
    st.builds(Labels, priority=st.sampled_from(["high", "low"]), spam=st.booleans()),
    st.sampled_from(["phrases", "words"]),
    st.none() | st.text(max_size=70),
    st.booleans(),
)
def test_any_message_gives_an_sms_within_the_subscribers_limit(words, profile, labels, method, name, cut_short):
    speech = speech_of(" ".join(words), cut_short=cut_short)
    chosen = SummarySettings(method=method)
    pdus = finish(speech, labels, chosen, profile=profile, caller_name=name, caller_number=CALLER_ID)
    for variant in (pdus.sms, pdus.late_sms):
        assert variant.text.strip()
        assert len(variant.pdus) == gsm.parts_needed(variant.text) <= profile.max_parts
    assert set(pdus.kept) <= set(range(len(speech.words)))

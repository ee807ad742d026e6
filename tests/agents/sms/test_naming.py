"""Whom the SMS names. The caller's words are marked here, as <name>, so that no model's quirks decide."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.shared import gsm
from agents.sms.agent import SmsAgent
from schemas.notification import Labels, Notification
from schemas.profile import Profile
from schemas.settings.summary import SummarySettings
from schemas.summary import Gist
from tests.agents.summary.support import CALLER_ID, PADDING, sms_marked, speech_of, voicemail_of

NEWS = "[The van is ready.]"


def heading(opening, **voicemail):
    """The name before the colon of a shortened SMS."""
    name, colon, _ = sms_marked(f"{opening} {NEWS}{PADDING}", **voicemail).partition(": ")
    return name if colon else None


def notice(**voicemail):
    speech = speech_of("", status="failed")
    record = Notification(voicemail=voicemail_of(**voicemail), speech=speech, gist=Gist(), labels=Labels())
    return SmsAgent(SummarySettings()).process(record)[0].sms.text


@pytest.mark.parametrize(
    ("opening", "contact"),
    [
        ("Hi, it's me.", "Marta Krol"),
        ("It's <Marta>.", "Marta Krol"),
        ("It's <Martha>.", "Marta Krol"),
        ("It's <Marta Crawl>.", "Marta Krol"),
        ("It's <Marta Crawl>.", "Krol, Marta"),
        ("It's <Marta> ~<Nowak>.", "Marta Krol"),
        ("It's <Marta Krol>.", "Marta"),
        ("It's <Philipper>.", "Philippa Hartley"),
        ("It's <Jaunty>.", "Jonty Marsh"),
        ("It's ~<Debit>.", "Deb Kowalski"),
        ("It's <Deb>.", "Deborah Kwan"),
        ("It's <Aunt Tover>.", "Tova Lindgren"),
        ("It's <Don Mell>.", "Darnell Mosley"),
        ("It's ~<Treyer>.", "Shreya Rao"),
        ("It's <pleasant>.", "Cletus Boyd"),
        ("It's <Doctor Patel>.", "Anil Patel"),
        ("It's <Anil Patel>.", "Dr. Patel"),
        ("It's <Mum>.", "Mom"),
        ("This is <Parkline Bentle>.", "Parkline Dental"),
    ],
)
def test_a_contact_names_the_caller_however_the_name_was_heard(opening, contact):
    assert heading(opening, contact=contact, caller_name="SMITH JOHN") == contact


@pytest.mark.parametrize(
    ("opening", "contact", "shown"),
    [
        ("It's <Kevin>.", "Marta Krol", "Kevin"),
        ("It's ~<Kevin>.", "Marta Krol", "Kevin(?)"),
        ("It's <Peter Kroll>.", "Marta Krol", "Peter Krol"),
        ("It's <Jane>.", "John Smith", "Jane"),
        ("It's <Jane Smith>.", "John Smith", "Jane Smith"),
        ("It's <John Baker>.", "John Smith", "John Baker"),
        ("It's <Mrs. Smyth>.", "John Smith", "Mrs. Smith"),
        ("It's <Mom>.", "Dad", "Mom"),
        ("It's <Mom>.", "Linda Park", "Linda Park, Mom"),
        ("It's <Dana> from <Elmwood Farmacy>.", "Elmwood Pharmacy", "Dana from Elmwood Pharmacy"),
    ],
)
def test_a_caller_who_says_otherwise_is_believed(opening, contact, shown):
    assert heading(opening, contact=contact) == shown


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("The van is ready.", "Marta Krol: The van is ready."),
        ("It's ~<Martha>. The van is ready.", "Marta Krol: It's Marta. The van is ready."),
        ("It's <Mar Ta Crawl>, the van is ready.", "It's Marta Krol, the van is ready."),
        ("It's <Kevin>. The van is ready.", "It's Kevin. The van is ready."),
    ],
)
def test_a_whole_message_holds_the_contacts_name_once(said, expected):
    assert sms_marked(said, contact="Marta Krol") == expected


def test_a_transcript_a_notice_and_an_unclear_message_name_the_contact():
    known = {"contact": "Marta Krol", "caller_number": CALLER_ID}
    assert heading("Hello.", profile=Profile(content="transcript"), **known) == "Marta Krol"
    assert notice(**known) == "Voicemail from Marta Krol 504-555-0177, 0:32"
    assert sms_marked("~lamp ~green ~fish", **known) == "Unclear voicemail from Marta Krol, 504-555-0177, 0:32"


def test_a_listed_firm_keeps_its_place_in_a_full_sms():
    said = f"It's <Martin> from <Lakeside Heating>. [{PADDING.strip()}]"
    assert sms_marked(said).startswith("Martin: ")
    assert sms_marked(said, contact="Lakeside Heating").startswith("Martin from Lakeside Heating: ")


def test_a_withheld_caller_is_never_named_from_the_contacts():
    assert heading("Hello.", contact="Marta Krol", withheld=True) is None
    assert heading("It's <Martha>.", contact="Marta Krol", withheld=True) == "Martha"
    assert "Marta" not in notice(contact="Marta Krol", withheld=True)


def test_a_forward_does_not_put_the_forwarders_comment_in_the_contacts_mouth():
    text = sms_marked("Listen to this.", contact="Marta Krol", caller_number=CALLER_ID, forwarded=True)
    assert text == "Forwarded: Listen to this. First left by Marta Krol 504-555-0177"


@pytest.mark.parametrize(
    ("opening", "shown"),
    [
        ("Hi <Tessa>, it's me.", None),
        ("Hello <Mrs. Cole>.", None),
        ("Hi <Tesser>, it's <Bob>.", "Bob"),
        ("Hi, this is <Tessa>.", "Tessa"),
        ("<Tessa> here.", "Tessa"),
    ],
)
def test_the_subscriber_is_greeted_and_is_not_the_caller(opening, shown):
    assert heading(opening, subscriber_name="Tessa Cole") == shown


@pytest.mark.parametrize(
    ("opening", "shown"),
    [
        ("It's <Marta> ~<Kroll>, K R O L.", "Marta Krol"),
        ("It's <Marta Kral>, K-R-O-L.", "Marta Krol"),
        ("It's <Marta Crawl>, that's K. R. O. L. I have news.", "Marta Krol"),
        ("It's <Marta Kroll>, KROL.", "Marta Krol"),
        ("It's <Martha Kroll>, M A R T A, K R O L.", "Marta Krol"),
        ("It's <Martha Kroll>, M A R T A, and the last name is K R O L.", "Marta Krol"),
        ("It's ~<Jotty J Y O T> I and hello.", "Jyoti"),
        ("It's <Todd Brener>, B, R, E, double N, E, R.", "Todd Brenner"),
        ("It's <Peter Gwynne>. That's N as in Nancy, G as in George, U, Y, E, N.", "Peter Nguyen"),
        ("It's <Neve>, spelled N I A M H.", "Niamh"),
        ("It's <Ann Stand>. Hello there, how are you? That's Stand, S, T, R, A, N, D.", "Ann Strand"),
        ("It's ~<Kral>, K R ~U L.", "Krul(?)"),
        ("It's ~<Krol>, K R ~O L.", "Krol"),
        ("It's <Todd Brenner>. That's ~E, R, E, double N, E, R.", "Todd Brenner"),
        ("It's <Kowalski>, K O W.", "Kowalski"),
        ("It's <Sam>, H R.", "Sam"),
        ("It's <Dana>. It is about the D N A test.", "Dana"),
        ("It's <Jon>. My daughter is Joan, J O A N.", "Jon"),
    ],
)
def test_the_callers_own_spelling_is_used(opening, shown):
    assert heading(opening) == shown


def test_a_shortened_sms_spends_no_room_on_the_letters():
    assert "K R" not in sms_marked(f"It's <Kroll>, [K R O L.] {NEWS}{PADDING}")


@pytest.mark.parametrize(
    ("opening", "shown"),
    [
        ("It's ~<Marta>. Just ask for Marta.", "Marta"),
        ("It's ~<Marta>. Just ask for ~Marta.", "Marta(?)"),
        ("It's ~<Marga> ~<Kral>. Again, this is Marta Krol.", "Marta Krol"),
        ("It's ~<Dan>. Tell Don.", "Dan(?)"),
        ("It's <Marta>. Again, it's ~Marga.", "Marta"),
    ],
)
def test_of_a_name_said_twice_the_surer_is_used(opening, shown):
    assert heading(opening) == shown


@pytest.mark.parametrize(
    "name",
    [
        *("CHICAGO IL", "NEW YORK     NY", "St. Louis, MO", "TORONTO ON", "ILLINOIS", "Illinois Call", "Cell Phone TX"),
        *("WIRELESS CALLER", "Toll Free", "800 Service", "Scam Likely", "Name Unavailable", "V12345678901234", "N/A"),
    ],
)
def test_a_town_or_a_label_is_no_name(name):
    assert notice(caller_name=name) == "Voicemail, 0:32"
    assert heading("Hello.", caller_name=name) is None


@pytest.mark.parametrize("name", ["Georgia", "Yo-Yo Ma", "Chicago Tribune", "IBM", "Mobile Vets", "Al Green", "山田"])
def test_a_name_that_resembles_one_stays(name):
    assert notice(caller_name=name) == f"Voicemail from {name}, 0:32"


def test_a_town_does_not_spell_the_callers_name():
    assert heading("It's ~<Austen>.", caller_name="AUSTIN TX") == "Austen(?)"


WORDS = (
    "It's <Marta> ~<Kroll> <Dr.> <Mom> <K> <R> <your> K R O-L double A I as in that's spelled <from> Marta, <山田> <7>"
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=12), st.text(max_size=40), st.booleans())
def test_any_name_and_any_contact_give_one_sms(words, contact, long):
    for name in (contact, "Marta Krol"):
        text = sms_marked(" ".join(words) + PADDING * long, contact=name, caller_name=contact, subscriber_name=contact)
        assert gsm.parts_needed(text) == 1

"""What the exact code makes of given tags, the tagger's mistakes included."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.shared.tagger import Tags
from agents.summary.reading import read_speech
from agents.summary.tokens import phrase
from schemas.profile import Profile
from tests.agents.summary.support import PADDING, read_marked, sms_marked, speech_of


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Call #504-555-0120#, /no, sorry,/ ^0102^.", ["5045550102"]),
        ("Call #720-555-0117#. /Oh, sorry,/ the area code is ^303^.", ["3035550117"]),
        ("Call #504-555-0135#. /Correction,/ the last digit is a ^nine^.", ["5045550139"]),
        ("Call #312-555-0120# [about the van]. I said *312*, it's ^773^.", ["7735550120?"]),
        ("Call #312-555-0120# [about the van]. I said 312, it's 773.", ["3125550120?"]),
        ("Call #five oh four, five five five, zero one#, hold on, #two two#.", ["5045550122"]),
        ("Call #555-0104#, area code #864#.", ["8645550104"]),
        ("Call #619, 555, 01, 0144#.", ["6195550144"]),
        ("Call #five five five zero one two zero# twenty four seven.", ["5550120"]),
        ("Call #802 555 0163 twenty four seven#.", ["8025550163?"]),
        ("Call #415-555-0120 24# hours a day.", ["4155550120"]),
        ("Call #four one five five five five zero one two zero# nine to five.", ["4155550120"]),
        ("Call after five, #555-0120#. Two things.", ["5550120"]),
        ("Call #five, zero, four, five, five, five, zero, one, one, two, zero# please.", ["50455501120?"]),
        ("Call #504-555-0120#. Again, #504-555-0128#.", ["5045550128?"]),
        ("Call #470-555-0189#. Again, #0189#.", ["4705550189"]),
        ("Call #470-555-0189#, extension #189#.", ["4705550189", "189"]),
        ("Not *504-555-0100*. Call #504-555-0199#.", ["5045550199"]),
        ("Extension #four four one seven#. No. Four four seven one.", ["4471"]),
        ("Call #504-555-0128#. [The form is late and I need it signed]. It ends eight two.", ["5045550128?"]),
        ("I'm at extension #2291#, nine to five.", ["2291"]),
        ("Extension #4412#. /Sorry, no, that is my desk./ I am in the lab. Extension #4479#.", ["4479"]),
        ("Call #504-555-0120#. Sorry, the dog's barking. Or #504-555-0199#.", ["5045550120", "5045550199"]),
        ("Call #five oh four five five five zero one# to #seven#.", ["5045550127?"]),
        ("I'm on extension #6215#. The directory has me at 6251, which is a cupboard.", ["6215?"]),
        ("That is KT #four nine two seven# for queries #877-555-0150#.", ["8775550150"]),
        ("Our fax is #504-555-0199#.", []),
        ("Order 4045550135 has come.", []),
        ("If he gets worse, call #911#.", []),
    ],
)
def test_digits_are_read_exactly_or_marked(said, expected):
    assert [phone.digits + "?" * phone.doubtful for phone in read_marked(said).phones] == expected


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Come on /*Monday*, no, sorry, on/ Wednesday.", "Come on Wednesday"),
        ("Come on Monday, /no, sorry,/ Wednesday.", "Come on Wednesday"),
        ("Come on *Monday*. /Sorry, I mean/ Wednesday.", "Come on Wednesday"),
        ("It has moved /from *Thursday*/ to Friday.", "It has moved to Friday"),
        ("It's Friday, /not *Thursday*./ Bye.", "It's Friday. Bye"),
    ],
)
def test_a_slip_goes_with_its_retraction(said, meant):
    assert phrase(read_marked(said).tokens) == meant


@pytest.mark.parametrize(
    "said",
    [
        "We need /*15* chairs, sorry,/ 50",
        "I can't do /*Tuesday*, sorry,/ make it Friday",
        "It's on Monday, /no, sorry, Friday, I think/",
        "Come on *Monday* with the van, /no, scrap that, make it/ Wednesday",
        "It's not /*Monday*, it's/ Wednesday",
        "I can't do /*Tuesday*, sorry, make it/ Friday",
        "I missed you on /*Monday*, sorry, I was away until/ Wednesday",
    ],
)
def test_a_slip_whose_striking_would_change_the_meaning_is_left_whole(said):
    assert phrase(read_marked(said).tokens) == said.replace("/", "").replace("*", "")


def test_an_old_value_is_shown_only_with_its_retraction():
    said = "It's <Ana>. [The dinner] is at *seven* tonight.{} Oh, [they've made it eight]."
    assert sms_marked(said.format("")) == "It's Ana. The dinner is at 7 tonight. Oh, they've made it 8"
    assert sms_marked(said.format(PADDING)) == "Ana: The dinner. They've made it 8..."
    assert sms_marked(said.format(PADDING), profile=Profile(content="transcript")).startswith(
        "It's Ana. The dinner is at ... tonight. Anyway"
    )


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (
            "So [the van, (you see, the big one,) is ready]. Right. [Come on Friday].",
            "The van is ready. Come on Friday...",
        ),
        ("[The van's] making a noise. [Come on Friday].", "The van. Come on Friday..."),
        ("[She drank a (lot) and fell].", "She drank a lot and fell..."),
        ("[And we need the keys].", "We need the keys..."),
        ("[The claim was (not) denied].", "The claim was not denied..."),
        ("I'm <Dr. Lee> from <Elm Clinic>. [The scan is clear].", "Dr. Lee from Elm Clinic: The scan is clear..."),
        (
            "[Come over]. My _cell_ is #555-0120#, or _Jo_ on #555-0199#.",
            "Come over... Call cell 555-0120, Jo 555-0199",
        ),
    ],
)
def test_phrases_are_joined_as_sentences(said, expected):
    assert sms_marked(said + PADDING) == expected


@pytest.mark.parametrize("said", ["Hi, <Tessa>.", "Hello, is that <Mr. Cole>?", "Hi, <Nadia> gave me your name."])
def test_whatever_the_tags_the_person_greeted_is_not_the_caller(said):
    assert sms_marked(f"{said} [The van is ready].{PADDING}") == "The van is ready..."


@pytest.mark.parametrize(
    ("said", "needed"),
    [
        ("I don't think [the roof is safe to walk on].", "don't think"),
        ("If it rains on Friday, [the match is cancelled for everyone].", "If it rains"),
        ("[The match is cancelled for everyone] unless it stays dry.", "unless"),
        ("[I don't want to put a deposit] down without you.", "without you"),
        ("I wanted to say before you [booked the house for all of us].", "before you"),
    ],
)
def test_no_cut_turns_a_meaning_round(said, needed):
    assert needed in sms_marked(said + PADDING)


@given(st.data())
def test_whatever_the_tags_a_number_holds_only_digits_that_were_said(data):
    words = data.draw(
        st.lists(st.sampled_from("call 504 555, 0120. five oh, double sorry area ext 7".split()), min_size=1)
    )
    tags = [Tags(*data.draw(st.tuples(*[st.sampled_from([0, 0.5, 1])] * len(Tags._fields)))) for _ in words]
    reading = read_speech(speech_of(" ".join(words)), tags, "US")
    assert all(set(phone.digits) <= set("504120" + "7") for phone in reading.phones)
    assert [token.start for token in reading.tokens] == sorted(token.start for token in reading.tokens)

"""The shipped tagger on corrections, and on what merely sounds like one. No message here is in the corpus.

A learned model misses some, so the tables have floors. What would mislead is checked for every case.
"""

import re

import pytest

from agents.summary.tokens import phrase
from tests.agents.summary.support import PADDING, read, read_marked, sms, written

SLIPS = [
    ("Come on Monday, no, sorry, on Wednesday.", "Come on Wednesday"),
    ("It's at 3:15 today. Hang on, it's on the fridge. 4:30.", "It's at 4:30 today"),
    ("We land on Friday. What's that, Ken? Oh. He says it's Saturday.", "We land on Saturday"),
    ("He has Tuesday, I beg your pardon, that's been filled, he has Wednesday.", "He has Wednesday"),
    ("It's Tuesday at two, no, wait, Thursday at eleven.", "It's Thursday at 11"),
    ("It's Monday, no, Tuesday, no, Friday.", "It's Friday"),
    ("It's Monday, no, I'm away Monday, make it Tuesday.", "It's Tuesday"),
    ("The bill is $65. Oh, you paid a deposit. So it's only $40.", "The bill is $40"),
    ("We need 15 chairs, sorry, 50.", "We need 50 chairs"),
    ("Go to room 204, I mean room 210.", "Go to room 210"),
    ("Come between 8 and 10, sorry, he took that. Between 1 and 3.", "Come between 1 and 3"),
    ("We come on the 26th, uh, the 27th, with the camper.", "We come on the 27th, with the camper"),
    ("They took him to St. Luke's, no, sorry, to Mercy General.", "They took him to Mercy General"),
    ("It's on Monday, no, sorry, Friday, not Monday.", "It's on Friday"),
    ("It closes at six. No, it's Friday, they close at five thirty.", "It closes at 5:30"),
    ("It's rack 14 that's hot, not 14, what am I saying, 40.", "It's rack 40 that's hot"),
    ("We're in the Maple room, I mean the Birch room.", "We're in the Birch room"),
    ("I can't do Tuesday, I mean Wednesday.", "I can't do Wednesday"),
    ("I'm at gate B22. Oh wait, they just changed it, it's C14 now.", "I'm at gate C14 now"),
    ("You're looking at 420, no, tell a lie, 480.", "You're looking at 480"),
    ("I'll swing by at 6. On second thought, better say 5.", "I'll swing by at 5"),
    ("I'll be out at 2, no, sorry, I have that wrong, half three.", "I'll be out at half 3"),
    ("Come in on the 4th. I do apologise, the 14th.", "Come in on the 14th"),
    ("The sensor is on line 3, uh, line 4.", "The sensor is on line 4"),
    ("It's 98 percent full, no, 99.", "It's 99% full"),
    ("We tee off at 8:50, or hold on till I look, 9:20.", "We tee off at 9:20"),
    ("The quiz is at the Red Lion, sorry, the Crown.", "The quiz is at the Crown"),
    ("The keys are under the mat, no, sorry, under the pot.", "The keys are under the pot"),
    ("Don't take the blue pill, sorry, the red pill.", "Don't take the red pill"),
    ("Take one twice a day, sorry, three times a day.", "Take one 3 times a day"),
    ("Do the morning shift tomorrow, sorry, the afternoon shift.", "Do the afternoon shift tomorrow"),
    ("Bring 3 pies to the bake sale. Oh, better make it 4.", "Bring 4 pies to the bake sale"),
    ("It's in the Edinburgh office, och, no, the Glasgow office.", "It's in the Glasgow office"),
    ("The premium is 14,200, one minute sir, 12,400.", "The premium is 12,400"),
    ("Collect it from second floor, sorry, third floor.", "Collect it from third floor"),
]
LOOKALIKES = [
    "I have to cancel Tuesday, sorry, can we do Friday?",
    "I can't do Tuesday, sorry, make it Friday.",
    "I missed your call on Monday, sorry, I was camping until Wednesday.",
    "It's at 7:30. Sorry for the short notice, I only got the room at 4.",
    "We have Tuesday free. Actually, Wednesday is open too.",
    "A rebuilt one is $400. Or, actually, a new one's only $550.",
    "I took 99 minutes. Well, Josh did it in 90.",
    "It says I owe $212. Well, which is it? There's a claim, 18226.",
    "He can see you Monday. No, he hasn't read it yet, but he will by Friday.",
    "We sold 300 in March. Oh, and 400 in April.",
    "The error rate was 2% on Monday. Well, today it's 9%.",
    "It's $65. Well, it's $40 if you pay cash.",
    "Take 2 in the morning. Sorry, the line's bad. Take 1 at night.",
    "Her temperature was 101. Sorry, she's crying. Now it's 103.",
    "I'm free Monday, Tuesday or Friday.",
    "I missed the meeting, sorry, the traffic.",
    "I can't make the party, sorry, the car broke.",
    "I lost your book, sorry, great book.",
    "I'm stuck in Boston, sorry, Tom.",
    "I left it at the office, sorry, at the last minute.",
    "Hold on to the receipt until Friday, the sale starts Monday.",
    "I can babysit Friday, but not Saturday.",
    "They charged me $90 instead of $19.",
    "There are no meals Friday. We'll bring them Thursday instead.",
    "The pickup is Monday. The delivery has moved to Friday.",
    "It was 71 an hour ago and it's 94 now.",
    "I put 2 heaters in, but it's 40 tanks.",
    "We're open from 9 to 5.",
    "I told him Friday but he leaves Monday.",
    "I put the keys in the drawer, but the spare is in the garage now.",
    "Meet me at Joe's. No, sorry, I haven't asked Maria yet.",
    "The bus leaves at 8. Sorry, that's the only one. Breakfast is at 7.",
    "The fitter says he's leaving at 4:30, but after that it could be 2 weeks.",
    "Dad took four pills instead of two.",
    "You charged me ninety dollars, not nineteen dollars.",
]
CHANGES = [
    ("The hearing has moved from Thursday to Friday.", "Thu", "The hearing has moved to Friday"),
    ("Your flight leaves at 6:40 instead of 8:15. Bring your passport.", "8:15", "at 6:40"),
    ("We had you down for Monday, but now it's Wednesday.", "Mon", "Wednesday"),
    ("The ship arrives on the 5th. Ah, forgive me, the 5th it leaves. It docks on the 17th.", "5th", "17th"),
    ("The deploy is on Thursday, not Wednesday like the invite says.", "Wed", "The deploy is on Thursday"),
    ("Rehearsal's not Tuesday anymore, it's Thursday.", "Tue", "Rehearsal's Thursday"),
    ("Lunch is no longer at the Hilton. It's at the Marriott.", "Hilton", "Lunch is at the Marriott"),
    ("The training that was on Monday has been moved to Friday.", "Mon", "moved to Friday"),
    ("The paper says Friday, but that's a misprint, it's Saturday.", "Fri", "Saturday"),
    ("I said the bid was due at 5, well I was wrong, it's noon.", "at 5", "noon"),
    ("I said $700, but that was for the small one. Yours is going to run $900.", "small", "$900"),
    ("The party was supposed to be at the park, but we're doing it at my place.", "park", "my place"),
    ("Your taxi's booked for 6 tomorrow, but the M4 is shut, so I'll come at 5:30 instead.", "for 6", "5:30"),
    ("We'll be round Monday, no we won't, it's a holiday, Tuesday.", "Mon", "Tuesday"),
    ("The quiz is at the Red Lion, sorry, the Crown, the Red Lion's next week.", "ext week", "at the Crown"),
    ("They close the doors at 8:30, wait, what? Sorry, the lady says 8:15.", "8:30", "8:15"),
    ("The fee is 2,400 pounds, not 2,100 as I wrote.", "2,100", "The fee is 2,400 pounds"),
    ("I had said Friday but the lorry's off the road, so it'll be Saturday.", "Fri", "Saturday"),
    ("Your letter says the scan's on the 19th, but that's an error, it should say the 9th.", "19th", "9th"),
    ("I told you terminal 1 but it's actually terminal 2.", "terminal 1", "terminal 2"),
    ("We had your review down for 10 tomorrow. Something's come up, can we do 2?", "10", "do 2"),
    ("I said I'd bring 3 pies to the bake sale, but now it's 4.", "3", "Pies to the bake sale"),
    ("Netball's at 6 on court three. No, hang on, that was last week. It's at 7.", "court 7", "at 7"),
]


def words(text):
    return re.findall(r"[\w:$%']+", text.lower())


def as_said(text):
    return phrase(read_marked(text).tokens)


@pytest.mark.parametrize(("said", "meant"), SLIPS)
def test_a_slip_is_either_mended_or_left_as_it_was_said(said, meant):
    assert words(written(said)) in (words(meant), words(as_said(said)))


def test_about_half_of_slips_are_mended():
    assert sum(written(said) == meant for said, meant in SLIPS) >= 0.45 * len(SLIPS)


@pytest.mark.parametrize("said", LOOKALIKES)
def test_apologies_offers_and_comparisons_are_sent_whole(said):
    assert written(said) == as_said(said)


def test_their_values_are_seldom_taken_for_old_ones():
    mistaken = [said for said in LOOKALIKES if any(token.superseded for token in read(said).tokens)]
    assert len(mistaken) <= 0.25 * len(LOOKALIKES), mistaken


@pytest.mark.parametrize(("said", "old", "new"), CHANGES)
def test_a_change_that_fits_has_its_new_value(said, old, new):
    assert words(new)[-1] in words(sms(f"Hi, it's Ana. {said}"))


def test_a_shortened_message_seldom_holds_an_old_value():
    shown = [text for said, old, _ in CHANGES if old in (text := sms(f"Hi, it's Ana. {said}{PADDING}"))]
    assert len(shown) <= 0.2 * len(CHANGES), shown

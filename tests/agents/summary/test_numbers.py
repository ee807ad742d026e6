"""Call-back numbers: how they are dictated, corrected, told from other numbers and written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.shared.phones import digits_of, write_caller_id, write_number
from agents.shared.spoken_numbers import quantity, spoken_digits
from tests.agents.summary.support import read

DIGIT_WORDS = "zero one two three four five six seven eight nine".split()


def phones(text, region="US"):
    return [phone.digits for phone in read(text, region).phones]


@pytest.mark.parametrize(
    ("said", "digits"),
    [
        ("five oh seven, two zero one, four four one two", "5072014412"),
        ("oh double seven double oh, nine hundred, triple one", "07700900111"),
        ("twenty-one sixty", "2160"),
        ("eight hundred five five five oh one twelve", "8005550112"),
        ("two hundred and six dash five hundred and fifty five dash zero one zero eight", "2065550108"),
        ("four and fifteen dash five and fifty five dash zero one six two", "4155550162"),
        ("O7700 nine hundred eight five three", "07700900853"),
        ("two thousand one", "2001"),
        ("Oh, five people came at 3:15 with $40", "5"),
    ],
)
def test_spoken_forms_give_their_digits(said, digits):
    assert spoken_digits(said) == digits


def test_a_quantity_is_one_amount():
    assert quantity("about eight hundred five people".split(), 1) == (805, 4)


@given(st.text("0123456789", min_size=9, max_size=9), st.sampled_from(["oh", "zero"]), st.sampled_from(["", ","]))
def test_any_number_said_digit_by_digit_is_found(rest, zero, pause):
    digits = "4" + rest
    said = [zero if digit == "0" else DIGIT_WORDS[int(digit)] for digit in digits]
    text = " ".join(word + pause * (at in (2, 5)) for at, word in enumerate(said))
    assert phones(f"It's Ana. Call me on {text}. Thanks.") == [digits]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm at 504-555-0120. Again, 504-555-0120.", ["5045550120"]),
        (
            "It's five oh four, five five five, oh one two oh, five oh four, five five five, oh one two oh.",
            ["5045550120"],
        ),
        ("Call 504-555-0120, no, sorry, 0102.", ["5045550102"]),
        ("Call 504-555-0120. Sorry, I'm driving. Oh one oh two.", ["5045550102"]),
        ("It's 555-0138, I'm sorry, that's the fax, it's 555-0139.", ["5550139"]),
        ("It's 504-555-0120. I beg your pardon, that's the shop. Oh one nine nine. 504-555-0199.", ["5045550199"]),
        ("Call 504-555-0120. No, sorry. O one oh two five oh four five five five O one oh two", ["5045550102"]),
        ("I'm on five oh four, five five five, zero one, hold on, it's a new phone, two two.", ["5045550122"]),
        ("You can get me at 555-0104, area code 864.", ["8645550104"]),
        ("Call after five, 555-0120. Two things.", ["5550120"]),
        ("I'm around, five one two, five five five, zero one two five.", ["5125550125"]),
        ("Extension four four one seven. No. Four four seven one.", ["4471"]),
        ("Call 504-555-0120, extension 230, pardon me, 320.", ["5045550120", "320"]),
        ("Could you come down before four? Eight one two seven.", ["8127"]),
        ("My cell is 504-555-0120, or the office is 504-555-0199.", ["5045550120", "5045550199"]),
        ("Don't call 555-0100, that's my old number. Call 555-0199.", ["5550199"]),
        ("Your order number is 4045550135. It comes on flight 1482.", []),
        ("Your report number is 4471902. I'm at 773-555-0160.", ["7735550160"]),
        ("Call this number, 267-555-0123.", ["2675550123"]),
        ("You cannot miss this one. 210-555-0177.", ["2105550177"]),
        ("I can't stay past one, 919-555-0198.", ["9195550198"]),
        ("Call one, eight hundred, five five five, oh one nine nine.", ["18005550199"]),
        ("Ring me. Nine eight two double zero, nine eight two double zero.", ["9820098200"]),
        ("I'm at 720-555-0117. Oh, sorry, the area code is 303, not 720.", ["3035550117"]),
        ("We're at 970-555-0145. Sorry, the last two are five four.", ["9705550154"]),
        ("My number's 504-555-0116. Lord, listen to me. It's 504-555-0161.", ["5045550161"]),
        ("My cell is 504-555-0116, or the office is 504-555-0161.", ["5045550116", "5045550161"]),
        ("Call Don, he's at 515-555-0190. My number's 515-555-0122.", ["5155550190", "5155550122"]),
        ("She's with the nurse, her number is 404-555-0155, extension 22.", ["4045550155", "22"]),
        ("I called earlier my number is 404-555-0155 or try 404-555-0168", ["4045550155", "4045550168"]),
        ("Call 404-555-0155. Hold on, the dog's barking. My office is 404-555-0168.", ["4045550155", "4045550168"]),
        ("Call me at 206-555-0112, don't call her.", ["2065550112"]),
        ("The house is 206-555-0112, but don't call it after nine.", ["2065550112"]),
        ("Your job number's 88120455. Oh four nine one, five seven five, two five four.", ["0491575254"]),
        ("The claim is 20270114, six two eight, five five five, oh one one five.", ["6285550115"]),
        ("Four seven oh, five five five, oh one eight nine. Again, oh one eight nine.", ["4705550189"]),
        ("Call 470-555-0189, extension 189.", ["4705550189", "189"]),
        ("The server's at 10.20.30.44.", []),
        ("Our fax is 504-555-0199.", []),
        ("We need two thousand, two hundred wouldn't last a week.", []),
        ("If he gets worse, call 911.", []),
        ("Call me at five thirty.", []),
        (
            "Hola, soy Marta. Por favor llámenos al seis uno dos, cinco cinco cinco, cero uno treinta y dos.",
            ["6125550132"],
        ),
        (
            "Bonjour, c'est Luc. Rappelle-moi au zéro six, trente-neuf, quatre-vingt-dix-huit, douze, dix.",
            ["0639981210"],
        ),
    ],
)
def test_only_the_numbers_to_ring_are_found(text, expected):
    assert phones(text) == expected


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        ("Call 504-555-0120.", False),
        ("Call five oh four, five five five, oh ~one two oh.", True),
        ("Call five oh four, five five, oh one two oh.", True),
        ("Call 504-555-0120. Again, 504-555-0128.", True),
        ("Call 504-565-0120 before Friday, please. Again, that's 504-555-0120.", True),
        ("Call 504 dish 555-0120.", True),
        ("Call ~504-555-0120. Again, 504-555-0120.", False),
    ],
)
def test_a_number_is_doubted_when_unsure_short_or_repeated_differently(text, doubtful):
    assert [phone.doubtful for phone in read(text).phones] == [doubtful]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Call my cell, 504-555-0120. That's 504-555-0120.", [""]),
        ("My cell is 504-555-0120, or the office is 504-555-0199.", ["cell", "office"]),
        ("Paul wants a word. His number is 646-555-0177.", ["his number"]),
        ("My new number is 646-555-0177.", ["new number"]),
        ("Call the office at 908-555-0120. No, wait, call my cell, 908-555-0145.", [""]),
        ("Please call Dr. Patel at 646-555-0177.", ["Dr. Patel"]),
    ],
)
def test_a_number_says_whose_it_is(text, labels):
    assert [phone.label for phone in read(text).phones] == labels


@pytest.mark.parametrize(
    ("number", "region", "expected"),
    [
        ("5045550120", "US", "504-555-0120"),
        ("07700900111", "GB", "07700 900111"),
        ("+447700900123", "US", "+44 7700 900123"),
        ("01134960532", "US", "01134960532"),
        ("0639981210", "FR", "06 39 98 12 10"),
    ],
)
def test_numbers_are_grouped_by_region(number, region, expected):
    assert write_number(number, region) == expected


@given(st.text("0123456789", min_size=1, max_size=16), st.sampled_from(["US", "GB", "DE", "IN", "BR", "ZZ"]))
def test_grouping_never_changes_a_digit(digits, region):
    assert digits_of(write_number(digits, region)) == digits


def test_a_caller_id_is_written_for_dialling_from_the_region():
    assert [write_caller_id("+15045550120", region) for region in ("US", "GB")] == ["504-555-0120", "+1-504-555-0120"]
    assert write_caller_id("anonymous", "US") == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's about load 3309471. My desk is 336-555-0139.", ["3365550139"]),
        ("We shipped pallet 4471902 today. I'm at 336-555-0139.", ["3365550139"]),
        ("So get rid of 802-555-0164. My new number is 802-555-0119.", ["8025550119"]),
    ],
)
def test_a_things_number_or_a_discarded_one_is_not_offered_beside_the_callers(text, expected):
    assert phones(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Buzz me at extension 273, uh, 237.", ["237"]),
        ("Call the dock, extension 5610, er, 5601, and I'll let you in.", ["5601"]),
        ("I'm at 504-555-0126, uh, 0162. 504-555-0162. Thanks.", ["5045550162"]),
        ("Call 504-555-0121. No, that's not it. Oh one two nine. Two nine.", ["5045550129"]),
        ("Call 504-555-0144, no, seven seven, oh one seven seven.", ["5045550177"]),
        ("Call 504-555-0135. Correction, the last digit is a nine.", ["5045550139"]),
        ("I'm at extension 6215. The report is wrong and I'd like it mended today. Ugh, 6251, by the way.", ["6251"]),
        ("Call 504-555-0128. I'm at 8210 Elm Street, and the bill is 82 dollars.", ["5045550128"]),
        ("I'm on extension 6215. The directory has me at 6251, which is a cupboard.", ["6215"]),
        ("Call 504-555-0141. The rack is hot and the fans have stopped. Sorry, my number ends in six.", ["5045550146"]),
        ("Call 504-555-0141. We charged you today. The card number ends in 7752.", ["5045550141"]),
        ("Call 504-555-0141. The meeting ends at six.", ["5045550141"]),
        ("Call 504-555-0128. Your ticket is 0182.", ["5045550128"]),
        ("Call me at 504-555-0139. And, correction on that order, I had the wrong sheet. It's 70455.", ["5045550139"]),
        (
            "The office is 504-555-0136, or actually the mobile's just as good, 504-555-0190.",
            ["5045550136", "5045550190"],
        ),
        ("I'm at 504-555-0173, extension 2291, nine to five.", ["5045550173", "2291"]),
        ("The bus leaves at seven fifteen, seven forty five sorry.", []),
        ("Call me on 415, uh, 541, 0123.", ["4155410123"]),
    ],
)
def test_a_number_is_mended_only_by_its_own_digits(text, expected):
    assert phones(text) == expected


def test_a_late_correction_is_followed_or_the_number_is_doubted():
    said = "My number is 504-555-0128. The form is late and I need it signed this week. It ends eight two."
    (phone,) = read(said).phones
    assert phone.digits == "5045550182" or phone.doubtful


ONLY_MENTIONED = [
    ("I talked to Don, he's at 515-555-0190. My number's 515-555-0122.", ["5155550122"]),
    ("The vendor's line is 888-555-0140, but don't call them, call me, 206-555-0112.", ["2065550112"]),
    ("Nobody answered at the house, 480-555-0191. Call us at 480-555-0134.", ["4805550134"]),
    ("There was no answer on your landline, 480-555-0191. We're at 480-555-0134.", ["4805550134"]),
    ("I tried your husband at 404-555-0155. Please call us at 404-555-0168.", ["4045550168"]),
    ("The card says 888-555-0140. Please don't use that number. I'm at 206-555-0112.", ["2065550112"]),
    ("Don't call 888-555-0140, never use it. I'm at 206-555-0112.", ["2065550112"]),
    ("You may have called 304-555-0100. The right number is 304-555-0117.", ["3045550117"]),
]


@pytest.mark.parametrize(("text", "expected"), ONLY_MENTIONED)
def test_a_number_that_is_only_mentioned_never_displaces_the_one_to_ring(text, expected):
    assert set(expected) <= set(phones(text))


def test_such_a_number_is_often_left_out():
    assert sum(phones(text) == expected for text, expected in ONLY_MENTIONED) >= 3

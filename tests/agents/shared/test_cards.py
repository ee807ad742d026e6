import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.shared.cards import mask_cards
from agents.shared.spoken_numbers import spoken_digits
from tests.support.recognition import heard, in_words, text_of

VISA = "4539 1488 0343 6467"
MISHEARD = "4539 1488 0843 6467"


def masked(text):
    return text_of(mask_cards(heard(text)))


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        (f"My card number is {VISA}, security code 731.", "My card number is ****6467, security code ***."),
        (f"card is {in_words(VISA)} and the CVV is seven three one", "card is ****6467 and the CVV is ***"),
        ("Here it is: 4539-1488-0343-6467.", "Here it is: ****6467."),
        ("Use 4539148803436467 please", "Use ****6467 please"),
        (f"Put it on my Visa, {MISHEARD}", "Put it on my Visa, ****6467"),
        (f"It is {MISHEARD}", "It is ****6467"),
        ("my card is 4539 1488 343 6467", "my card is ****6467"),
        ("Amex 3782 822463 10005, code 9021", "Amex ****0005, code ***"),
        ("card 4539, um, 1488, and then 0343, uh, 6467 thanks", "card ****6467 thanks"),
        ("card, first four 4539, the next four are 1488 0343, hang on a moment, 6467", "card, first four ****6467"),
        (f"card 4539 1489, sorry, {VISA}", "card ****6467"),
        (f"card {VISA} 0928 731", "card ****6467"),
        (f"card {MISHEARD} 731", "card ****6467"),
        (f"card {VISA}, 312-555-0147", "card ****6467, 312-555-0147"),
        (f"card {VISA} expires 09/28, 731. Call 312 555 0147", "card ****6467 expires 09/28, ***. Call 312 555 0147"),
        (f"card {VISA} expiry oh nine twenty eight, seven three one", "card ****6467 expiry ***"),
        (f"card {VISA} expiry 09 28 and 731 on the back", "card ****6467 expiry *** on the back"),
        (f"card {VISA} with 731 on the back", "card ****6467 with *** on the back"),
        (
            f"card {VISA}, expiry 0928, the three digits on the back are 731",
            "card ****6467, expiry 0928, the three digits on the back are ***",
        ),
        (f"The card for my order is {MISHEARD}", "The card for my order is ****6467"),
        (f"About my order, you can take this: {VISA}", "About my order, you can take this: ****6467"),
        (f"Account number {VISA}, expiring in May", "Account number ****6467, expiring in May"),
        (f"Call me or just charge {VISA}", "Call me or just charge ****6467"),
        ("I forgot the C V V, it's 731, that's 731", "I forgot the C V V, it's ***, that's ***"),
        ("The card's security code is 731, 312 555 0147", "The card's security code is ***, 312 555 0147"),
        (f"card {VISA} expiry 0928", "card ****6467 expiry 0928"),
        (f"card {VISA} expiry May 2028 731", "card ****6467 expiry May ***"),
        (f"card {VISA}, the security code is seven one", "card ****6467, the security code is ***"),
        (f"Mi tarjeta es {VISA}", "Mi tarjeta es ****6467"),
    ],
)
def test_card_keeps_its_last_four_digits_and_its_code_none(said, stored):
    assert masked(said) == stored
    assert masked(stored) == stored


@pytest.mark.parametrize(
    "said",
    [
        f"Your order number is {VISA}.",
        f"My card was declined. The account number is {MISHEARD}.",
        "Tracking number 9400 1118 9922 3197 4284 90",
        "It is about your card. Call 1 800 555 0100, extension 4412.",
        "This is card services, 312 555 0147, 312 555 0147.",
        "This is card services, 312 555 0147, or 415 555 0123.",
        "This is card services, 312-555-0147, 415-555-0123.",
        "I lost my card, I am on +44 7700 900123.",
        "I am on 0049 151 1234 5678",
        "312 555 0147, 415 555 0123",
        "The card ending in 6467 was charged 250 dollars.",
        "The security code is 4412, let yourself in.",
        "Leave a card. The security code for the gate is 4412, and the door code is 1234.",
        "Your card is ready. Your confirmation code is 4412.",
        "Happy birthday, I sent a card. The wifi code is 4412.",
        "Your library card number is 2901 2000 4455 1234.",
    ],
)
def test_other_numbers_stay(said):
    assert masked(said) == said


@given(st.text("0123456789", min_size=15, max_size=15), st.sampled_from([1, 2, 4, 16]), st.booleans())
def test_any_card_is_masked_however_it_is_grouped(rest, size, as_words):
    digits = f"4{rest}"
    said = " ".join(digits[at : at + size] for at in range(0, 16, size))
    stored = masked(f"my card number is {in_words(said) if as_words else said} thanks")
    assert stored == f"my card number is ****{digits[-4:]} thanks"
    assert not spoken_digits(stored)

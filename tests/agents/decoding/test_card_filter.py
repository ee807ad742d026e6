from functools import partial
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from agents.confidence import overlap_merge
from agents.confidence.agent import ConfidenceAgent
from agents.confidence.calibration import Calibration
from agents.confidence.revision import revise
from agents.decoding.card_filter import CardFilter
from agents.shared.spoken_numbers import spoken_digits
from schemas.audio import RATE, End, Heard, Hypothesis, Window
from tests.support.recognition import heard, in_words, text_of, through
from tests.support.samples import voicemail

CALIBRATION = Calibration(2, {})
JOINS = {"parakeet": overlap_merge.join, "hybrid": partial(revise, CALIBRATION)}
CARD, PHONE = in_words("4539148803436467"), in_words("3125550147")
EACH = 0.5


def decoded(text, cuts, context):
    """A live call's hypotheses and its end. Cuts and context are counted in words."""
    call, words = voicemail(lane="live"), heard(text, each=EACH)
    records = [
        Hypothesis(
            voicemail=call,
            index=index,
            window=Window(int(start * EACH * RATE), int(end * EACH * RATE)),
            context_start=int(max(start - context, 0) * EACH * RATE),
            words=words[max(start - context, 0) : end],
        )
        for index, (start, end) in enumerate(pairwise([0, *sorted(cuts), len(words)]))
    ]
    return [*records, End(voicemail=call, index=len(records), windows=[each.window for each in records], duration=30)]


def published(records, join):
    cards = CardFilter(join)
    hypotheses = [output for record in records for output in cards.push(record)]
    return hypotheses[:-1], through(hypotheses, ConfidenceAgent(CALIBRATION, join))


@pytest.mark.parametrize("join", JOINS.values(), ids=list(JOINS))
@pytest.mark.parametrize("lead", ["Hello my card number is", "Hello here it is then", "Call me or just use"])
@given(cuts=st.sets(st.integers(1, 28), max_size=8), context=st.integers(0, 12))
def test_no_record_holds_a_digit_of_a_card_wherever_the_windows_are_cut(join, lead, cuts, context):
    said = f"{lead} {CARD} security code is seven three one thanks bye"
    hypotheses, (*partials, transcript) = published(decoded(said, cuts, context), join)
    texts = [*(text_of(each.words) for each in hypotheses), *(each.speech.text for each in partials)]
    assert [spoken_digits(text) for text in texts] == [""] * 2 * (len(cuts) + 1)
    assert transcript.speech.text == f"{lead} ****6467 security code is *** thanks bye"


@pytest.mark.parametrize("join", JOINS.values(), ids=list(JOINS))
@given(cuts=st.sets(st.integers(1, 34), max_size=8), context=st.integers(0, 12))
def test_other_numbers_pass_untouched(join, cuts, context):
    records = decoded(f"It is Ana {PHONE} and your order number is {CARD} bye", cuts, context)
    assert published(records, join)[0] == records[:-1]


def test_only_a_window_that_ends_in_a_possible_card_waits():
    first, second, third, _ = decoded("call me on three one or use my card four five three nine", [5, 11], 0)
    cards = CardFilter(overlap_merge.join)
    assert (cards.push(first), cards.holding) == ([first], False)
    assert (cards.push(second), cards.push(second), cards.push(third), cards.holding) == ([], [], [], True)
    assert cards.flush() == [second, third]


def test_hypotheses_that_were_stored_unmasked_give_masked_text():
    *partials, transcript = through(decoded(f"my card is {CARD} bye", [7, 15], 3), ConfidenceAgent(CALIBRATION))
    assert not any(spoken_digits(each.speech.text) for each in partials)
    assert transcript.speech.text == "my card is ****6467 bye"


def test_a_code_is_hidden_in_every_window_though_the_last_hears_only_its_end():
    first, second, end = decoded("my visa security code is seven three one thanks bye", [8], 6)
    first = replace(first, words=[*first.words[:5], Heard("731.", 2.5, 4, {})])
    second = replace(second, words=[*second.words[:3], Heard("731.", 3.9, 4, {}), *second.words[-2:]])
    hypotheses, _ = published([first, second, end], overlap_merge.join)
    assert [text_of(each.words) for each in hypotheses] == [
        "my visa security code is ***.",
        "security code is ***. thanks bye",
    ]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.confidence.agent import ConfidenceAgent
from agents.confidence.calibration import Calibration
from agents.confidence.overlap_merge import join
from schemas.audio import RATE, End, Heard, Hypothesis, Window
from schemas.errors import BadInputError
from tests.support.recognition import heard, text_of, through
from tests.support.samples import voicemail

AGENT = ConfidenceAgent(Calibration(2, {"posterior": 3}))


def later(words, context_start, window_start):
    window = Window(round(window_start * RATE), 60 * RATE)
    return Hypothesis(
        voicemail=voicemail(), index=1, window=window, context_start=int(context_start * RATE), words=words
    )


@given(
    st.lists(st.sampled_from(["call", "me", "five", "five", "two", "the"]), min_size=12, max_size=20),
    st.integers(1, 6),
    st.integers(2, 5),
    st.floats(-0.15, 0.15),
)
def test_no_word_is_lost_or_doubled_at_a_seam(said, context, overlap, drift):
    cut = context + overlap
    second = heard(" ".join(said[context:]), context * 0.4 + drift)
    assert text_of(join(heard(" ".join(said[:cut])), later(second, context * 0.4, cut * 0.4))) == " ".join(said)


def test_a_word_cut_by_the_edge_is_taken_from_the_window_that_heard_it_whole():
    second = later(heard("me on Wednesday then", 0.8), 0.8, 2)
    assert text_of(join(heard("please call me on when"), second)) == "please call me on Wednesday then"


def test_a_number_split_by_the_clock_is_doubtful():
    words = join(heard("it is five five"), later(heard("nine two six", 1.2), 1.2, 1.6))
    assert text_of(words) == "it is five five two six"
    assert any(Calibration(9, {}).word(word).doubtful for word in words)


@pytest.mark.parametrize(
    ("rest", "joined"), [("1488-0343-6467.", "4539-1488-0343-6467."), ("88-343-6467.", "4539-1488-0343-646.")]
)
def test_a_number_in_one_word_that_is_longer_than_the_context_is_carried_on_and_doubtful(rest, joined):
    first = [*heard("it is"), Heard("4539-1488-0343-646.", 0.8, 7, {})]
    words = join(first, later([Heard(rest, 3.4, 7.7, {}), *heard("Thanks", 8)], 3.3, 7.1))
    assert text_of(words) == f"it is {joined} Thanks"
    assert Calibration(9, {}).word(words[2]).doubtful


@pytest.mark.parametrize(("speech", "status"), [(0.1, "no_speech"), (2, "ok")])
def test_speech_without_words_is_not_a_hang_up(speech, status):
    [transcript] = through([End(voicemail=voicemail(), index=0, windows=[], duration=5, speech=speech)], AGENT)
    assert transcript.speech.status == status


def test_a_transcript_with_a_window_missing_is_refused():
    with pytest.raises(BadInputError, match="windows"):
        through([End(voicemail=voicemail(), index=0, windows=[Window(0, 9)], duration=5)], AGENT)


@pytest.mark.parametrize(
    ("posterior", "confidence", "doubtful"), [(0, 0.8808, False), (-1, 0.2689, True), (-1e6, 0, True)]
)
def test_confidence_is_the_logistic_of_the_evidence(posterior, confidence, doubtful):
    word = Calibration(2, {"posterior": 3}).word(*heard("Ana", posterior=posterior))
    assert (word.confidence, word.doubtful) == (confidence, doubtful)

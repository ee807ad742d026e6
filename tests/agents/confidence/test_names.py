import pytest

from agents.confidence.names import are_names
from gistline.engines.parakeet.calibration import CALIBRATION
from tests.support.recognition import heard

SURE = {"posterior": -0.05, "first_margin": 5, "first_sound": 3, "sound": 3}
CAST_ABOUT = SURE | {"entropy": 1.5, "unfinished": -4}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Hi, it's Dr. Marta Krol. I'm in on Friday, and Mondays in March. Call me.", "Marta Krol."),
        ("Hallo, ich bin hier mit der Rechnung und dem Paket.", ""),
    ],
)
def test_names_are_the_proper_nouns_of_english(text, names):
    assert [word for word, named in zip(text.split(), are_names(heard(text)), strict=True) if named] == names.split()


@pytest.mark.parametrize(
    ("evidence", "doubtful"),
    [
        (CAST_ABOUT, ["Philipper"]),
        (SURE | {"entropy": -2, "unfinished": -9}, []),
        (CAST_ABOUT | {"listed": 1}, []),
        ({"posterior": -0.2, "odds": 1.5}, []),
        (SURE, []),
    ],
    ids="unsure sure listed spotted older-record".split(),
)
def test_a_name_is_judged_by_its_own_measures(evidence, doubtful):
    words = CALIBRATION.words(heard("Hi, it's Philipper from the shop", **evidence))
    assert [word.text for word in words if word.doubtful] == doubtful

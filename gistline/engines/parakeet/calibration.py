"""The weights that turn this engine's evidence into confidence: see `agents.decoding.parakeet.evidence`."""

from agents.confidence.calibration import Calibration
from agents.confidence.names import WithNames

# Fitted to 5,700 words of real calls.
_WORDS = Calibration(
    1.8,
    {
        "posterior": 2.8,
        "first_margin": 0.16,
        "first_sound": 0.08,
        "sound": 0.13,
        "punctuated": 0.73,
        "ctc_posterior": 4,
    },
)
# Fitted by `devtools/name_weights.py`, but for `listed`, which says that a list has the name as it was heard.
_NAMES = Calibration(-0.46, {"entropy": -1.53, "unfinished": -0.1, "listed": 3})

CALIBRATION = WithNames(_WORDS, _NAMES, doubtful_below=0.42)

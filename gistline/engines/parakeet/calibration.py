"""The weights that turn this engine's evidence into confidence: see `agents.decoding.parakeet.evidence`."""

from agents.confidence.calibration import Calibration

# Fitted to 5,700 words of real calls.
CALIBRATION = Calibration(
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

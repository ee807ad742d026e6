"""The paper's engine: PLP and MSG features, perceptrons and an HMM search, from a model that the operator trained."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

from agents.agent import Agent
from gistline.engines.parakeet import engine as parakeet
from schemas.errors import SettingsError
from schemas.settings import Settings


def _folder(settings: Settings) -> Path:
    if not settings.recognition.model:
        raise SettingsError("The hybrid engine needs --model DIR, a folder that `gistline train acoustic` wrote.")
    _need_extra()
    return Path(settings.recognition.model).expanduser()


def _need_extra() -> None:
    if not find_spec("numba"):
        raise SettingsError("The hybrid engine needs an extra: in Gistline's folder, run `pip install '.[hybrid]'`.")


def prepare(settings: Settings) -> None:
    """Check the model, and build the speech detector."""
    folder = _folder(settings)
    from gistline.engines.hybrid.model_folder import describe

    describe(folder)
    chunking(settings)


def chunking(settings: Settings) -> Agent:
    return parakeet.chunking(settings)


def features(settings: Settings) -> Agent:
    _need_extra()
    from agents.features.hybrid.agent import HybridFeaturesAgent

    return HybridFeaturesAgent()


def decoding(settings: Settings) -> Agent:
    folder = _folder(settings)
    from agents.confidence.revision import revise
    from agents.decoding.card_filter import CardFilter
    from agents.decoding.hybrid.agent import HybridDecodingAgent
    from gistline.engines.hybrid.model_folder import describe, load_recogniser

    join = partial(revise, describe(folder).calibration)
    return HybridDecodingAgent(load_recogniser(folder), lambda: CardFilter(join))


def confidence(settings: Settings) -> Agent:
    folder = _folder(settings)
    from agents.confidence.agent import ConfidenceAgent
    from agents.confidence.revision import revise
    from gistline.engines.hybrid.model_folder import describe

    calibration = describe(folder).calibration
    return ConfidenceAgent(calibration, partial(revise, calibration))

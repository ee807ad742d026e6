"""Builds each stage's agent from the settings. Agents do no I/O, so their models are fetched, built and loaded here.

`parakeet` and `hybrid` are the speech engines: the `engine` module of each is an `Engine`, listed in `ENGINES`. `text`
has the models of the stages that follow recognition. Each of the three also trains or builds its own models, with the
model cache and the ONNX helpers of `shared`.
"""

from collections.abc import Callable
from typing import Protocol

from agents.agent import Agent
from gistline.engines.hybrid import engine as hybrid
from gistline.engines.parakeet import engine as parakeet
from schemas.settings import Settings
from schemas.settings.recognition import EngineName

AgentBuilder = Callable[[Settings], Agent]


class Engine(Protocol):
    """A speech recogniser, as the agents of the four audio stages. A module with these functions is one.

    Every engine is imported whichever is chosen, and a worker may run only one stage. So each function imports and
    loads what its own stage needs, and no more. A setting that will not do raises `SettingsError`.
    """

    def prepare(self, settings: Settings) -> None:
        """Download, build or check the models, so that the other functions have only to load them."""

    def chunking(self, settings: Settings) -> Agent:
        """From `Audio` to a `Chunk` for each window of speech, and an `End`."""

    def features(self, settings: Settings) -> Agent:
        """From each `Chunk` to its `Features`. The `End` is passed on."""

    def decoding(self, settings: Settings) -> Agent:
        """From each window's `Features` to a `Hypothesis`. The `End` is passed on."""

    def confidence(self, settings: Settings) -> Agent:
        """From a voicemail's hypotheses to its `Transcript`."""


ENGINES: dict[EngineName, Engine] = {
    "parakeet": parakeet,
    "hybrid": hybrid,
}


def build_agent(stage: str, settings: Settings) -> Agent:
    """Load what one stage needs, and nothing that only another stage does."""
    engine = ENGINES[settings.recognition.engine]
    builders: dict[str, AgentBuilder] = {
        "chunking": engine.chunking,
        "features": engine.features,
        "decoding": engine.decoding,
        "confidence": engine.confidence,
    }
    return (builders.get(stage) or _text_builders()[stage])(settings)


def prepare_models(settings: Settings) -> None:
    """Fill the model cache for every stage."""
    from gistline.engines.text import stages

    ENGINES[settings.recognition.engine].prepare(settings)
    stages.prepare(settings)


def _text_builders() -> dict[str, AgentBuilder]:
    from gistline.engines.text import stages  # Slow to import, and a worker of the audio stages has no use for it.

    return {"summary": stages.summary, "category": stages.category, "sms": stages.sms}

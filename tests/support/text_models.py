import pytest

from gistline.engines import build_agent
from gistline.engines.text.encoder import load_encoder
from gistline.engines.text.training.examples import read_examples
from gistline.settings import load_settings
from schemas.speech import Speech, Word
from schemas.summary import Gist, Summary
from tests.support.needs import ROOT
from tests.support.samples import voicemail


@pytest.fixture(scope="session")
def corpus():
    return read_examples([ROOT / "corpus"])


@pytest.fixture(scope="session")
def encoder():
    return load_encoder(load_settings())


@pytest.fixture(scope="session")
def labeller():
    """Makes a function from a text to the labels that the category stage gives it under some settings."""

    def make(**settings):
        flags = {f"category.{name}": value for name, value in settings.items()}
        agent = build_agent("category", load_settings(flags=flags))

        def label(text, status="ok", **envelope):
            speech = Speech(status=status, duration=0, words=[Word(word, 0, 0, 1) for word in text.split()])
            (notification,) = agent.process(Summary(voicemail=voicemail(**envelope), speech=speech, gist=Gist()))
            return notification.labels

        return label

    return make


@pytest.fixture(scope="session")
def label(labeller):
    return labeller()

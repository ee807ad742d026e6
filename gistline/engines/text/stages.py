"""Builds the summary, category and sms stages."""

from pathlib import Path

from agents.category.agent import CategoryAgent
from agents.sms.agent import SmsAgent
from agents.summary.agent import SummaryAgent
from gistline.engines.text.categoriser import load_categoriser
from gistline.engines.text.encoder import load_encoder, prepare_encoder
from gistline.engines.text.summariser import FILE_NAME, SHIPPED, load_collection
from gistline.engines.text.tagger import adapter_path, load_tagger, prepare_tagger
from schemas.settings import Settings


def _folder(model: str) -> Path:
    return Path(model).expanduser() if model else SHIPPED


def summary(settings: Settings) -> SummaryAgent:
    """A folder that `train tagger` alone wrote has no term weights."""
    folder = _folder(settings.summary.model)
    only_tagger = adapter_path(settings).parent == folder and not (folder / FILE_NAME).exists()
    collection = load_collection(SHIPPED if only_tagger else folder)
    return SummaryAgent(settings.summary, load_tagger(settings), collection)


def category(settings: Settings) -> CategoryAgent:
    """The summary stage has run the tagger already, so this stage loads it only if a record should need it."""
    categoriser = load_categoriser(_folder(settings.category.model))
    if settings.category.method == "ngram":
        return CategoryAgent(categoriser, None, None)
    encoder = load_encoder(settings) if categoriser.needs_encoder else None
    return CategoryAgent(categoriser, lambda words: load_tagger(settings)(words), encoder)


def sms(settings: Settings) -> SmsAgent:
    return SmsAgent(settings.summary)


def prepare(settings: Settings) -> None:
    prepare_tagger(settings)
    prepare_encoder(settings)

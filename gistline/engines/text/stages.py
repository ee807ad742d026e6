"""Builds the summary, category and sms stages."""

from pathlib import Path

from agents.category.agent import CategoryAgent
from agents.sms.agent import SmsAgent
from agents.summary.agent import SummaryAgent
from gistline.engines.text.categoriser import load_categoriser
from gistline.engines.text.encoder import load_encoder, prepare_encoder
from gistline.engines.text.summariser import SHIPPED, load_summariser
from schemas.settings import Settings


def summary(settings: Settings) -> SummaryAgent:
    model = load_summariser(Path(settings.summary.model).expanduser() if settings.summary.model else SHIPPED)
    return SummaryAgent(settings.summary, model, load_encoder(settings))


def category(settings: Settings) -> CategoryAgent:
    categoriser = load_categoriser(Path(settings.category.model).expanduser() if settings.category.model else SHIPPED)
    return CategoryAgent(categoriser, load_encoder(settings) if settings.category.method == "combined" else None)


def sms(settings: Settings) -> SmsAgent:
    return SmsAgent(settings.summary)


def prepare(settings: Settings) -> None:
    prepare_encoder(settings)

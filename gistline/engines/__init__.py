"""Builds each stage's agent from the settings. A module here loads models and hands them to the agent.

An engine is a module with the functions `chunking`, `features`, `decoding` and `confidence`. Every module also has
`prepare`, which fills the model cache.
"""

import importlib
from types import ModuleType

from agents.agent import Agent
from schemas.settings import Settings

_TEXT_MODULES = dict.fromkeys(("summary", "category", "sms"), "text")


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}.{'stages' if name == 'text' else 'engine'}")


def build_agent(stage: str, settings: Settings) -> Agent:
    """Load what one stage needs, and nothing that only another stage does."""
    agent: Agent = getattr(_module(_TEXT_MODULES.get(stage, settings.recognition.engine)), stage)(settings)
    return agent


def prepare_models(settings: Settings) -> None:
    for name in sorted({settings.recognition.engine, *_TEXT_MODULES.values()}):
        _module(name).prepare(settings)

import os
import signal

import pytest
from hypothesis import settings

from devtools import asterisk
from tests.support.needs import SHARED

_FIXTURE_MODULES = (
    "delivery",
    "gateway",
    "kafka",
    "recognition",
    "servers",
    "smsc",
    "sources",
    "text_models",
    "channels",  # Last, as it imports from the others.
)
pytest_plugins = [f"tests.support.{name}" for name in _FIXTURE_MODULES]

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_settings():
    """Keep the developer's settings, but for the model folder, out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ:
            if name.startswith("GISTLINE_") and name != "GISTLINE_MODELS_DIR":
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The evaluation data, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the evaluation data in ../shared/data")
    return SHARED / "data"


def pytest_collection_modifyitems(config, items):
    """Tests of a real Asterisk are opt-in."""
    if not os.environ.get(asterisk.VARIABLE):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("asterisk")])
        items[:] = [item for item in items if not item.get_closest_marker("asterisk")]

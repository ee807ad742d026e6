"""Dropped files that do not get through."""

from contextlib import aclosing
from types import SimpleNamespace

import pytest

from gistline.monitoring.embedded import EmbeddedWatcher
from gistline.web.console import previews as module
from gistline.web.upload import Upload
from schemas.settings import Settings
from streams.runtime.embedded import Embedded
from streams.runtime.transport import dead_letter
from tests.support.waiting import until
from tests.support.web import EXAMPLES


@pytest.fixture
def flow():
    """It has no stages."""
    return Embedded({})


@pytest.fixture
async def previews(flow):
    async with aclosing(
        module.Previews(SimpleNamespace(flow=flow, settings=Settings()), EmbeddedWatcher(flow))
    ) as made:
        yield made


async def lunch():
    return Upload((EXAMPLES / "lunch.wav").read_bytes(), "lunch.wav", "audio/wav", {})


async def test_a_dead_letter_ends_its_own_trial_with_the_cause_and_makes_room(previews, flow):
    flow.taps.append((sent := []).append)
    first, *others = [await previews.start(lunch()) for _ in range(module.MOST_AT_ONCE)]
    await until(lambda: len({parcel.key for parcel in sent}) == module.MOST_AT_ONCE)
    assert previews.full
    await flow.send_all([dead_letter("decoding", first, None, "the model failed")])
    await until(lambda: not previews.full)
    view = previews.get(first).view()
    assert (view["state"], view["error"], view["stage"]) == ("failed", "decoding: the model failed", None)
    assert {previews.get(id_).view()["stage"] for id_ in others} == {"chunking"}


async def test_a_trial_that_no_worker_takes_names_the_stage(previews, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.01)
    preview = previews.get(await previews.start(lunch()))
    assert (await until(lambda: preview.error)).startswith("chunking did not finish it")

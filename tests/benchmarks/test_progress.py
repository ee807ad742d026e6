"""A benchmark says what it is doing, and does not wait for a service that has died."""

import asyncio
import time

import pytest

from benchmarks import progress
from benchmarks.progress import Halted, reached, step, wait_for, watched
from devtools.deployment import Deployment


@pytest.mark.parametrize(
    "wait",
    [
        lambda: time.sleep(60),
        lambda: asyncio.run(asyncio.sleep(60)),
        lambda: asyncio.run(asyncio.to_thread(wait_for, lambda: 0, 1)),
    ],
)
def test_a_service_that_dies_ends_any_wait(tmp_path, wait):
    with Deployment(tmp_path) as deployment, pytest.raises(Halted, match=r"(?s)gistline smsc died.*No such"), watched():  # noqa: PT012
        deployment.start("smsc", "--wrong")
        wait()


def test_one_that_is_stopped_ends_nothing_and_the_count_is_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0.1)
    with Deployment(tmp_path) as deployment, watched():
        deployment.smsc().stop()
        step("Sending")
        assert not reached(3, 1000)
        time.sleep(1)
    assert "Sending: 3 of 1,000, " in capsys.readouterr().err


def test_a_count_that_stands_still_ends_it(monkeypatch):
    monkeypatch.setattr(progress, "STALL_SECONDS", 0.3)
    with pytest.raises(Halted, match="stuck at 1 of 2"), watched():
        wait_for(lambda: 1, 2)

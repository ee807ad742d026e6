"""A service with its ways in and a ledger, but no stages: what it accepts stays in the ledger to be looked at."""

import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import aiohttp
import pytest
import sqlalchemy as sa

from devtools.ports import free_port
from gistline.server import open_ways_in
from gistline.service import open_service
from gistline.settings import load_settings
from gistline.sources.reception import Reception
from gistline.sources.subscribers import Subscribers
from streams.ledger import tables
from streams.ledger.entries import standing_of
from streams.runtime.codec import decode
from streams.runtime.topics import AUDIO

DIRECTORY = """mailbox,mobile,opt_out
1001,+12025550101,
1002,+12025550102,
1003,+12025550103,yes
"""


@dataclass
class Site:
    reception: Reception
    http: aiohttp.ClientSession | None = None

    @property
    def settings(self):
        return self.reception.service.settings

    @property
    def call_port(self):
        return int(self.settings.intake.audiosocket.rpartition(":")[2])

    def rows(self, query):
        return self.reception.service.ledger.call(lambda connection: connection.execute(query).all())

    def entries(self):
        return [standing_of(row) for row in self.rows(sa.select(tables.voicemails).order_by("accepted_at"))]

    def pieces(self, entry):
        query = sa.select(tables.audio).where(tables.audio.c.voicemail == entry.voicemail.id).order_by("position")
        return [decode(AUDIO, row.record) for row in self.rows(query)]

    def audio(self, entry):
        return b"".join(piece.data for piece in self.pieces(entry))

    def counters(self):
        return Counter(dict(self.rows(sa.select(tables.counters))))


@pytest.fixture
def directory_file(tmp_path):
    (path := tmp_path / "subscribers.csv").write_text(DIRECTORY)
    return path


@pytest.fixture
def open_site(tmp_path, directory_file):
    """Opening it again is a restart. Unless it is `listening`, the test drives the ways in itself."""

    @asynccontextmanager
    async def opened(changes=None, *, listening=True):
        values = {
            "state_dir": str(tmp_path / "state"),
            "intake.directory": str(directory_file),
            "intake.http": f"127.0.0.1:{free_port()}",
            "intake.audiosocket": f"127.0.0.1:{free_port()}",
        }
        settings = load_settings(flags=values | (changes or {}), environ={})
        async with open_service(settings, [], lasting=False) as service, AsyncExitStack() as stack:
            site = Site(Reception(service, Subscribers(settings)))
            if listening:
                url = await stack.enter_async_context(open_ways_in(site.reception, time.time()))
                site.http = await stack.enter_async_context(aiohttp.ClientSession(url))
            yield site

    return opened

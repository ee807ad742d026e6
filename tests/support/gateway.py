"""An HTTP SMS gateway that a test scripts."""

from collections import deque

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer


class Gateway:
    """Answers with what `script` holds, then as `rule` says: a status, a body, a whole response, or "drop"."""

    def __init__(self):
        self.requests, self.script, self.rule = [], deque(), lambda _: 200
        self.server = RawTestServer(self._handle, host="127.0.0.1")

    @property
    def url(self):
        return f"{self.server.scheme}://127.0.0.1:{self.server.port}"

    async def _handle(self, request):
        self.requests.append((request, await request.text()))
        answer = self.script.popleft() if self.script else self.rule(request)
        if answer == "drop":
            request.transport.abort()
        if isinstance(answer, int):
            return web.Response(status=answer, headers={"Location": "/elsewhere"})
        return web.Response(text=answer) if isinstance(answer, str) else answer


@pytest.fixture
async def gateway():
    gateway = Gateway()
    async with gateway.server:
        yield gateway

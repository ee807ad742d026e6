"""One end of an SMPP connection, played by a test."""

import asyncio

from streams.delivery.smpp.pdu import Framer, Pdu


class Peer:
    def __init__(self, reader, writer):
        self.writer, self._reader, self._framer, self._unread = writer, reader, Framer(), []

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self.writer.close()

    def send(self, pdu):
        self.writer.write(pdu.encode())

    async def read(self):
        """The next PDU, or None if the other end has closed."""
        while not self._unread:
            if not (data := await asyncio.wait_for(self._reader.read(65_536), 60)):
                return None
            self._unread += self._framer.feed(data)
        return self._unread.pop(0)

    async def ask(self, command, body=b""):
        self.send(Pdu(command, 99, body))
        return await self.read()

    async def answer(self, command, body=b""):
        """Accept the next request, which must be this command, and return it."""
        request = await self.read()
        assert request.command == command
        self.send(request.response(body=body))
        return request

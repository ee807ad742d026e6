"""Reads a recording and its fields from a request: a raw body with a query string, or a multipart form."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from agents.chunking.audio import MAX_BYTES, TOO_BIG, extension_for
from gistline.web.budget import Charge
from schemas.errors import BadInputError

_MOST_FIELDS = 20
_FIELD_BYTES = 2_000
_FORM_BYTES = 100_000
_STALL_SECONDS = 30
_DEADLINE_SECONDS = 300


@dataclass(frozen=True)
class Upload:
    data: bytes
    filename: str
    content_type: str
    fields: dict[str, str]

    @property
    def label(self) -> str:
        return PurePosixPath(self.filename).stem

    @property
    def extension(self) -> str:
        return extension_for(self.filename, self.content_type)


async def read_upload(request: web.Request, charge: Charge) -> Upload:
    """Raises an HTTP error or BadInputError, which the guard turns into a response."""
    if (request.content_length or 0) > MAX_BYTES + _FORM_BYTES:
        raise _too_large(TOO_BIG)
    fields = dict(request.query)
    try:
        async with asyncio.timeout(_DEADLINE_SECONDS):
            if request.content_type == "multipart/form-data":
                return await _read_form(request, fields, charge)
            data = await _read(request.content.readany, charge, MAX_BYTES, TOO_BIG)
    except TimeoutError:
        cause = f"nothing came for {_STALL_SECONDS} seconds, or the upload took over {_DEADLINE_SECONDS}"
        raise web.HTTPRequestTimeout(text=cause) from None
    except (ValueError, AssertionError, RuntimeError, ConnectionError, HttpProcessingError, web.RequestPayloadError):
        raise web.HTTPBadRequest(text="the body is cut off, or is not what its headers say") from None
    return Upload(data, fields.pop("filename", ""), request.content_type, fields)


async def _read_form(request: web.Request, fields: dict[str, str], charge: Charge) -> Upload:
    form, file, data = await request.multipart(), None, b""
    for _ in range(_MOST_FIELDS + 1):
        part = await asyncio.wait_for(form.next(), _STALL_SECONDS)
        if part is None and file:
            filename = fields.pop("filename", file.filename or "")
            return Upload(data, filename, file.headers.get("Content-Type", ""), fields)
        if not isinstance(part, BodyPartReader):
            break
        read = partial(part.read_chunk, 1 << 18)
        if part.name != "audio" and part.filename is None:
            value = await _read(read, charge, _FIELD_BYTES, f"a field is over the limit of {_FIELD_BYTES} bytes")
            fields[part.name or ""] = value.decode(errors="replace")
        elif file:
            break
        else:
            file, data = part, await _read(read, charge, MAX_BYTES, TOO_BIG)
    raise BadInputError(f"a form holds one file, as `audio`, and at most {_MOST_FIELDS} fields")


async def _read(read: Callable[[], Awaitable[bytes]], charge: Charge, limit: int, refusal: str) -> bytes:
    with io.BytesIO() as data:  # It gives up its bytes without a copy, and frees them at once after a refusal.
        while block := await asyncio.wait_for(read(), _STALL_SECONDS):
            if data.tell() + len(block) > limit:
                raise _too_large(refusal)
            charge(len(block))
            data.write(block)
        return data.getvalue()


def _too_large(text: str) -> web.HTTPError:
    return web.HTTPRequestEntityTooLarge(MAX_BYTES, text=text)

"""The API's description, in OpenAPI 3.1."""

from typing import Any, Literal, TypedDict

import msgspec

from gistline.web.fields import DRAFT, FIELDS
from streams.ledger.result_record import Result

Json = dict[str, Any]

_TEXT = {"type": "string"}
_BYTES = {"type": "string", "format": "binary"}


class UploadAnswer(TypedDict):
    voicemail_id: str
    status: Literal["accepted", "duplicate"]


class Readiness(TypedDict):
    status: Literal["ready", "full", "ledger_unavailable"]
    warnings: list[str]


def _schema_of(record: type) -> Json:
    """Its JSON Schema, with the records inside it written out in place."""
    (reference,), named = msgspec.json.schema_components([record], ref_template="{name}")

    def inlined(node: Json) -> Json:
        node = named[node["$ref"]] if "$ref" in node else node
        return {key: inlined(value) if isinstance(value, dict) else value for key, value in node.items()}

    return inlined(reference)


def _object(*required: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(required or properties)}


def describe() -> Json:
    # The API reads from the ledger, which knows the voicemail's id and delivery even before there is a text.
    result = _schema_of(Result) | {"required": ["id", "voicemail_id", "status", "delivery"]}
    admission, readiness = _schema_of(UploadAnswer), _schema_of(Readiness)
    fields = {name: _TEXT | {"description": text} for name, text in FIELDS.items()}
    upload = fields | {"filename": _TEXT | {"description": "Needed only for a format with no header, such as .ulaw."}}
    call = fields | {"draft": _TEXT | {"description": DRAFT}}
    key = "The same for each try at one voicemail. Default: the audio and the caller."
    return {
        "openapi": "3.1.0",
        "info": {"title": "Gistline", "version": "1", "description": "Turns a voicemail into one useful SMS."},
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}, {}],
        "paths": {
            "/v1/voicemails": {
                "post": {
                    "operationId": "uploadVoicemail",
                    "summary": "Hand over a recording",
                    "parameters": [
                        {"name": "Idempotency-Key", "in": "header", "description": key, "schema": _TEXT},
                        *({"name": name, "in": "query", "schema": schema} for name, schema in upload.items()),
                    ],
                    "requestBody": {
                        "required": True,
                        "content": {
                            "application/octet-stream": {"schema": _BYTES},
                            "multipart/form-data": {"schema": _object("audio", audio=_BYTES, **upload)},
                        },
                    },
                    "responses": {
                        "202": _json("Stored: it will survive a crash.", admission),
                        "200": _json("It was handed over before. Nothing is sent again.", admission),
                        **_errors(400, 404, 408, 409, 410, 413, 422, 429),
                    },
                }
            },
            "/v1/voicemails/{id}": {
                "get": {
                    "operationId": "getResult",
                    "summary": "What was made of a voicemail, and whether its SMS arrived",
                    "parameters": [{"name": "id", "in": "path", "required": True, "schema": _TEXT}],
                    "responses": {"200": _json("The result record. More keys may follow.", result), **_errors(404)},
                }
            },
            "/v1/calls": {
                "post": {
                    "operationId": "announceCall",
                    "summary": "Announce a live call",
                    "requestBody": {
                        "content": {
                            "application/x-www-form-urlencoded": {"schema": {"type": "object", "properties": call}}
                        }
                    },
                    "responses": {
                        "201": {
                            "description": "The id for one AudioSocket connection. `Location` is that of the result.",
                            "content": {"text/plain": {"schema": _TEXT | {"format": "uuid"}}},
                        },
                        **_errors(404, 422, 429),
                    },
                }
            },
            "/healthz": _probe("getHealth", {"200": _json("The process answers.", _object(status=_TEXT))}),
            "/readyz": _probe(
                "getReadiness",
                {"200": _json("Voicemail is accepted.", readiness), "503": _json("It is not.", readiness)},
            ),
        },
    }


_MEANINGS = {
    400: "The body is cut off or malformed.",
    401: "The token is missing or wrong.",
    403: "The request came from another web page, or under a foreign host name.",
    404: "No such mailbox or voicemail.",
    408: "The upload stalled, or took too long.",
    409: "The idempotency key was used for another recording.",
    410: "Older than the retention, or left before its subscriber was erased.",
    413: "Over the size limit.",
    422: "Not usable audio, or a wrong field.",
    429: "Full. Try again after `Retry-After` seconds.",
    503: "The ledger is unavailable. Try again with the same key.",
}


def _errors(*statuses: int) -> Json:
    return {
        str(status): _json(_MEANINGS[status], _object(error=_TEXT)) for status in sorted((*statuses, 401, 403, 503))
    }


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _probe(name: str, responses: Json) -> Json:
    return {"get": {"operationId": name, "security": [], "responses": responses}}

"""The HTTP API, and the guard in front of every route."""

import asyncio
import io
import ssl
import subprocess
import time

import aiohttp
import jsonschema
import pytest
from aiohttp import web
from openapi_spec_validator import validate

from devtools.ports import free_port
from gistline.settings import tokens_for
from gistline.web import api, budget, upload
from gistline.web.listener import listen
from gistline.web.openapi import describe
from schemas.errors import SettingsError
from schemas.settings.intake import IntakeSettings
from streams.admission import intake
from streams.ledger.database import LedgerUnavailableError
from tests.support.needs import need
from tests.support.sounds import LUNCH, pcm, wav

TOKEN = "0123456789abcdef"


async def post(site, query="mailbox=1001", data=LUNCH, key=None):
    """Every answer is checked against the OpenAPI description."""
    response = await site.http.post(f"/v1/voicemails?{query}", data=data, headers={"Idempotency-Key": key or ""})
    described = describe()["paths"]["/v1/voicemails"]["post"]["responses"][str(response.status)]
    jsonschema.validate(body := await response.json(), described["content"]["application/json"]["schema"])
    return response.status, body


async def test_an_upload_is_in_the_ledger_when_it_is_answered(open_site):
    async with open_site() as site:
        query = "mailbox=1001&caller=+447700900123&caller_name=Zo%C3%AB&urgent=true&filename=a.wav"
        status, body = await post(site, f"{query}&called_at={(called_at := int(time.time()) - 60)}")
        (entry,) = site.entries()
        voicemail = entry.voicemail
        assert (status, body) == (202, {"voicemail_id": voicemail.id, "status": "accepted"})
        assert (voicemail.recipient, voicemail.caller_number) == ("+12025550101", "+447700900123")
        assert (voicemail.caller_name, voicemail.urgent, voicemail.called_at) == ("Zoë", True, called_at)
        assert site.audio(entry) == LUNCH
        result = await (await site.http.get(f"/v1/voicemails/{voicemail.id}")).json()
        assert result == {"id": "a", "status": "pending", "delivery": "accepted", "voicemail_id": voicemail.id}
        assert (await site.http.get("/v1/voicemails/0123")).status == 404


async def test_a_form_with_headerless_audio_and_a_withheld_caller(open_site):
    async with open_site() as site:
        form = aiohttp.FormData({"caller": '"Anonymous" <4155550169>'})
        form.add_field("audio", pcm(), filename="msg.SLN")
        form.add_field("mailbox", "1002@default")
        assert (await post(site, "", form))[0] == 202
        (entry,) = site.entries()
        assert (entry.voicemail.withheld, entry.voicemail.caller_number) == (True, None)
        assert (site.pieces(entry)[0].extension, site.audio(entry)) == ("sln", pcm())


async def test_retries_make_one_voicemail(open_site):
    async with open_site() as site:
        answers = await asyncio.gather(*[post(site, key="a") for _ in range(5)])
        assert sorted(status for status, _ in answers) == [200, 200, 200, 200, 202]
        assert len({body["voicemail_id"] for _, body in answers}) == 1
        assert (await post(site, data=wav(pcm()), key="a"))[0] == 409
        assert (await post(site, "mailbox=1002", key="a"))[0] == 202
        assert [(await post(site))[0] for _ in range(2)] == [202, 200]
        assert len(site.entries()) == 3


async def test_nobody_to_text_is_recorded_without_its_audio(open_site, directory_file):
    async with open_site() as site:
        assert [(await post(site, f"mailbox={mailbox}", key="a"))[0] for mailbox in (7, 1003)] == [404, 202]
        found = [(entry.state, entry.reason, site.audio(entry)) for entry in site.entries()]
        assert found == [("withheld", "unknown_mailbox", b""), ("withheld", "opted_out", b"")]
        assert site.counters()["withheld_unknown_mailbox"] == site.counters()["withheld_opted_out"] == 1
    directory_file.write_text("mailbox,mobile\n7,+12025550107\n")
    async with open_site() as site:
        assert (await post(site, "mailbox=7", key="a"))[0] in (200, 202)  # The kept one may be claimed first.
        assert [entry.voicemail.recipient for entry in site.entries()].count("+12025550107") == 1


async def test_refusals_name_the_cause_and_store_nothing(open_site, monkeypatch):
    monkeypatch.setattr(upload, "MAX_BYTES", 100_000)

    async def endless():
        for _ in range(100):
            yield bytes(10_000)

    async with open_site() as site:
        for query, data, status, cause in [
            ("mailbox=1001", b"hello", 422, "not audio"),
            ("mailbox=1001", b"", 422, "empty"),
            ("mailbox=1001", io.BytesIO(bytes(300_000)), 413, "over the limit"),
            ("mailbox=1001", endless(), 413, "over the limit"),
            ("", LUNCH, 422, "give `mailbox`"),
            ("to=+12025550103", LUNCH, 422, "only the directory's"),
            ("mailbox=1001&urgent=very", LUNCH, 422, "`urgent` must be"),
            ("mailbox=1001&callr=1", LUNCH, 422, "not one of"),
            ("mailbox=1001&called_at=2027-01-04T09:00", LUNCH, 422, "with a zone"),
            ("mailbox=1001&called_at=2001-01-04T09:00+01:00", LUNCH, 410, "older than"),
            ("mailbox=1001", aiohttp.FormData({"caller": "1"}, default_to_multipart=True), 422, "one file"),
        ]:
            got, body = await post(site, query, data)
            assert (got, cause in body["error"]) == (status, True), body
        broken = {"Content-Type": "multipart/form-data; boundary=b"}
        assert (await site.http.post("/v1/voicemails", data=b"--b\r\nx", headers=broken)).status == 400
        assert not site.entries()


async def test_with_no_directory_the_request_names_the_number(open_site):
    async with open_site({"intake.directory": ""}) as site:
        assert [(await post(site, query))[0] for query in ("mailbox=1001", "to=+447700900103")] == [422, 202]
        assert site.entries()[0].voicemail.recipient == "+447700900103"


@pytest.mark.parametrize(("module", "limit"), [(intake, "MOST_UNPUBLISHED"), (budget, "MOST_BYTES")])
async def test_full(open_site, monkeypatch, module, limit):
    async with open_site() as site:
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 0)
            response = await site.http.post("/v1/voicemails?mailbox=1001", data=LUNCH)
            assert (response.status, response.headers["Retry-After"]) == (429, "2")
            assert (await site.http.get("/readyz")).status == (503 if module is intake else 200)
        assert (await post(site))[0] == 202


async def test_without_the_ledger_nothing_is_accepted(open_site, monkeypatch):
    def unavailable(*_):
        raise LedgerUnavailableError("The ledger is unavailable")

    async with open_site() as site:
        monkeypatch.setattr("streams.ledger.database._transaction", unavailable)
        assert (await post(site))[0] == 503
        assert [(await site.http.get(path)).status for path in ("/healthz", "/readyz")] == [200, 503]


async def test_the_description_is_valid_and_complete(open_site):
    async with open_site() as site:
        validate(description := await (await site.http.get("/openapi.json")).json())
        routes = {
            (route.path.partition(":")[0].rstrip("}"), route.method)
            for route in api.Api(site.reception, None, None, None).routes()
        }
    described = {(path.rstrip("}"), method.upper()) for path, item in description["paths"].items() for method in item}
    assert described == routes - {("/openapi.json", "GET")}


async def test_other_web_pages_are_refused(open_site):
    async with open_site() as site:
        own = f"http://{site.settings.intake.http}"
        for method, headers, status in [
            ("GET", {"Host": "rebound.example:8470"}, 403),
            ("GET", {"Host": "localhost.rebound.example"}, 403),
            ("GET", {"Host": "[::1]:8470"}, 200),
            ("GET", {"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
            ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
            ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
            ("POST", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, 403),
            ("POST", {"Origin": "http://127.0.0.1:1"}, 403),
            ("POST", {"Origin": "null"}, 403),
            ("POST", {"Origin": own}, 422),
        ]:
            for path in ["/v1/voicemails"] if method == "POST" else ["/", "/metrics", "/openapi.json"]:
                response = await site.http.request(method, path, headers=headers)
                assert response.status == status, (path, headers)
                assert response.headers["X-Frame-Options"] == "DENY"


async def test_with_tokens_only_the_probes_are_open(open_site):
    async with open_site({"intake.tokens": f"{TOKEN[::-1]}, {TOKEN}"}) as site:
        for shown, status in [
            ("", 401),
            ("Bearer ", 401),
            (f"Bearer {TOKEN[:-1]}", 401),
            ("Basic é", 401),
            (f"Bearer {TOKEN}", 200),
            ("Basic YW55OjAxMjM0NTY3ODlhYmNkZWY=", 200),
        ]:
            for path in ("/", "/metrics", "/openapi.json"):
                response = await site.http.get(path, headers={"Authorization": shown, "Host": "voicemail.example"})
                assert response.status == status, (path, shown)
        assert (await post(site))[0] == 401
        page = await site.http.get("/", headers={"Accept": "text/html", "Authorization": "Bearer wrong"})
        assert (page.status, page.content_type, "token is missing or wrong" in await page.text()) == (
            401,
            "text/html",
            True,
        )
        assert [(await site.http.get(path)).status for path in ("/healthz", "/readyz")] == [200, 200]


@pytest.mark.parametrize(
    ("address", "tokens", "cause"),
    [
        ("0.0.0.0:8470", "", "set intake.tokens"),
        ("127.0.0.1:8470", "secret", "16 characters"),
        ("8470", "", "HOST:PORT"),
    ],
)
def test_unsafe_listeners_are_refused(address, tokens, cause):
    with pytest.raises(SettingsError, match=cause):
        tokens_for(address, IntakeSettings(tokens=tokens))


@pytest.fixture
def certificate(tmp_path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout -"
    command = [need("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    (path := tmp_path / "server.pem").write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return str(path)


async def test_https(certificate):
    settings = IntakeSettings(cert_file=certificate)
    async with listen(web.Application(), f"127.0.0.1:{free_port()}", settings) as url, aiohttp.ClientSession() as http:
        response = await http.get(url, ssl=ssl.create_default_context(cafile=certificate))
        assert (url[:6], response.status) == ("https:", 404)

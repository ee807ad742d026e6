"""Other people's SMPP, on each side of ours: Net::SMPP as an SMSC, Kannel as a client and gateway, and tshark."""

import asyncio
import contextlib
import json
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from devtools.ports import free_port, wait_for_port
from gistline.simulator.server import Simulator
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.exchange import Turn, exchange
from streams.delivery.outbox.leasing import Offer
from streams.delivery.routes.smsc import submit_sm
from streams.delivery.smpp.pdu import Command, Pdu
from tests.support.needs import need
from tests.support.smsc import pdus
from tests.support.texts import AWKWARD
from tests.support.tshark import dissect
from tests.support.waiting import until

KANNEL = """
group = core
admin-port = {admin}
admin-interface = 127.0.0.1
admin-password = admin
smsbox-port = {boxes}
smsbox-interface = 127.0.0.1
dlr-storage = internal

group = smsc
smsc = smpp
smsc-id = simulator
host = 127.0.0.1
port = {smsc}
transceiver-mode = true
smsc-username = kannel
smsc-password = secret
system-type = VMA

group = smsbox
bearerbox-host = 127.0.0.1
sendsms-port = {sendsms}
sendsms-interface = 127.0.0.1

group = sendsms-user
username = vm
password = secret

group = sendsms-user
username = plain
password = p+ss
"""
SENDSMS = "/cgi-bin/sendsms?username=vm&password=secret&from={from}&to={to}&text={text}&charset=UTF-8&coding={coding}"


@contextlib.asynccontextmanager
async def running(*command, **options):
    process = await asyncio.create_subprocess_exec(*command, **options)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


@pytest.fixture
def perl_with_net_smpp():
    perl = need("perl")
    if subprocess.run([perl, "-MNet::SMPP", "-e", ""], capture_output=True, check=False).returncode:
        need("libnet-smpp-perl")  # No program has this name, so the test skips or fails with it.
    return perl


async def test_net_smpp_reads_what_our_client_sends(outbox, perl_with_net_smpp):
    script = Path(__file__).with_name("net_smpp_server.pl")
    async with running(perl_with_net_smpp, script, stdout=subprocess.PIPE) as server:
        port = int(await server.stdout.readline())
        records = outbox.add(*map(pdus, AWKWARD))
        sender = outbox.start(smsc=f"smpp://vm:p%40ss@127.0.0.1:{port}?system_type=VMS", window=1)
        assert set(await outbox.outcomes(*records)) == {"delivered"}
        await outbox.stop(sender)
        bind, *rest, unbind = map(json.loads, (await server.stdout.read()).splitlines())

    assert [bind[key] for key in ("system_id", "password", "system_type", "interface_version")] == [
        "vm",
        "p@ss",
        "VMS",
        0x34,
    ]
    assert unbind["command"] == "unbind"
    submits = [pdu for pdu in rest if pdu["command"] == "submit_sm"]
    assert [pdu["status"] for pdu in rest if pdu["command"] == "deliver_sm_resp"] == [0] * len(submits)
    fixed = {"source_addr": "Voicemail", "source_addr_ton": 5, "destination_addr": "12025550100", "dest_addr_ton": 1}
    texts = []
    for pdu in submits:
        assert {key: pdu[key] for key in fixed} == fixed
        assert (pdu["registered_delivery"], len(pdu["user_message_reference"]), pdu["validity_period"][12:]) == (
            1,
            2,
            "000+",
        )
        texts.append(texts.pop() + pdu["text"] if pdu["header"].endswith("0202") else pdu["text"])
    assert texts == AWKWARD


async def test_our_gateway_route_sends_through_kannel_to_our_simulator(outbox, tmp_path):
    bearerbox, smsbox = need("bearerbox"), need("smsbox")
    ports = {name: free_port() for name in ("admin", "boxes", "sendsms")}
    reports = []

    async def on_report(request):
        reports.append(request.query["outcome"])
        return web.Response()

    async with contextlib.AsyncExitStack() as stack:
        smsc = await stack.enter_async_context(Simulator(accounts={"kannel": "secret"}))
        listener = await stack.enter_async_context(RawTestServer(on_report, host="127.0.0.1"))
        (config := tmp_path / "kannel.conf").write_text(KANNEL.format(smsc=smsc.port, **ports))
        for program, port in [(bearerbox, ports["admin"]), (smsbox, ports["sendsms"])]:
            await stack.enter_async_context(running(program, "-v", "1", config, cwd=tmp_path))
            await asyncio.to_thread(wait_for_port, port)
            await until(lambda: smsc.counts["binds"])
        url = f"http://127.0.0.1:{ports['sendsms']}{SENDSMS}"

        refused = outbox.start(gateway_url=url.replace("secret", "wrong"), window=1)
        texts = list(AWKWARD)
        records = outbox.add(*map(pdus, texts))
        assert "HTTP 403" in await until(lambda: refused.problem)
        await outbox.stop(refused)

        report_url = quote(f"http://127.0.0.1:{listener.port}/?outcome=%d", safe="")
        by_url = outbox.start(gateway_url=f"{url}&dlr-mask=3&dlr-url={report_url}")
        assert set(await outbox.outcomes(*records)) == {"sent"}
        await until(lambda: len(smsc.received) == len(texts) and len(reports) == smsc.counts["taken"])
        await outbox.stop(by_url)

        account = {"provider_account": "plain", "provider_secret": "p+ss"}
        outbox.start(provider="kannel", provider_url=url.removesuffix(SENDSMS), **account)
        assert set(await outbox.outcomes(*outbox.add(*map(pdus, AWKWARD)))) == {"sent"}
        texts += AWKWARD
        await until(lambda: len(smsc.received) == len(texts))

    assert sorted(got.text for got in smsc.received) == sorted(texts)
    assert {(got.source, got.to) for got in smsc.received} == {("Voicemail", "+12025550100")}
    assert set(reports) == {"1"}  # Kannel matched each receipt, and read it as delivered.


@pytest.mark.parametrize(
    ("alphabet", "called"), [("gsm", "GSM 7-bit"), ("gsm-packed", "GSM 7-bit (packed)"), ("latin1", "ISO-8859-1")]
)
async def test_tshark_reads_our_submit_sm(outbox, alphabet, called):
    outbox.add(*map(pdus, AWKWARD), alphabet=alphabet)
    settings = DeliverySettings(alphabet=alphabet)
    leased = outbox.database.call(exchange, Turn(offers=[Offer("smsc", 100)]), settings).leased
    packets = [
        Pdu(Command.SUBMIT_SM, 1, submit_sm(one, settings, with_options=True).encode()).encode() for one in leased
    ]
    options = ["-d", "tcp.port==2775,smpp", "-o", f"smpp.decode_sms_over_smpp:{called}"]
    fields = ["smpp.message_text", "smpp.user_message_reference", "_ws.malformed"]
    for one, seen in zip(leased, dissect(packets, ["-T", "40000,2775"], options, fields), strict=True):
        (part,) = one.parts
        text = seen.pop("smpp.message_text")[0].encode("utf-16", "surrogatepass").decode("utf-16")
        assert text.removesuffix("\r") == part.text  # A CR fills seven spare bits.
        assert seen == {"smpp.user_message_reference": [f"{part.user_reference:#06x}"]}

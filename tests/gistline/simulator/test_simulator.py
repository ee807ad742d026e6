"""The simulator, as any SMPP client meets it."""

import asyncio
import json
import time

import pytest
from click.testing import CliRunner

from gistline.cli import cli
from gistline.simulator.behaviour import Faults
from gistline.simulator.checks import read_submission
from gistline.simulator.server import Simulator
from schemas.errors import GistlineError, SettingsError
from streams.delivery.smpp.pdu import Address, Bind, Command, Pdu, ShortMessage, Tag, leading_string
from streams.delivery.smpp.receipts import MessageState, read_receipt
from streams.delivery.smpp.status import ProtocolError, Status
from tests.support.peer import Peer
from tests.support.smsc import SmscProcess

TO = Address.parse("+12025550100")


def message(**fields):
    return ShortMessage(**{"destination": TO, "data": b"hi"} | fields)


async def connect(smsc):
    return Peer(*await asyncio.open_connection("127.0.0.1", smsc.port))


async def bind(smsc, command=Command.BIND_TRANSCEIVER, user="vm", password="secret"):
    peer = await connect(smsc)
    assert (await peer.ask(command, Bind(user, password).encode())).status == Status.OK
    return peer


async def submit(peer, **fields):
    return await peer.ask(Command.SUBMIT_SM, message(**fields).encode())


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"service_type": "toolong"}, 0x15),
        ({"source": Address("TwelveLetter", 5)}, 0x0A),
        ({"source": Address("Ana", 1, 1)}, 0x0A),
        ({"source": Address("1", 7)}, 0x48),
        ({"source": Address("1", 1, 2)}, 0x49),
        ({"destination": Address("")}, 0x0B),
        ({"destination": Address("1" * 25)}, 0x0B),
        ({"destination": Address("123", 5)}, 0x50),
        ({"destination": Address("123", 1, 2)}, 0x51),
        ({"esm_class": 0x04}, 0x43),
        ({"esm_class": 0x40}, 0x43),
        ({"esm_class": 0x40, "data": b"\5\0\3\1\2\3hi"}, 0x43),
        ({"priority": 4}, 0x06),
        ({"registered_delivery": 3}, 0x07),
        ({"replace": 2}, 0x54),
        ({"schedule": "tomorrow"}, 0x61),
        ({"validity": "991301000000000+"}, 0x62),
        ({"validity": "010101000000000+"}, 0x62),
        ({"data": b"a" * 161}, 0x01),
        ({"data": b"a" * 159 + b"\x1be"}, 0x01),
        ({"esm_class": 0x40, "data": b"\5\0\3\1\2\1" + b"a" * 154}, 0x01),
        ({"data_coding": 8, "data": b"\0a" * 71}, 0x01),
        ({"options": {Tag.MESSAGE_PAYLOAD: b"both"}}, 0x01),
        ({"data": b"\xe9"}, 0x45),
        ({"data_coding": 8, "data": b"odd"}, 0x45),
        ({"options": {Tag.SAR_REFERENCE: b"\0\1", Tag.SAR_TOTAL: b"\2", Tag.SAR_POSITION: b"\0"}}, 0xC4),
    ],
)
def test_each_fault_in_a_submission_has_its_status(fields, status):
    with pytest.raises(ProtocolError) as raised:
        read_submission(ShortMessage.decode(message(**fields).encode()), "gsm", time.time())
    assert raised.value.status == status


@pytest.mark.parametrize(("validity", "ends"), [("000001020304000R", 93_784), ("000101010000004+", 946_684_800)])
def test_relative_and_absolute_times(validity, ends):
    assert read_submission(message(validity=validity), "gsm", 0).expires_at == ends


def test_a_client_with_the_wrong_alphabet_sees_what_a_handset_would():
    assert read_submission(message(data=b"a_b@x $5"), "gsm", 0).text == "a§b¡x ¤5"
    assert read_submission(message(data=b"\xd8\x3d", data_coding=8), "gsm", 0).text == "\ufffd"


@pytest.mark.parametrize(("user", "password", "status"), [("vm", "wrong", 0x0E), ("other", "secret", 0x0F)])
async def test_wrong_credentials_end_the_connection(user, password, status):
    async with Simulator(accounts={"vm": "secret"}) as smsc, await connect(smsc) as peer:
        assert (await peer.ask(Command.BIND_TRANSCEIVER, Bind(user, password).encode())).status == status
        assert await peer.read() is None


async def test_commands_out_of_place(smsc):
    async with await connect(smsc) as stranger, await bind(smsc, Command.BIND_RECEIVER) as receiver:
        assert (await submit(stranger)).status == (await submit(receiver)).status == Status.NOT_BOUND
        assert (await receiver.ask(Command.BIND_RECEIVER, Bind("vm", "").encode())).status == Status.ALREADY_BOUND
        assert await receiver.ask(0x77) == Pdu(Command.GENERIC_NACK, 99, status=Status.INVALID_COMMAND)
        assert ((await receiver.ask(Command.UNBIND)).status, await receiver.read()) == (Status.OK, None)
        stranger.writer.write(b"GET / HTTP/1.1\r\n\r\n")
        assert ((await stranger.read()).status, await stranger.read()) == (Status.INVALID_COMMAND_LENGTH, None)
    assert not smsc.received


async def test_parts_are_joined_in_any_order_and_gaps_are_shown():
    async with Simulator() as smsc, await bind(smsc) as peer:
        for data in (b"\6\x08\4\1\0\2\2two", b"\5\0\3\0\3\2middle", b"\6\x08\4\1\0\2\1one "):
            await submit(peer, esm_class=0x40, data=data)
        for position in (1, 2):
            sar = {Tag.SAR_REFERENCE: b"\0\7", Tag.SAR_TOTAL: b"\2", Tag.SAR_POSITION: bytes([position])}
            await submit(peer, options=sar)
        await submit(peer, data=b"", options={Tag.MESSAGE_PAYLOAD: b"x" * 500})
    expected = [("one two", []), ("hihi", []), ("x" * 500, []), ("[...]middle[...]", [1, 3])]
    assert [(got.text, got.missing) for got in smsc.received] == expected


async def test_a_receipt_is_kept_for_its_own_account_until_it_is_acknowledged(smsc):
    async with await bind(smsc, Command.BIND_TRANSMITTER) as sender, await bind(smsc, user="other") as other:
        await submit(sender, registered_delivery=0)
        await submit(sender, registered_delivery=2)
        message_id = leading_string((await submit(sender, registered_delivery=1)).body)
        async with await bind(smsc, Command.BIND_RECEIVER) as forgetful:
            first = await forgetful.read()
        async with await bind(smsc, Command.BIND_RECEIVER) as receiver:
            busy = await receiver.read()
            receiver.send(busy.response(Status.TEMPORARY_ERROR))
            assert (await receiver.answer(Command.DELIVER_SM)).body == busy.body == first.body
            assert (
                (await receiver.ask(Command.ENQUIRE_LINK)).body == (await other.ask(Command.ENQUIRE_LINK)).body == b""
            )
    receipt = read_receipt(ShortMessage.decode(first.body))
    assert (receipt.message_id, receipt.state) == (message_id, MessageState.DELIVRD)


async def test_a_handset_that_is_off_gets_its_messages_in_order_later(smsc):
    smsc.switch_off("12025550100")
    async with await bind(smsc) as peer:
        for data in (b"one", b"two"):
            await submit(peer, data=data)
    assert not smsc.received
    smsc.switch_on("+12025550100")
    assert [got.text for got in smsc.received] == ["one", "two"]


async def test_a_seed_fixes_the_faults():
    async def statuses(seed):
        faults = Faults(throttle=0.3, queue_full=0.3, seed=seed)
        async with Simulator(faults=faults) as smsc, await bind(smsc) as peer:
            return [(await submit(peer)).status for _ in range(30)]

    first = await statuses(1)
    assert set(first) == {Status.OK, Status.THROTTLED, Status.QUEUE_FULL}
    assert await statuses(1) == first != await statuses(2)


async def test_off_loopback_it_needs_credentials(monkeypatch):
    monkeypatch.setattr(asyncio.get_running_loop(), "create_server", lambda *_, **__: pytest.fail("it would listen"))
    for accounts in (None, {"vm": ""}):
        with pytest.raises(SettingsError, match="needs credentials"):
            await Simulator("0.0.0.0", accounts=accounts).listen()


async def test_a_port_in_use_is_named(smsc):
    with pytest.raises(GistlineError, match=f"cannot listen on 127.0.0.1:{smsc.port}"):
        await Simulator(port=smsc.port).listen()


async def test_the_command_keeps_a_private_record(tmp_path):
    options = "--account", "vm:secret", "--alphabet", "latin1", "--off", "555", "--fault", "delay-seconds=2"
    with SmscProcess(tmp_path / "record.jsonl", *options) as smsc:
        async with await bind(smsc) as peer:
            await submit(peer, destination=Address("555"))
            await submit(peer, source=Address.parse("Ana"), data=b"caf\xe9\n")
    assert smsc.process.returncode == 0
    line = json.loads(smsc.record.read_text())
    assert line.pop("at") >= line.pop("accepted_at")
    text = {"text": "café\n", "encoding": "gsm7", "parts": 1, "missing": []}
    assert line == {"version": 1, "to": "+12025550100", "source": "Ana"} | text
    assert smsc.record.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--fault=fire=0.1", "The names are throttle"),
        ("--fault=drop=2", "<= 1"),
        ("--account=vm:ninechars", "8 for a password"),
        ("--off=Ana", "NUMBER=SECONDS"),
        (f"--tls={__file__}", "certificate and its key"),
    ],
)
def test_the_command_names_a_wrong_option(option, cause):
    result = CliRunner().invoke(cli, ["smsc", "--port=0", option])
    assert (result.exit_code, cause in result.stderr) == (2, True)

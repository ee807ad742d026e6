"""PDUs, user data, receipts and URLs, with no socket. The parsers are fuzzed."""

import contextlib
import random
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.shared import gsm
from gistline.simulator.checks import read_submission
from schemas.errors import SettingsError
from schemas.settings.delivery import Alphabet
from streams.delivery.smpp import text
from streams.delivery.smpp.account import Account
from streams.delivery.smpp.pdu import Address, Bind, Framer, Pdu, ShortMessage, Tag, takes_options
from streams.delivery.smpp.receipts import MessageState, id_key, other_bases, read_receipt
from streams.delivery.smpp.status import ProtocolError, Status
from tests.support.texts import any_texts

octets, words = st.integers(0, 255), st.integers(0, 2**32 - 1)
addresses = st.builds(Address, st.text("0123456789+Az ", max_size=20), octets, octets)
short_messages = st.builds(
    ShortMessage,
    source=addresses,
    destination=addresses,
    esm_class=octets,
    validity=st.sampled_from(["", "000001000000000R"]),
    data_coding=octets,
    data=st.binary(max_size=254),
    options=st.dictionaries(st.sampled_from(Tag) | st.integers(0, 0xFFFF), st.binary(max_size=8)),
)
RECEIPT = "id:0972660181 sub:001 dlvrd:001 submit date:2601041200 done date:2601041201 stat:DELIVRD err:000 text:Ana"


def receipt(words, esm_class=0x04, options=None):
    return read_receipt(ShortMessage(esm_class=esm_class, data=words.encode(), options=options or {}))


@given(short_messages)
def test_a_message_decodes_to_itself(message):
    assert ShortMessage.decode(message.encode()) == message


@given(st.lists(st.builds(Pdu, words, words, st.binary(), words)), st.integers(1, 40))
def test_a_stream_may_be_cut_anywhere(pdus, size):
    stream, framer = b"".join(pdu.encode() for pdu in pdus), Framer()
    assert [pdu for at in range(0, len(stream), size) for pdu in framer.feed(stream[at : at + size])] == pdus


@pytest.mark.parametrize("start", [b"\0\0\0\x0f", b"\x7f\xff\xff\xff", b"HTTP"])
def test_an_impossible_length_is_refused_without_waiting_for_it(start):
    with pytest.raises(ProtocolError) as raised:
        list(Framer().feed(start + bytes(12)))
    assert raised.value.status is Status.INVALID_COMMAND_LENGTH


def read_in_every_way(body):
    """Returns whether it was a valid submission. Any exception but ProtocolError fails the test."""
    takes_options(body)
    with contextlib.suppress(ProtocolError):
        Bind.decode(body)
    for decode in (ShortMessage.decode, ShortMessage.decode_data_sm):
        with contextlib.suppress(ProtocolError):
            if found := read_receipt(decode(body)):
                assert 0 < len(found.message_id) <= 64
                assert "\0" not in found.message_id + found.error  # PostgreSQL could not store it.
                other_bases(id_key(found.message_id))
    valid = False
    for alphabet in get_args(Alphabet):
        with contextlib.suppress(ProtocolError):
            read_submission(ShortMessage.decode(body), alphabet, 1.7e9).text.encode()
            valid = True
    return valid


def test_damaged_pdus_raise_only_protocol_errors():
    to = Address.parse("+12025550100")
    options = {Tag.RECEIPTED_MESSAGE_ID: b"39f99dd5\0", Tag.MESSAGE_STATE: b"\2", Tag.USER_MESSAGE_REFERENCE: b"\0\1"}
    seeds = [
        Bind("user", "secret").encode(),
        ShortMessage(source=to, esm_class=4, data=RECEIPT.encode()).encode(),
        ShortMessage(source=to, esm_class=4, data=RECEIPT.encode(), options=options).encode(),
        ShortMessage(destination=to, esm_class=0x40, data=b"\5\0\3\1\2\1hi\x1be", validity="300101000000004+").encode(),
        ShortMessage(destination=to, data_coding=8, options={Tag.MESSAGE_PAYLOAD: "😀я".encode("utf-16-be")}).encode(),
    ]
    chance, valid = random.Random(0), 0
    for _ in range(20_000):
        body = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(body) + 1)
            body[at : at + chance.choice((0, 1, 1, 1, 1, 9))] = chance.randbytes(chance.choice((0, 1, 1, 1, 1, 2)))
        valid += read_in_every_way(bytes(body))
    assert 500 < valid < 10_000  # The damage reaches past the first checks.


@given(st.binary() | short_messages.map(ShortMessage.encode))
def test_arbitrary_bodies_raise_only_protocol_errors(body):
    read_in_every_way(body)


@given(any_texts, st.sampled_from(get_args(Alphabet)))
def test_each_part_passes_a_strict_smsc_in_each_alphabet(words, alphabet):
    words = gsm.simplify(words).replace("\r", " ")  # When packed, a last CR cannot be told from padding.
    encoding = text.encoding_for(words, alphabet)
    parts = gsm.split(words, encoding)
    for position, part in enumerate(parts, 1):
        header = gsm.concatenation_header(9, len(parts), position)
        coding, data = text.encode(part, encoding, header, alphabet)
        message = ShortMessage(destination=Address("123"), esm_class=0x40 * bool(header), data_coding=coding, data=data)
        fragment = read_submission(message, alphabet, 0)
        assert (fragment.text, fragment.position, fragment.total) == (part, position, len(parts))


@pytest.mark.parametrize(
    ("alphabet", "words", "coding", "data"),
    [
        ("gsm", "a_b@x $5 £3", 0, b"a\x11b\x00x \x025 \x013"),
        ("latin1", "a_b@x $5 £3", 0, b"a_b@x $5 \xa33"),
        ("ascii", "a_b@x $5", 0, b"a_b@x $5"),
        ("ascii", "£3", 3, b"\xa33"),
        ("gsm", "€5", 0, b"\x1be5"),
        ("latin1", "€5", 8, b"\x20\xac\x005"),
        ("gsm-packed", "1234567", 0, bytes.fromhex("31D98C56B3DD1A")),
    ],
)
def test_the_bytes_suit_the_smscs_alphabet(alphabet, words, coding, data):
    assert text.encode(words, text.encoding_for(words, alphabet), b"", alphabet) == (coding, data)


@pytest.mark.parametrize(
    ("words", "message_id", "state"),
    [
        (RECEIPT, "0972660181", MessageState.DELIVRD),
        ("ID:a-1 Stat:Delivered", "a-1", MessageState.DELIVRD),
        ("stat:UNDELIV err:001 id:7", "7", MessageState.UNDELIV),
        ("id: 7 stat: FAILED", "7", MessageState.UNDELIV),
        ("id:7 stat:ACCEPTD", "7", MessageState.ACCEPTD),
        ("id:7 stat:WHATEVER", "7", MessageState.UNKNOWN),
        ("id:7 Text:id:8 stat:DELIVRD", "7", MessageState.UNKNOWN),
    ],
)
def test_a_receipts_text(words, message_id, state):
    found = receipt(words)
    assert (found.message_id, found.state) == (message_id, state)


def test_optional_parameters_beat_the_text():
    found = receipt(RECEIPT, options={Tag.RECEIPTED_MESSAGE_ID: b"39f99dd5\0", Tag.MESSAGE_STATE: b"\3"})
    assert (found.message_id, found.state) == ("39f99dd5", MessageState.EXPIRED)


def test_a_subscribers_reply_is_no_receipt():
    assert receipt(RECEIPT, esm_class=0) is None
    assert receipt("stat:DELIVRD") is None


def test_an_smsc_url():
    account = Account.parse(" smpps://us%40r:p%23ss@[::1]?system_type=VMS\n", "smsc")
    assert account == Account("::1", 3550, True, Bind("us@r", "p#ss", "VMS"))


@pytest.mark.parametrize(
    "url",
    [
        "localhost:2775",
        "http://u:hush@localhost",
        "smpp://u:hush@",
        "smpp://u:hush@localhost:99999",
        "smpp://u:hush#1@localhost",
        "smpp://u:12/hush@localhost",
        "smpp://u:hush@localhost?typo=1",
        "smpp://u:hush@local..host",
        "smpp://u:hush%00@localhost",
    ],
)
def test_a_wrong_url_is_refused_without_showing_its_password(url):
    with pytest.raises(SettingsError, match=r"delivery\.smsc") as raised:
        Account.parse(url, "delivery.smsc")
    assert "hush" not in str(raised.value)

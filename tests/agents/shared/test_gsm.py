"""The alphabet, the splitter and SMS-SUBMIT TPDUs."""

import json
from typing import NamedTuple

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from agents.shared import gsm
from agents.sms.pdu import encode_sms
from gistline.cli import cli
from schemas.errors import BadInputError
from tests.support.texts import AWKWARD, any_texts, gsm_texts
from tests.support.tshark import dissect

TO = "+12025550100"


class Tpdu(NamedTuple):
    address: bytes
    header: bytes
    user_data: bytes
    text: str


def read_tpdu(written, encoding):
    """Find the user data of an SMS-SUBMIT or SMS-DELIVER, and read it with our own alphabet."""
    pdu = bytes.fromhex(written)
    pdu = pdu[pdu[0] + 1 :]
    is_submit = pdu[0] & 3 == 1
    start = 2 if is_submit else 1
    end = start + 2 + (pdu[start] + 1) // 2
    user_data = pdu[end + 2 + ((0, 7, 1, 7)[pdu[0] >> 3 & 3] if is_submit else 7) :]
    size, data = user_data[0], user_data[1:]
    header = data[: data[0] + 1] if pdu[0] & 0x40 else b""
    if encoding == "ucs2":
        text = data[len(header) : size].decode("utf-16-be")
    else:
        fill = gsm.fill_bits(header)
        text = gsm.decode(gsm.unpack(data[len(header) :], fill)[: size - (8 * len(header) + fill) // 7])
    return Tpdu(pdu[start:end], header, user_data, text)


def parts_of(text):
    sms = encode_sms(text, TO, 7)
    return [read_tpdu(pdu, sms.encoding).text for pdu in sms.pdus]


@pytest.fixture(scope="module")
def samples(shared_data):
    lines = (shared_data / "sms-pdus/manifest.jsonl").read_bytes().splitlines()
    return [sample for sample in map(json.loads, lines) if sample["coding"] != "8bit"]


def test_other_encoders_pdus_decode_to_their_text(samples):
    assert len(samples) > 100
    for sample in samples:
        assert "".join(read_tpdu(pdu, sample["coding"]).text for pdu in sample["pdus"]) == sample["text"], sample["id"]


def test_our_pdus_equal_other_encoders(samples):
    compared = 0
    for sample in samples:
        theirs = [read_tpdu(pdu, sample["coding"]) for pdu in sample["pdus"]]
        if sample["type"] != "SMS-SUBMIT" or not (sample["number"] or "").removeprefix("+").isdigit():
            continue
        sms = encode_sms(sample["text"], sample["number"], theirs[0].header[3] if theirs[0].header else 0)
        if (sms.encoding, sms.text) == (sample["coding"], sample["text"]):
            ours = [read_tpdu(pdu, sms.encoding) for pdu in sms.pdus]
            assert [part.user_data for part in ours] == [part.user_data for part in theirs], sample["id"]
            assert ours[0].address[2:] == theirs[0].address[2:], sample["id"]
            compared += 1
    assert compared >= 50


def test_tshark_reads_our_pdus():
    messages = [encode_sms(text, TO, reference) for reference, text in enumerate(AWKWARD)]
    packets = [bytes.fromhex(pdu)[1:] for sms in messages for pdu in sms.pdus]
    options = ["-o", 'uat:user_dlts:"User 0 (DLT=147)","gsm_sms","0","","0",""', "-o", "gsm_sms.reassemble:FALSE"]
    fields = ["gsm_sms.sms_text", "gsm_sms.tp-da", "gsm_sms.udh.mm.msg_part", "gsm_sms.udh.mm.msg_id", "_ws.malformed"]
    seen = iter(dissect(packets, ["-l", "147"], options, fields))
    for reference, (text, sms) in enumerate(zip(AWKWARD, messages, strict=True)):
        parts = [next(seen) for _ in sms.pdus]
        assert "".join(part["gsm_sms.sms_text"][0] for part in parts) == text
        for position, part in enumerate(parts, 1):
            assert part["gsm_sms.tp-da"] == [TO[1:]]
            assert "_ws.malformed" not in part
            if len(parts) > 1:
                assert part["gsm_sms.udh.mm.msg_part"] + part["gsm_sms.udh.mm.msg_id"] == [
                    str(position),
                    str(reference),
                ]


def test_a_known_pdu():
    assert encode_sms("hellohello", "+46708251358", 0).pdus == ["0001000B916407281553F800000AE8329BFD4697D9EC37"]


def test_a_part_has_its_header_flag_and_fill_bit():
    first, second = encode_sms("a" * 200, "0123", 0x1AB).pdus
    assert first.startswith("004100" + "04811032" + "0000" + "A0" + "050003AB0201" + "C2E170")
    assert second.startswith("004100" + "04811032" + "0000" + "36" + "050003AB0202" + "C2E170")


@pytest.mark.parametrize(
    "parts",
    [
        ["a" * 160],
        ["a" * 153, "a" * 8],
        ["a" * 158 + "["],
        ["a" * 153, "a" * 6 + "["],
        ["a" * 152, "€" + "b" * 20],
        ["a" * 151 + "€", "b" * 20],
        ["€" * 76, "€" * 5],
        ["я" * 70],
        ["я" * 67, "я" * 4],
        ["a" * 66, "😀" + "b" * 20],
        ["a" * 65 + "😀", "b" * 20],
        [""],
    ],
)
def test_where_a_text_is_cut(parts):
    assert parts_of("".join(parts)) == parts


@pytest.mark.parametrize(
    ("typed", "sent"),
    [("it’s", "it's"), ("“ok”", '"ok"'), ("a – b — c", "a - b - c"), ("so…", "so..."), ("`e\u0301\u00a0§", "'é §")],
)
def test_typography_never_forces_ucs2(typed, sent):
    sms = encode_sms("a" * 145 + typed, TO, 0)
    assert (sms.text, sms.encoding, len(sms.pdus)) == ("a" * 145 + sent, "gsm7", 1)


def test_letters_are_never_changed():
    sms = encode_sms("François’s", TO, 0)
    assert (sms.text, sms.encoding) == ("François’s", "ucs2")


@given(any_texts)
def test_any_text_survives_in_full_parts(text):
    sms = encode_sms(text, TO, 0)
    parts = [read_tpdu(pdu, sms.encoding) for pdu in sms.pdus]
    assert "".join(part.text for part in parts) == sms.text == gsm.simplify(sms.text)
    assert all(len(part.user_data) <= 141 for part in parts)
    assert all(gsm.length(part.text, sms.encoding) >= gsm.capacity(2, sms.encoding) // 2 - 1 for part in parts[:-1])
    assert gsm.parts_needed(text) == len(parts)


@given(gsm_texts, st.integers(0, 6))
def test_packing_can_be_undone(text, fill):
    codes = gsm.encode(text)
    assert len(codes) == gsm.septets(text)
    assert gsm.decode(gsm.unpack(gsm.pack(codes, fill), fill)[: len(codes)]) == text


def test_a_message_has_at_most_255_parts():
    assert len(encode_sms("a" * 153 * 255, TO, 0).pdus) == 255
    with pytest.raises(BadInputError, match="256 SMS parts"):
        encode_sms("a" * (153 * 255 + 1), TO, 0)


def test_the_sms_command_prints_the_sms_object():
    result = CliRunner().invoke(cli, ["sms", "hellohello", "--to", "+46 (0)70 825-1358", "--json"])
    pdu = "0001000B916407281553F800000AE8329BFD4697D9EC37"
    assert json.loads(result.stdout) == {"text": "hellohello", "encoding": "gsm7", "pdus": [pdu]}
    assert CliRunner().invoke(cli, ["sms", "hellohello", "--to", "+46708251358"]).stdout.splitlines()[-1] == pdu


@pytest.mark.parametrize("number", ["", "+", "Ana", "1+2", "1" * 21, "١٢٣"])
def test_the_sms_command_refuses_what_is_not_a_number(number):
    result = CliRunner().invoke(cli, ["sms", "hi", "--to", number])
    assert result.exit_code == 2
    assert "The recipient must be" in result.stderr

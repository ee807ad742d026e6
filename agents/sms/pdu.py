"""Turns a text into SMS-SUBMIT TPDUs (3GPP TS 23.040, 9.2.2.2)."""

import re

from agents.shared import gsm
from schemas.errors import BadInputError
from schemas.sms import Encoding, Sms

_DEFAULT_SMSC = 0x00
_SUBMIT, _HAS_HEADER = 0x01, 0x40
_INTERNATIONAL, _AS_DIALLED = 0x91, 0x81
_CODING = {"gsm7": 0x00, "ucs2": 0x08}


def encode_sms(text: str, recipient: str, reference: int) -> Sms:
    """Simplify a text and encode all of it. The low byte of `reference` ties the parts of a long one together."""
    text = gsm.simplify(text)
    encoding = gsm.encoding_of(text)
    parts = gsm.split(text, encoding)
    if len(parts) > gsm.MAX_PARTS:
        raise BadInputError(f"The text needs {len(parts)} SMS parts, and one message can have {gsm.MAX_PARTS}.")
    address = _address(recipient)
    pdus = []
    for position, part in enumerate(parts, 1):
        header = gsm.concatenation_header(reference, len(parts), position)
        start = bytes([_DEFAULT_SMSC, _SUBMIT | (_HAS_HEADER if header else 0), 0])
        pdu = start + address + bytes([0, _CODING[encoding]]) + _user_data(header, part, encoding)
        pdus.append(pdu.hex().upper())
    return Sms(text=text, encoding=encoding, pdus=pdus)


def _address(number: str) -> bytes:
    """The count of digits, the type of number, then the digits in swapped pairs (9.1.2.5)."""
    if not re.fullmatch(r"\+?[0-9]{1,20}", number):
        raise BadInputError("The recipient must be up to 20 digits, led by + if international.")
    digits = number.removeprefix("+")
    padded = digits + "F" * (len(digits) % 2)
    kind = _INTERNATIONAL if number.startswith("+") else _AS_DIALLED
    return bytes([len(digits), kind]) + bytes.fromhex(padded[::-1])[::-1]


def _user_data(header: bytes, text: str, encoding: Encoding) -> bytes:
    """Led by its length, header included: in septets for GSM, else in octets (9.2.3.16)."""
    if encoding == "ucs2":
        data = header + text.encode("utf-16-be")
        return bytes([len(data)]) + data
    codes, fill = gsm.encode(text), gsm.fill_bits(header)
    return bytes([(8 * len(header) + fill) // 7 + len(codes)]) + header + gsm.pack(codes, fill)

"""What fits in an SMS: the GSM 7-bit alphabet (3GPP TS 23.038, 6.2.1), and where a long text is cut into parts."""

import re
import unicodedata

from schemas.sms import Encoding

MAX_PARTS = 255
ESCAPE = 0x1B
_BASIC = (
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞ\x1bÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
_EXTENSION = dict(zip(b"\x0a\x14\x28\x29\x2f\x3c\x3d\x3e\x40\x65", "\f^{}\\[~]|€", strict=True))
_CODES = {ord(char): chr(code) for code, char in enumerate(_BASIC) if code != ESCAPE} | {
    ord(char): chr(ESCAPE) + chr(code) for code, char in _EXTENSION.items()
}
ALPHABET = frozenset(map(chr, _CODES))

# Septets, or UTF-16 units, in an SMS by itself and in one part of several (with an 8-bit reference).
_ALONE = {"gsm7": 160, "ucs2": 70}
_AS_PART = {"gsm7": 153, "ucs2": 67}

_LOOKALIKES = {
    "'": "‘’‚‛‹›′‵`´ʻʼʹ",
    '"': "“”„‟«»″‶",
    "-": "‐‑‒–—―−﹘﹣⁃•‣◦·",
    "...": "…⋯",
    "/": "⁄∕",
    " ": "\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
    "\n": "\u2028\u2029",
    "": "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\ufeff",
}
_PLAIN = {ord(char): plain for plain, chars in _LOOKALIKES.items() for char in chars}
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def simplify(text: str) -> str:
    """Swap typographic quotes, dashes, spaces and the like for plain ones, so that they never force UCS-2.

    Letters are never changed. A text that needs UCS-2 anyway keeps its punctuation, which then costs nothing.
    Control characters become spaces in either case.
    """
    text = _UNPRINTABLE.sub(" ", text)
    plain = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return plain if ALPHABET.issuperset(plain) else text


def encoding_of(text: str) -> Encoding:
    return "gsm7" if ALPHABET.issuperset(text) else "ucs2"


def septets(text: str) -> int:
    """The length of a GSM text: two for a character of the extension table, one for any other."""
    return len(text.translate(_CODES))


def length(text: str, encoding: Encoding) -> int:
    """Septets, or UTF-16 units."""
    return septets(text) if encoding == "gsm7" else len(text.encode("utf-16-be")) // 2


def capacity(parts: int, encoding: Encoding) -> int:
    """The greatest `length` that so many parts hold. A pair that would straddle two parts wastes one more."""
    return _ALONE[encoding] if parts == 1 else parts * _AS_PART[encoding]


def split(text: str, encoding: Encoding) -> list[str]:
    """Cut a text into SMS parts, never inside an escape or a surrogate pair."""
    if length(text, encoding) <= _ALONE[encoding]:
        return [text]
    parts, start, room = [], 0, _AS_PART[encoding]
    while start < len(text):
        part = text[start : start + room]
        while (excess := length(part, encoding) - room) > 0:
            part = part[: -((excess + 1) // 2)]  # No character frees more than two, so this never cuts too much.
        parts.append(part)
        start += len(part)
    return parts


def parts_needed(text: str) -> int:
    """How many SMS a text takes, once simplified."""
    text = simplify(text)
    return len(split(text, encoding_of(text)))


def encode(text: str) -> bytes:
    """One septet per byte."""
    if not ALPHABET.issuperset(text):
        raise ValueError("The text has characters outside the GSM alphabet.")
    return text.translate(_CODES).encode("ascii")


def decode(codes: bytes) -> str:
    """The reverse of `encode`. As on a handset, an unknown escape shows the basic character, and a lone one a space."""
    if not codes.isascii():
        raise ValueError("A septet is over 127.")
    chars, stream = [], iter(codes)
    for code in stream:
        if code != ESCAPE:
            chars.append(_BASIC[code])
        else:
            escaped = next(stream, ESCAPE)
            chars.append(" " if escaped == ESCAPE else _EXTENSION.get(escaped, _BASIC[escaped]))
    return "".join(chars)


def fill_bits(header: bytes) -> int:
    """The bits that follow a user data header, so that packed text starts on a septet boundary."""
    return -8 * len(header) % 7


def pack(codes: bytes, fill: int = 0) -> bytes:
    """Seven bits a septet, lowest first, after `fill` zero bits (TS 23.038, 6.1.2.1)."""
    bits = sum(code << 7 * index for index, code in enumerate(codes)) << fill
    return bits.to_bytes((7 * len(codes) + fill + 7) // 8, "little")


def unpack(packed: bytes, fill: int = 0) -> bytes:
    """Every whole septet. Seven spare bits at the end read as one more, so cut the result to its stated length."""
    bits = int.from_bytes(packed, "little") >> fill
    return bytes(bits >> 7 * index & 0x7F for index in range((8 * len(packed) - fill) // 7))


def concatenation_header(reference: int, total: int, position: int) -> bytes:
    """The user data header of part `position`, from 1 (TS 23.040, 9.2.3.24.1). An SMS by itself has none."""
    return bytes([5, 0, 3, reference % 256, total, position]) if total > 1 else b""

"""Text as the user data of a short message.

`data_coding` 0 means whatever the SMSC takes it to mean, so both ends are told the alphabet.
"""

from agents.shared import gsm
from schemas.settings.delivery import Alphabet
from schemas.sms import Encoding

DEFAULT, ASCII, LATIN1, UCS2 = 0x00, 0x01, 0x03, 0x08
_RETURN = b"\r"


def encoding_for(text: str, alphabet: Alphabet) -> Encoding:
    """An SMSC that does not speak GSM can be given € and Greek capitals only in UCS-2."""
    if alphabet in ("latin1", "ascii") and max(text, default="") > "\xff":
        return "ucs2"
    return gsm.encoding_of(text)


def encode(text: str, encoding: Encoding, header: bytes, alphabet: Alphabet) -> tuple[int, bytes]:
    """The data coding and the user data of one part."""
    if encoding == "ucs2":
        return UCS2, header + text.encode("utf-16-be")
    if alphabet == "gsm":
        return DEFAULT, header + gsm.encode(text)
    if alphabet == "gsm-packed":
        codes, fill = gsm.encode(text), gsm.fill_bits(header)
        # SMPP counts octets, so seven spare bits would read as @. They are filled with CR (TS 23.038, 6.1.2.3.1).
        return DEFAULT, header + gsm.pack(codes + _RETURN * ((7 * len(codes) + fill) % 8 == 1), fill)
    # A character is replaced only if the alphabet setting changed between two parts of one message.
    return DEFAULT if alphabet == "latin1" or text.isascii() else LATIN1, header + text.encode("latin-1", "replace")


def decode(coding: int, header: bytes, data: bytes, alphabet: Alphabet) -> tuple[str, Encoding]:
    """Read what follows the header. Raises ValueError for bytes that are not text in this coding."""
    if coding >= 0xC0:  # Message waiting and message class groups (TS 23.038, 4).
        coding = UCS2 if coding >> 4 == 0xE else 0x04 if coding & 0xF4 == 0xF4 else DEFAULT
    elif coding >> 4 == 1:  # The general group with a message class, as for a flash SMS.
        coding &= 0x0C
    if coding == UCS2:
        return data.decode("utf-16-be", "surrogatepass"), "ucs2"
    if coding in (ASCII, LATIN1):
        return data.decode("ascii" if coding == ASCII else "latin-1"), "gsm7"
    if coding != DEFAULT:
        raise ValueError(f"Data coding {coding} is not text.")
    if alphabet == "gsm":
        return gsm.decode(data), "gsm7"
    if alphabet == "gsm-packed":
        fill = gsm.fill_bits(header)
        codes = gsm.unpack(data, fill)
        return gsm.decode(codes.removesuffix(_RETURN) if (8 * len(data) - fill) % 7 == 0 else codes), "gsm7"
    return data.decode(alphabet), "gsm7"

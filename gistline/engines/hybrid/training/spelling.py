"""Turns written English into the words that are said."""

import re
import unicodedata

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
_SIGNS = str.maketrans({"’": "'", "‘": "'", "%": " percent ", "&": " and ", "@": " at "})
_TITLES = {"mr": "mister", "mrs": "missus", "ms": "miz", "dr": "doctor"}


def _cardinal(number: int) -> str:
    for scale, name in _SCALES:
        if number >= scale:
            return f"{_cardinal(number // scale)} {name} {_cardinal(number % scale) if number % scale else ''}".strip()
    if number < 20:
        return _SMALL[number]
    return _TENS[number // 10 - 2] + (f" {_SMALL[number % 10]}" if number % 10 else "")


def _ordinal(number: int) -> str:
    before, _, last = _cardinal(number).rpartition(" ")
    return f"{before} {_ORDINALS.get(last) or last.replace('ty', 'tie').replace('lve', 'lf') + 'th'}"


def _digits(text: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in text if digit.isdigit())


def _number(text: str) -> str:
    """Counts and round numbers are read as amounts, anything else digit by digit."""
    plain = text.replace(",", "")
    is_amount = "," in text or len(plain) <= 2 or plain.endswith("00")
    return _cardinal(int(plain)) if is_amount and len(plain) <= 12 and plain[0] != "0" else _digits(plain)


def _time(hour: str, minute: str) -> str:
    return f"{int(hour)} {'' if minute == '00' else 'oh ' + minute[1] if minute[0] == '0' else minute}"


def _spell_numbers(text: str) -> str:
    text = re.sub(r"\$(\d{1,9}(?:,\d{3})*)(?:\.(\d\d))?", lambda m: f"{_amount(m[1])} dollars {m[2] or ''}", text)
    text = re.sub(r"\b(\d\d?):(\d\d)(?!\d)", lambda m: _time(m[1], m[2]) + " ", text)
    text = re.sub(r"\b(\d{1,3})(?:st|nd|rd|th)\b", lambda m: _ordinal(int(m[1])), text)
    text = re.sub(r"\d{3,}(?:[-.]\d{3,})+", lambda m: f" {_digits(m[0])} ", text)
    text = re.sub(r"(?<=\d)\.(\d+)", lambda m: f" point {_digits(m[1])} ", text)
    return re.sub(r"\d+(?:,\d{3})*", lambda m: f" {_number(m[0])} ", text)


def _amount(text: str) -> str:
    return _number(f"{text},")


def sentences(text: str) -> list[list[str]]:
    """Lower-case words, sentence by sentence. Notes in brackets, such as [noise], are not speech."""
    text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)).casefold()
    text = re.sub(r"\[[^][]*]|<[^<>]*>", " ", text.translate(_SIGNS))
    text = re.sub(r"\b(mrs?|ms|dr)\b\.?", lambda m: _TITLES[m[1]] + " ", text)
    text = re.sub(r"\b([a-z])\.(?=[a-z]\.)(\w)\.", r"\1 \2 ", _spell_numbers(text))
    return [words for part in re.split(r"[.?!]", text) if (words := re.findall(r"[a-z]+(?:'[a-z]+)*", part))]


def words(text: str) -> list[str]:
    return [word for sentence in sentences(text) for word in sentence]

"""Masks payment card numbers ("****1234") and their security codes ("***"), said as digits or as digit words.

A recogniser may mishear a digit, so the Luhn check alone would miss cards, and one long order number in ten passes it.
So a number is judged by its shape together with its label: the last word before it that says what kind it is.

    label                          masked when it has
    card                           12 digits or more, unless they are two phone numbers
    none                           a card's first digits and length
    order, account, phone, ...     the same, and an expiry date or a security code follows, or the label is only
                                   in passing ("the card for my order is") and the Luhn check or a card agrees
    security code                  3 or 4 digits, in a message that speaks of a card
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from agents.shared.spoken_numbers import digit_runs, is_number_word, spoken_digits
from schemas.audio import Heard
from schemas.speech import Word

WordT = TypeVar("WordT", Word, Heard)
Label = Literal["card", "code", "expiry", "phone", "other", "none"]

_HIDDEN = "***"
_SHOWN_DIGITS = 4
_FEWEST_DIGITS = 12
_MISHEARD_DIGITS = 2
_CODE_LENGTHS = (3, 4)
_PHONE_LENGTHS = (10, 11)
_ISSUERS = re.compile(r"(?P<amex>3[47])|(?P<diners>3[068])|2[2-7]|35|[456]")
_LENGTHS = {"amex": 15, "diners": 14, None: 16}

_LABEL_WORDS = 12
_NEAR_WORDS = 8
_LONGEST_DICTATION = 60
"""Words. Enough for a card that is said twice, digit by digit."""
_MOST_FILLERS = 3
_FILLERS = frozenset("uh um er ah and then okay ok so sorry no space followed by next for to too won ate".split())
"""Words inside a dictated number: hesitations, and digits as they are misheard."""

_CARD = r"(?:master ?)?cards?|visa|amex|american express|maestro|credit|debit|tarjeta|carte|carta|(?:kredit)?karte"
_CODE = r"c ?[vs] ?[vcs2]2?|cv|cid|(?:security|verification) (?:code|number|digits)|on the back"
_EXPIRY = r"exp|expir\w+|valid (?:until|through|thru|to)"
_LABELS = re.compile(
    r"\b(?:(?P<other>(?:library|insurance|medicare|health|loyalty|membership|business|sim|id|key) card"
    r"|(?:gate|door|alarm|building|garage)(?: security| pin)?(?: code)?|(?:zip|post|postal|area|sort) code"
    r"|(?:order|account|acct|tracking|reference|ref|invoice|policy|claim|case|ticket|confirmation|booking|serial|imei"
    r"|iban|routing|member|membership|parcel|package|meter|room|extension)(?: code)?)"
    r"|(?P<phone>call|ring|reach|text|phone|telephone|mobile|cell|fax|plus)"
    rf"|(?P<code>{_CODE}|code|pin)|(?P<expiry>{_EXPIRY})|(?P<card>{_CARD}|long number))\b"
)
_KINDS: tuple[Label, ...] = ("card", "code", "expiry", "phone", "other")
_SPEAKS_OF_CARD = re.compile(rf"\b(?:{_CARD}|c ?v ?[vc2]2?)\b")
_CARD_DETAIL = re.compile(rf"\b(?:{_CODE}|{_EXPIRY})\b")
_CODE_NAMED_AFTER = re.compile(rf"(?:is |that s )?(?:the |my )?(?:code )?(?:{_CODE})\b(?! is)")
_NAMES_THE_NUMBER = re.compile(r"(?: (?:number|no|id|code|is|was|s|it|that|me|us|back|on|at|uh|um))*")
_IN_PASSING = re.compile(r"\b(?:for|on|with|about|to) (?:the|my|your|our|this|that) $")
_DATE_AND_CODE = re.compile(r"(?:(?:0?[1-9]|1[0-2])(?:20)?|20)[2-4][0-9][0-9]{3,4}")


class Secret(NamedTuple):
    """`words[start:end]` are to be replaced by the one word `mask`."""

    start: int
    end: int
    mask: str


class _Number(NamedTuple):
    """Digits that were dictated as one number, in `words[start:end]`."""

    start: int
    end: int
    groups: tuple[str, ...]
    before: str
    """The words since the number before, as `_plain` writes them."""

    @property
    def digits(self) -> str:
        return "".join(self.groups)

    @property
    def label(self) -> Label:
        last = _last_label(self.before)
        return next((kind for kind in _KINDS if last and last[kind]), "none")

    @property
    def named(self) -> bool:
        """Whether the label leads straight to the number, as in "the order number is"."""
        last = _last_label(self.before)
        return bool(last and _NAMES_THE_NUMBER.fullmatch(self.before, last.end()))


def _plain(words: Sequence[str]) -> str:
    return " ".join(re.findall(r"[^\W_]+", " ".join(words).lower()))


def _last_label(text: str) -> re.Match[str] | None:
    return next(reversed(list(_LABELS.finditer(text))), None)


def _without_counts(words: Sequence[str]) -> list[str]:
    """The "four" of "the next four are" is no digit of the number."""
    return [
        "few" if at and _plain([word]) in ("four", "4") and words[at - 1].lower() in ("first", "next", "last") else word
        for at, word in enumerate(words)
    ]


def _only_fillers(gap: Sequence[str]) -> bool:
    return len(gap) <= _MOST_FILLERS and all(_plain([word]) in _FILLERS or is_number_word(word) for word in gap)


def _goes_on(number: _Number, gap: Sequence[str], digits: str) -> bool:
    """Whether digits after a gap belong to the number. Between a card's groups of four, callers say all sorts."""
    if _only_fillers(gap):
        return True
    if len(gap) > _NEAR_WORDS or number.end - number.start > _LONGEST_DICTATION or _LABELS.search(_plain(gap)):
        return False
    return number.label == "card" and len(number.digits) in (4, 8, 12) and len(digits) in (4, 8, 12)


def _numbers(words: Sequence[str]) -> list[_Number]:
    numbers: list[_Number] = []
    label_from = 0
    for run in digit_runs(words):
        last = numbers[-1] if numbers else None
        if (
            last
            and last.end - last.start < _LONGEST_DICTATION
            and _goes_on(last, words[last.end : run.start], run.digits)
        ):
            numbers[-1] = last._replace(end=run.end, groups=last.groups + run.groups)
            continue
        if last and len(last.digits) >= min(_CODE_LENGTHS):
            label_from = last.end
        before = " ".join(words[max(label_from, run.start - _LABEL_WORDS) : run.start])
        numbers.append(_Number(run.start, run.end, run.groups, _plain([before.rpartition(_HIDDEN)[2]])))
    return numbers


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0


def _card_length(digits: str) -> int:
    """The usual length of a card that starts so, or 0 if none does."""
    return _LENGTHS[issuer.lastgroup] if (issuer := _ISSUERS.match(digits)) else 0


def _word_ends(words: Sequence[str], number: _Number) -> dict[int, int]:
    """For each count of the number's digits that ends with a word, the place after that word."""
    places = range(number.start + 1, min(number.end, number.start + _LONGEST_DICTATION) + 1)
    ends = {
        len(spoken_digits(" ".join(words[number.start : at]))): at for at in places if is_number_word(words[at - 1])
    }
    return ends | {len(number.digits): number.end}


def _checked_card(digits: str, starts: list[int]) -> slice | None:
    """The first stretch, from one of the starts, that has a card's first digits, length and check digit."""
    for start in starts:
        card = digits[start : start + _card_length(digits[start:])]
        if card and len(card) == _card_length(card) and _passes_luhn(card):
            return slice(start, start + len(card))
    return None


def _is_card(words: Sequence[str], number: _Number, after: str) -> bool:
    digits, length, label = number.digits, _card_length(number.digits), _last_label(number.before)
    half = len(digits) // 2
    phone_said_twice = half in _PHONE_LENGTHS and digits[:half] * 2 == digits
    if len(digits) < _FEWEST_DIGITS or phone_said_twice or words[number.start].startswith("+"):
        return False
    grouped = [len(group) for group in number.groups[:3]] in ([4, 4, 4], [4, 6, 5])
    whole = bool(length) and (len(digits) == length or (len(digits) > length and grouped))
    nearly_whole = whole or abs(len(digits) - length) <= _MISHEARD_DIGITS
    checked = _checked_card(digits, [0]) is not None
    if number.label == "card":
        dialled = digits.startswith(("0", "1")) and len(digits) < min(_LENGTHS.values())
        return (number.named or grouped or nearly_whole or checked) and not dialled
    if _CARD_DETAIL.search(after):
        return nearly_whole
    if not label or number.label in ("code", "expiry"):
        return whole
    if number.named and not _IN_PASSING.search(number.before[: label.start()]):
        return False
    return whole and bool(_SPEAKS_OF_CARD.search(number.before) or (checked and not number.named))


def _end_before_phone(number: _Number, ends: dict[int, int], least_digits: int) -> int:
    """Where a secret ends. An expiry date or a code in the same breath goes with it, but a phone number stays."""
    counts = (len(number.digits) - length for length in _PHONE_LENGTHS)
    return next((ends[count] for count in counts if count >= least_digits and count in ends), number.end)


def _card(words: Sequence[str], number: _Number) -> Secret:
    digits, ends = number.digits, _word_ends(words, number)
    length = _card_length(digits) or _LENGTHS[None]
    if card := _checked_card(digits, [0, *ends]):
        last = card.stop
    else:
        last = length if len(digits) >= length + min(_CODE_LENGTHS) else len(digits)
    mask = f"*{_HIDDEN}{digits[last - _SHOWN_DIGITS : last]}"
    return Secret(number.start, _end_before_phone(number, ends, last), mask)


def _is_code(number: _Number, after: str, *, has_card_number: bool) -> bool:
    digits = number.digits
    if len(digits) < min(_CODE_LENGTHS):  # What is left of a code when the recogniser has lost a digit.
        return has_card_number and number.label == "code" and number.named and not after.startswith("digit")
    if len(digits) in _PHONE_LENGTHS:
        return False
    if number.label == "expiry":  # The code often follows the date with no word of its own.
        after_date = len(digits) == min(_CODE_LENGTHS) and re.search(r"[0-9]", number.before)
        return bool(after_date or _DATE_AND_CODE.fullmatch(digits))
    if number.label == "code":
        return has_card_number or bool(_CARD_DETAIL.search(number.before))
    return number.label == "none" and bool(_CODE_NAMED_AFTER.match(after))


def find_secrets(texts: Sequence[str]) -> Iterator[Secret]:
    words = _without_counts(texts)
    numbers = [(number, _plain(words[number.end : number.end + _NEAR_WORDS])) for number in _numbers(words)]
    cards = {number for number, after in numbers if _is_card(words, number, after)}
    has_card_number = bool(cards) or any(word.startswith(_HIDDEN) for word in words)
    if not (has_card_number or _SPEAKS_OF_CARD.search(_plain(words))):
        return
    codes: set[str] = set()
    for number, after in numbers:
        repeats_code = number.digits in codes and number.label == "none"
        if number in cards:
            yield _card(words, number)
        elif repeats_code or _is_code(number, after, has_card_number=has_card_number):
            codes.add(number.digits)
            end = _end_before_phone(number, _word_ends(words, number), min(_CODE_LENGTHS))
            yield Secret(number.start, end, _HIDDEN)


def masked_word(words: Sequence[WordT], secret: Secret) -> WordT:
    """The word that stands for a secret. It has the times, the doubt and the punctuation of the secret's last word."""
    last = words[secret.end - 1]
    return replace(last, text=secret.mask + last.text[len(last.text.rstrip(".,;:?!")) :])


def mask_cards(words: Sequence[WordT]) -> list[WordT]:
    masked = list(words)
    for secret in reversed(list(find_secrets([word.text for word in words]))):
        masked[secret.start : secret.end] = [masked_word(words, secret)]
    return masked


def undecided_from(texts: Sequence[str]) -> int:
    """Where a number starts that words yet to come could show to be a secret. With none, the count of the words."""
    words = _without_counts(texts)
    for number in _numbers(words)[-1:]:
        gap = words[number.end :]
        may_be_card = number.digits[0] in "23456" and not (number.label == "phone" and number.named)
        long_enough = may_be_card and len(number.digits) >= _FEWEST_DIGITS
        if (long_enough or number.label in ("card", "code", "expiry")) and len(gap) < _NEAR_WORDS:
            return number.start
        if may_be_card and _only_fillers(gap):
            return number.start
    return len(words)

"""Reads what was typed into the search box: every way that the ledger may spell the same number or words."""

import re

from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

from streams.ledger.search_index import digits_of, fold

_NUMBER = re.compile(r"(tel:)?[+(]*\s*[0-9][0-9\s()./-]*")
_PHRASE_OR_WORD = re.compile(r"(?:high|medium|low) priority|\S+")
_COUNTRY_CODES = [str(code) for code in COUNTRY_CODE_TO_REGION_CODE]
_EXIT_CODE = re.compile("^(?:00|011)(?=[1-9][0-9]{9})")
_SHORTEST_NATIONAL = 7  # Shorter ones are extensions or short codes, which have no country.
_AROUND_WORDS = "\"'“”‘.,;:!?()"


def number_spellings(query: str) -> set[str]:
    """The digits of each number that the query may name. Empty if it is no number.

    A national number may be any country's: subscribers have different regions, and the row shows which it is.
    """
    if not _NUMBER.fullmatch(query := fold(query)):
        return set()
    typed = digits_of(query.replace("(0)", ""))
    digits = _EXIT_CODE.sub("", typed)
    nationals = {digits.removeprefix(code) for code in _COUNTRY_CODES if digits.startswith(code)}
    spellings = {typed, digits}
    for national in nationals:
        spellings |= {national, f"0{national}"} if len(national) >= _SHORTEST_NATIONAL else set()
    if "+" not in query and digits == typed and len(national := digits.removeprefix("0")) >= _SHORTEST_NATIONAL:
        # Most countries drop the leading 0 after their code, but Italy keeps it.
        spellings |= {code + rest for code in _COUNTRY_CODES for rest in (national, digits)}
    return spellings


def terms_of(query: str) -> list[set[str]]:
    """A line matches if it holds one spelling of every term."""
    query = " ".join(fold(query).split())
    if _NUMBER.fullmatch(query):
        digits = digits_of(query)
        national = digits.removeprefix("0")
        return [{query, digits, national if len(national) >= _SHORTEST_NATIONAL else digits}]
    words = (word.strip(_AROUND_WORDS) or word for word in _PHRASE_OR_WORD.findall(query))
    return [{word, word.replace("-", " ").strip() or word, word.replace("-", "") or word} for word in words]

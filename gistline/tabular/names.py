"""Reads a person's name from a row, whether it has one column or a first and a last name."""

import functools

from gistline.tabular import cells
from gistline.tabular.rows import Row
from schemas.addresses import clean_field

Forms = tuple[tuple[str, ...], ...]
"""Each form is the columns that together give a name. The first that is filled in counts."""

PERSON_FORMS: Forms = (
    ("name",),
    ("full_name",),
    ("display_name",),
    ("first_name", "given_name", "last_name", "family_name", "surname"),
)
_NO_NAME = ("nan", "NaN", "N/A", "n/a", "NULL")  # But Nan is one.


@functools.lru_cache(100)
def name_columns(header: tuple[str, ...], forms: Forms) -> Forms:
    """The forms of a name that a table has."""
    return tuple(filter(None, (tuple(column for column in form if column in header) for form in forms)))


def name_in(row: Row, forms: Forms) -> str:
    """On one line. A spreadsheet's mark for an error is no name, nor is a number."""
    for form in forms:
        texts = (cells.text_of(row[column]) for column in form)
        name = " ".join(clean_field(" ".join(text for text in texts if _is_name(text))).split())
        if name:
            return name
    return ""


def _is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and text not in _NO_NAME and not (text[0] == "#" and cells.is_no_value(text))

"""Reads a table, as JSON Lines or CSV in UTF-8, in the forms that editors and spreadsheets save."""

import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from schemas.errors import BadInputError

Row = dict[str, Any]

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
# Between objects there may be an array's punctuation, the byte order mark of a joined file, or DOS's end-of-file mark.
_NEXT_VALUE = re.compile(r"[^\s,\[\]\ufeff\x1a]")
_DECODER = json.JSONDecoder(strict=False)  # Allows a tab or a line break inside a string.


def read_rows(path: Path, *keys: str) -> Iterator[tuple[int, Row]]:
    """Each row's line number and its values by column, with names in lower case and `_` for a space.

    `-` is standard input. A CSV file's header is the first line that names one of `keys`. Rows are read one by one, and
    a short CSV row lacks its last columns. `BadInputError` names the line at fault, but never quotes a value.
    """
    try:
        with click.open_file(path, encoding="utf-8-sig") as file:
            top = list(itertools.islice(file, _TITLE_LINES))
            opening = "".join(top).lstrip()
            if not opening or path.suffix.lower() in (".json", ".jsonl") or re.match(r"\[?\s*\{", opening):
                yield from _json_rows(path, itertools.chain(top, file))
            else:
                skipped, delimiter, header = _find_header(path, top, keys)
                yield from _csv_rows(path, itertools.chain(top[skipped:], file), skipped, delimiter, header)
    except UnicodeDecodeError:
        raise BadInputError(f'{path} is not text in UTF-8. Save it as UTF-8 (in Excel, "CSV UTF-8").') from None


def _json_rows(path: Path, lines: Iterator[str]) -> Iterator[tuple[int, Row]]:
    """JSON Lines are read a line at a time. From the first object that spans lines, the rest is read as one text."""
    for number, line in enumerate(lines, 1):
        try:
            rows: Iterable[tuple[int, Row]] = list(_objects_in(path, line, number))
        except BadInputError:
            rows = _objects_in(path, line + "".join(lines), number)
        yield from rows


def _objects_in(path: Path, text: str, line: int) -> Iterator[tuple[int, Row]]:
    """The objects of a text that begins on `line`, whether they follow one another or are in an array."""
    start = end = 0
    while opening := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, opening.start())
        start = opening.start()
        try:
            row, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise BadInputError(f"{path}, line {line}: not a whole JSON object.")
        yield line, {_column(name): value for name, value in row.items()}


def _find_header(path: Path, top: list[str], keys: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its names. Titles may stand above it."""
    for (number, line), delimiter in itertools.product(enumerate(top, 1), _DELIMITERS):
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
        names = list(map(_column, cells))
        if any(key in names for key in keys):
            if repeated := {name for name in names if name and names.count(name) > 1}:
                raise BadInputError(f"{path}, line {number}: more than one column is called {min(repeated)}.")
            return number, delimiter, names
    raise BadInputError(f"{path} is neither JSON Lines nor CSV with a column called {' or '.join(keys[:3])}.")


def _csv_rows(
    path: Path, lines: Iterable[str], skipped: int, delimiter: str, header: list[str]
) -> Iterator[tuple[int, Row]]:
    """Strict about quotes, because one that is left open would swallow the rows after it."""
    width = max(place for place, name in enumerate(header, 1) if name)
    reader = csv.reader(_unpadded(lines, delimiter), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if "".join(cells[width:]).strip():
                raise BadInputError(
                    f"{path}, line {line}: more cells than the header names. Put quotes around a value that holds "
                    f"{delimiter!r}."
                )
            if "".join(cells).strip() and not _repeats(header, cells):
                yield line, dict(zip(header, cells, strict=False))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise BadInputError(f"{path}, line {line}: {error}. Is a quote left open, or not doubled?") from None


def _unpadded(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Without the spaces after a closing quote, which line up columns but which a strict reader refuses."""
    padding = re.compile(f'(?<=[^"]") +(?=[{delimiter}])')
    for line in lines:
        yield (padding.sub("", line) if '" ' in line else line).rstrip(" \n\x1a") + "\n"


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Whether a row is the header again, as where two files were joined. The first cell is tried first, for speed."""
    return _column(cells[0]) == header[0] and list(map(_column, cells)) == header


def _column(name: str) -> str:
    return "_".join(name.replace("\ufeff", "").lower().split())

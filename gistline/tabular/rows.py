"""Reads a table, as JSON Lines or CSV in UTF-8, in the forms that editors and spreadsheets save."""

import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import click

from schemas.errors import BadInputError

Row = dict[str, Any]

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_BLOCK_CHARACTERS = 65_536
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff\x1a]*")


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
                yield from _json_rows(path, "".join(top), file)
            else:
                skipped, delimiter, header = _find_header(path, top, keys)
                yield from _csv_rows(path, itertools.chain(top[skipped:], file), skipped, delimiter, header)
    except UnicodeDecodeError:
        raise BadInputError(f'{path} is not text in UTF-8. Save it as UTF-8 (in Excel, "CSV UTF-8").') from None


def _json_rows(path: Path, text: str, rest: IO[str]) -> Iterator[tuple[int, Row]]:
    """Objects one after another: on a line each, indented, or in an array. More is read when one is not whole."""
    decoder, line, start, end = json.JSONDecoder(strict=False), 1, 0, 0
    while gap := _BETWEEN_OBJECTS.match(text, end):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            row, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            # At least doubling keeps the time for a long object in step with its length.
            if more := rest.read(max(len(text) - start, _BLOCK_CHARACTERS)):
                text, start, end = text[start:] + more, 0, 0
                continue
            if start == len(text):
                return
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
    raise BadInputError(f"{path} is neither JSON Lines nor CSV with a column called {' or '.join(keys)}.")


def _csv_rows(
    path: Path, lines: Iterable[str], skipped: int, delimiter: str, header: list[str]
) -> Iterator[tuple[int, Row]]:
    """Strict about quotes, because one that is left open would swallow the rows after it."""
    width = max(place for place, name in enumerate(header, 1) if name)
    padding = re.compile(f'(?<=[^"]") +(?=[{delimiter}])')
    unpadded = ((padding.sub("", line) if '" ' in line else line).rstrip(" \n\x1a") + "\n" for line in lines)
    reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if "".join(cells[width:]).strip():
                raise BadInputError(
                    f"{path}, line {line}: more cells than the header names. Put quotes around a value that holds "
                    f"{delimiter!r}."
                )
            if "".join(cells).strip() and not (_column(cells[0]) == header[0] and list(map(_column, cells)) == header):
                yield line, dict(zip(header, cells, strict=False))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise BadInputError(f"{path}, line {line}: {error}. Is a quote left open, or not doubled?") from None


def _column(name: str) -> str:
    return "_".join(name.replace("\ufeff", "").lower().split())

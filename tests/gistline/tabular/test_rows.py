"""JSON rows, on a line each or spread over several."""

import json
import tracemalloc

import pytest

from gistline.tabular.rows import read_rows
from schemas.errors import BadInputError

ROWS = [{"id": n, "text": "é la " * (40_000 if n == 700 else n % 50)} for n in range(2000)]


@pytest.mark.parametrize("indent", [None, 1])
def test_rows_and_their_lines_are_found_whether_or_not_they_are_indented(tmp_path, indent):
    lines_each = 4 if indent else 1
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row, indent=indent) + "\n" for row in ROWS))
    assert list(read_rows(path)) == [(1 + n * lines_each, row) for n, row in enumerate(ROWS)]


def test_a_broken_row_far_down_is_named(tmp_path):
    lines = [json.dumps(row) for row in ROWS]
    lines[1500] = lines[1500][:-1]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(lines))
    with pytest.raises(BadInputError, match="line 1501: "):
        list(read_rows(path))


def test_a_large_file_is_not_held_in_memory(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text((json.dumps({"text": "la " * 1000}) + "\n") * 3000)
    tracemalloc.start()
    total = sum(1 for _ in read_rows(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == 3000
    assert peak < path.stat().st_size / 10

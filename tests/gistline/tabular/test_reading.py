"""Tables, and labelled voicemails in them."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistline.engines.text.training.examples import Slot, read_examples
from gistline.tabular.rows import read_rows
from schemas.errors import BadInputError

CLEAN = 'id,text,priority,spam\na,"Hi, it\'s Zoë",high,false\nb,Press one,low,true\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="messages.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_examples([tmp_path / name])

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Voicemails, March\n\n" + CLEAN + ",,,\n\n",
        "sep=;\nID;Text;Priority;Spam\na;Hi, it’s Zoë;HIGH.;No\nb;Press one;Low;Yes",
        "id\ttext\tpriority\tspam\t\na\tHi, it's Zoe\u0308\thigh\t0\t\nb\tPress one\tlow\t1\t\n",
        'id , text , priority , spam\na , "Hi,\nit\'s Zoë"  , high , false\nb , Press one , low , true\n',
        CLEAN.replace("b,", "id,text,priority,spam\nb,"),
        '[{"id": "a", "text": "Hi, it\'s Zoë", "priority": "high", "spam": false},\n'
        ' {"id": "b",\n "text": "Press one", "priority": "low", "spam": true}]',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert [(one.id, one.text, one.priority, one.spam) for one in read(content)] == [
        ("a", "Hi, it's Zoë", "high", False),
        ("b", "Press one", "low", True),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no messages"),
        ("words,priority\nHi,low\n", "column called text"),
        ("text,Text\nHi,Ho\n", "line 1: more than one column"),
        ("priority,text\nlow,Hi, it's me\n", "line 2: more cells"),
        ("priority,text,\nlow,Hi, it's me,\n", "line 2: more cells"),
        ('priority,text\nlow,Hi\nlow,"Open\nhigh,Swallowed\n', "line 3: .* quote"),
        ('priority,text\nlow,"Open\nhigh,"Swallowed"\n', "line 2: .* quote"),
        (CLEAN.encode("cp1252"), "not text in UTF-8"),
        (CLEAN.encode("utf-16"), "not text in UTF-8"),
        ("text,priority\nHi,urgent\n", "line 2: the priority must be"),
        ("text,spam\nHi,maybe\n", "line 2: spam must be"),
        ("text,priority\n,low\n", "line 2: there is no text"),
        ("text,phones\nHi,2.02556E+09\n", "rounded the phone number"),
        ('{"text": "Hi"}\n{"text": "cut', "line 2: not a whole JSON object"),
        ('{"text": ' + "[" * 100_000, "line 1: not a whole JSON object"),
        ('{"text": "Hi", "slots": ["Friday"]}', "slots must be a list such as"),
        (json.dumps({"text": "la " * 30_000}), "over 60,000 characters"),
    ],
    ids=range(17),
)
def test_a_file_that_cannot_be_trusted_names_the_cause(read, content, message):
    with pytest.raises(BadInputError, match=message):
        read(content)


def test_facts_fit_in_a_spreadsheet(read):
    (example,) = read("text,caller,phones,facts,reject\nHi,Ana,(202) 555-0100|4471,Friday | the lease,Thursday\n")
    assert (example.phones, example.reject) == (["2025550100", "4471"], ["Thursday"])
    assert example.slots == [
        Slot("caller", ["Ana"]),
        Slot("reason", ["Friday"]),
        Slot("reason", ["the lease"]),
        Slot("phone", ["2025550100"]),
        Slot("phone", ["4471"]),
    ]


def test_a_slots_type_may_be_typed_loosely(read):
    (example,) = read('{"text": "Hi", "slots": [{"type": " Phone.", "accept": ["4471"]}]}')
    assert example.slots == [Slot("phone", ["4471"])]


def test_a_row_without_an_id_gets_the_one_that_results_have(read):
    assert [one.id for one in read("text,audio\nHi,calls/first.wav\nHo,\n")] == ["first", "3"]


cell = st.text('ab,;"|\t é', min_size=1, max_size=12).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("Text", "Time zone"), *rows])
    assert [(row["text"], row["time_zone"]) for _, row in read_rows(path, "text")] == rows

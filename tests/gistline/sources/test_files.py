"""What a PATH of `run` or `submit` stands for, and whom each voicemail is addressed to."""

import pytest

from devtools.pbx import leave_message, voicemail_mail
from gistline.settings import load_settings
from gistline.sources.arrival import Arrival
from gistline.sources.files import find_items
from gistline.subscribers.directory import load_directory
from schemas.errors import BadInputError
from schemas.profile import Profile
from tests.support.needs import ROOT
from tests.support.sounds import LUNCH

FORMATS = {"WAV": b"wav49", "gsm": b"gsm", "wav": LUNCH}


@pytest.fixture
def load(directory_file):
    settings = load_settings(flags={"intake.directory": str(directory_file)})

    def load(*paths, to=""):
        items = find_items(paths, to, "", directory=load_directory(settings), fallback="+12025550100")
        return [item.load(settings) for item in items]

    return load


def test_a_spool_gives_each_new_message_once_and_no_greetings(load, tmp_path):
    root = tmp_path / "voicemail"
    details = leave_message(root / "default/1001/INBOX", FORMATS)
    leave_message(root / "default/1002/Urgent", FORMATS)
    leave_message(root / "default/1002/Old", FORMATS)
    (root / "default/1001/unavail.wav").write_bytes(LUNCH)
    found = [(one.voicemail.recipient, one.voicemail.urgent, one.data) for one in load(root)]
    assert found == [("+12025550101", False, LUNCH), ("+12025550102", True, LUNCH)]
    assert len(load(root / "default/1002/Old")) == 1
    (named,) = load(*sorted(details.parent.iterdir()))
    assert (named.voicemail.id, named.voicemail.label) == (load(root)[0].voicemail.id, "msg0000")
    assert named.voicemail.caller_number == "4155550169"


def test_the_examples_folder_gives_only_its_recordings(load):
    assert [one.voicemail.label for one in load(ROOT / "examples")] == ["boiler", "lunch", "school"]


def test_a_transcript_beside_a_recording_is_not_asterisks(load, tmp_path):
    (folder := tmp_path / "calls").mkdir()
    (folder / "msg0001.txt").write_text("Hi, it's Helen.")
    (folder / "msg0001.wav").write_bytes(LUNCH)
    assert [one.voicemail.recipient for one in load(folder)] == ["+12025550100"]


@pytest.mark.parametrize("name", ["saved.EML", "1799000000.M1P2.host"])
def test_mail_is_looked_up_unless_a_number_is_given(load, tmp_path, name):
    (path := tmp_path / name).write_bytes(voicemail_mail(LUNCH, "1002"))
    assert [(one.voicemail.recipient, one.data) for one in load(path)] == [("+12025550102", LUNCH)]
    assert load(path, to="+12025550199")[0].voicemail.recipient == "+12025550199"
    path.write_bytes(voicemail_mail(LUNCH, "7"))
    with pytest.raises(BadInputError, match="not in the directory"):
        load(path)


def test_a_manifest_from_a_spreadsheet(load, tmp_path):
    (tmp_path / "a.wav").write_bytes(LUNCH)
    (path := tmp_path / "calls.csv").write_text(
        "Audio;To;Mailbox;From\na.wav;12025550199.0;;4155550169\na.wav;;1002;\n"
    )
    found = [(one.voicemail.recipient, one.voicemail.caller_number) for one in load(path)]
    assert found == [("+12025550199", "4155550169"), ("+12025550102", None)]
    path.write_text("audio,to\na.wav,1.20256E+10\n")
    with pytest.raises(BadInputError, match="line 2: `to` was rounded"):
        load(path)


@pytest.mark.parametrize(
    ("caller", "name", "number", "withheld"),
    [
        ('"Ward, Helen" <4155550169>', "Ward, Helen", "4155550169", False),
        ("<sip:+14155550169@trunk.example;user=phone>", None, "+14155550169", False),
        ("4155550169", None, "4155550169", False),
        ("Front desk", "Front desk", None, False),
        ("Unknown", None, None, False),
        (f'"{"x" * 999}" <4155550169>', "x" * 200, "4155550169", False),
        ('"Anonymous" <4155550169>', None, None, True),
        ('"Dr Quill" <+266696687>', None, None, True),
        ("+7378742833", None, None, True),
        ("1 (737) 874-2833", None, None, True),
        ('"Dr Quill" <0000000000>', None, None, False),
        ("+86282452253", None, None, False),
        ("0", None, "0", False),
        ("sip:anonymous@anonymous.invalid", None, None, True),
    ],
)
def test_caller_ids(caller, name, number, withheld):
    voicemail = Arrival(source="test", key="", caller=caller).envelope("+12025550100", Profile())
    assert (voicemail.caller_name, voicemail.caller_number, voicemail.withheld) == (name, number, withheld)


@pytest.mark.parametrize("caller", ["anonymous", "Restricted", "sip:anonymous@anonymous.invalid", "+266696687"])
def test_a_name_given_apart_is_withheld_with_the_number(caller):
    voicemail = Arrival(source="test", key="", caller=caller, caller_name="Dr Quill").envelope(
        "+12025550100", Profile()
    )
    assert (voicemail.caller_name, voicemail.withheld) == (None, True)

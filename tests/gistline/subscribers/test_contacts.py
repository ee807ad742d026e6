"""Contacts: reading them, whose they are, each way in, edits and erasure."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from devtools.pbx import dial, leave_message, speak, voicemail_mail
from gistline.cli import cli
from gistline.settings import ledger_url, load_settings
from gistline.sources.files import find_items
from gistline.sources.mail.drop import leave_mail
from gistline.subscribers.contacts import load_contacts
from gistline.subscribers.directory import load_directory
from schemas.errors import SettingsError
from schemas.profile import Profile
from streams.ledger.migrations import open_ledger
from tests.support.samples import voicemail
from tests.support.sounds import LUNCH, pcm
from tests.support.waiting import until

NUMBER = "4155550169"
DIRECTORY = """mailbox,name,mobile
1001,Tessa Cole,+12025550101
1002,Omar Aziz,+12025550102
1003,Lobby,
2000,On call,+12025550101; +12025550109
1002@acme,Wile Coyote,+12025550112
1004@acme,Road Runner,+12025550114
"""
CONTACTS = f"""name,number,mailbox,context
Marta Król,{NUMBER},,
Mom,{NUMBER},1001,
My lawyer,+13125550147,1001,
Our supplier,+13125550148,,acme
"""


@pytest.fixture
def files(tmp_path, directory_file):
    """The settings that name both files."""
    directory_file.write_text(DIRECTORY)
    (path := tmp_path / "contacts.csv").write_text(CONTACTS, "utf-8")
    return {"intake.directory": str(directory_file), "intake.contacts": str(path), "state_dir": str(tmp_path / "state")}


@pytest.fixture
def named(files, tmp_path):
    def named(caller=NUMBER, mailbox="1002", text=None, **fields):
        if text is not None:
            (tmp_path / "contacts.csv").write_text(text, "utf-8", newline="")
        chosen = load_settings(flags=files)
        envelope = voicemail(caller_number=caller, mailbox=mailbox, **fields)
        return load_contacts(chosen).named(envelope, load_directory(chosen))

    return named


def invoke(files, *arguments):
    return CliRunner().invoke(cli, [*map(str, arguments), *(f"--set={name}={value}" for name, value in files.items())])


@pytest.mark.parametrize(
    ("caller", "mailbox", "name"),
    [
        (NUMBER, "1002", "Marta Król"),
        (f"+1{NUMBER}", "", "Marta Król"),
        (f"1{NUMBER}", "1001", "Mom"),
        ("(312) 555-0147", "1001", "My lawyer"),
        ("3125550147", "1002", ""),
        ("3125550148", "1004@acme", "Our supplier"),
        ("3125550148", "1001", ""),
        ("1002", "1001", "Omar Aziz"),
        ("1003", "1001", "Lobby"),
        ("2025550102", "1001", "Omar Aziz"),
        ("2025550101", "1002", "Tessa Cole"),
        ("2025550109", "1002", ""),
        ("1002", "1004@acme", "Wile Coyote"),
        ("2025550102", "1004@acme", ""),
        ("1004", "1001", ""),
        ("1002", "", ""),
        ("alice", "1001", ""),
        (None, "1001", ""),
    ],
)
def test_a_caller_is_named_only_by_the_lists_that_the_mailbox_shares(named, caller, mailbox, name):
    assert named(caller, mailbox).contact == name


def test_the_subscribers_own_name_travels_too_and_a_withheld_caller_has_none(named):
    found = named(withheld=True)
    assert (found.subscriber_name, found.contact) == ("Omar Aziz", "")


def test_a_mailboxs_numbers_are_as_dialled_in_its_own_region(named):
    text = "name,number,mailbox\nNan,07700 900103,1002\n"
    assert named("+447700900103", text=text, profile=Profile(region="GB")).contact == "Nan"


def test_a_number_with_two_names_names_nobody(named):
    assert named(text=f"name,number\nAna,{NUMBER}\nBob,+1{NUMBER}\n").contact == ""


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeffOur callers\r\n\r\nName ;Phone Number;;\r\n Marta  Król ;{NUMBER}.0;;\r\n;;;\r\n",
        'number\tname\n="+1 415 555 0169"\tMarta Król\n',
        'name,number\n"Marta\nKro\u0301l","4,155,550,169"\n',
        "name,number\nMarta Król,4.155550169E+09\n#N/A,3125550100\n",
        "name,number\nMarta Król,312-555-0100 / (415) 555-0169\n",
        f"First Name,Last Name,Company,Business Phone,Mobile Phone\nMarta,Król,Delta,312 555 0100 x22,{NUMBER}\n",
        f"First Name,Last Name,Phone 1 - Label,Phone 1 - Value\nMarta,Król,Mobile,+1 312 555 0100 ::: {NUMBER}\n",
        f'{{"name": "Marta Król", "number": {NUMBER}}}\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(named, text):
    assert named(text=text).contact == "Marta Król"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,number\nAna,1\nBob,2", "line 2: `number` must hold numbers"),
        ("name,number\nAna,4.15555E+09", "line 2: `number` was rounded"),
        (f"name,number,mailbx\nAna,{NUMBER},1001", "is it `mailbox`"),
        (f"name,number,Owner\nAna,{NUMBER},1001", "is it `mailbox`"),
        (f"name,digits\nAna,{NUMBER}", "no column called `number`"),
        ("", "is empty"),
        (f"Ana,{NUMBER}", "a column called name"),
    ],
)
def test_a_fault_is_named_and_no_number_is_quoted(named, text, cause):
    with pytest.raises(SettingsError, match=cause) as raised:
        named(text=text)
    assert "555" not in str(raised.value).rpartition(".csv")[2].replace("202 555 0100", "")


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(["1001", "1002@acme", "10020"]), st.sampled_from([NUMBER, "1001", "9999"]))))
def test_other_mailboxes_contacts_never_matter(named, rows):
    text = "mailbox,number,name\n" + "".join(f"{mailbox},{number},Secret\n" for mailbox, number in rows)
    assert [named(caller, text=text).contact for caller in (NUMBER, "1001")] == ["", "Tessa Cole"]


async def test_every_way_in_names_the_caller_unless_restricted(open_site, files, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    async with open_site(files | {"intake.spool": str(spool)}) as site:
        await site.http.post("/v1/voicemails", params={"mailbox": "1001", "caller": NUMBER}, data=LUNCH)
        hidden = {"mailbox": "2000", "caller": NUMBER, "caller_name": "anonymous"}
        await site.http.post("/v1/voicemails", params=hidden, data=LUNCH)
        leave_mail(voicemail_mail(LUNCH, "1002@default"), site.settings)
        leave_message(spool / "acme/1002/INBOX", {"wav": LUNCH}, callerid="1004")
        call = await site.http.post("/v1/calls", data={"mailbox": "1004@acme", "caller": "3125550148"})
        _, writer = await dial(site.call_port, await call.text())
        await speak(writer, pcm())
        writer.close()
        await until(lambda: len(site.entries()) == 5)
        assert {one.voicemail.mailbox: one.voicemail.contact for one in site.entries()} == {
            "1001": "Mom",
            "2000": "",
            "1002": "Marta Król",
            "1002@acme": "Road Runner",
            "1004@acme": "Our supplier",
        }


async def test_an_edit_is_picked_up_and_a_bad_one_is_not(open_site, files, tmp_path, monkeypatch):
    monkeypatch.setattr("gistline.sources.subscribers.RELOAD_SECONDS", 0.02)
    async with open_site(files | {"intake.directory": ""}) as site:
        problems = site.reception.problems.by_source
        (tmp_path / "contacts.csv").write_text("name,number\nAna,1\n")
        await until(lambda: "line 2" in problems.get("contacts", ""))
        assert (await (await site.http.get("/readyz")).json())["warnings"] == ["contacts"]
        await site.http.post("/v1/voicemails", params={"to": "+12025550101", "caller": NUMBER}, data=LUNCH)
        (tmp_path / "contacts.csv").write_text(f"name,number\nAna,{NUMBER}\n")
        await until(lambda: not problems)
        await site.http.post("/v1/voicemails", params={"to": "+12025550102", "caller": NUMBER}, data=LUNCH)
        assert [one.voicemail.contact for one in site.entries()] == ["Marta Król", "Ana"]


def test_files_and_written_voicemails_are_named(files, tmp_path):
    (tmp_path / "a.wav").write_bytes(LUNCH)
    (manifest := tmp_path / "list.csv").write_text(f"audio,text,from,mailbox\na.wav,The van is ready.,{NUMBER},1001\n")
    chosen = load_settings(flags=files)
    (item,) = find_items([manifest], "", "", directory=load_directory(chosen), contacts=load_contacts(chosen))
    assert item.load(chosen).voicemail.contact == "Mom"
    result = json.loads(invoke(files, "summarize", manifest, "--json").stdout)
    assert (result["caller_name"], result["sms"]["text"]) == ("Mom", "Mom: The van is ready. From 415-555-0169")


def test_the_command_shows_each_number_as_it_was_understood(files):
    assert invoke(files, "contacts").stdout == "Numbers: 4. No faults.\n"
    rows = [json.loads(line) for line in invoke(files, "contacts", "--json").stdout.splitlines()]
    assert rows[1] == {"mailbox": "1001", "number": f"+1{NUMBER}", "name": "Mom"}


@pytest.mark.parametrize("subscriber", ["1001", "(202) 555-0101"])
def test_erasure_takes_their_rows_and_leaves_every_other_byte(files, tmp_path, subscriber):
    open_ledger(ledger_url(load_settings(flags=files))).close()
    kept = ["\ufeffCallers\r\nname;number;mailbox\r\n", "Tess;2025550101;1002\r\n", "Plumber;3125550100;2000\r\n"]
    gone = ['"My\r\nlawyer";3125550147;1001\r\n', "Tessa Cole;+1 202 555 0101;\r\n", f"Mom;{NUMBER};1001@default"]
    (path := tmp_path / "contacts.csv").write_bytes("".join(map(str.__add__, kept, gone)).encode())
    path.chmod(0o640)
    assert "Rows erased from the contacts: 3." in invoke(files, "erase", subscriber).stdout
    assert (path.read_bytes().decode(), path.stat().st_mode & 0o777) == ("".join(kept), 0o640)


@pytest.mark.parametrize(
    "text", ["name,number\nAna,1\n", '[{"name": "A", "number": 101, "mailbox": 1001}, {"name": "B", "number": 102}]']
)
def test_erasure_fails_aloud_if_the_contacts_cannot_be_changed(files, tmp_path, text):
    open_ledger(ledger_url(load_settings(flags=files))).close()
    (path := tmp_path / "contacts.csv").write_text(text)
    result = invoke(files, "erase", "1001")
    assert (result.exit_code, path.read_text()) == (1, text)
    assert "Voicemails erased" in result.stdout
    assert "contacts are not erased" in result.stderr

"""The subscriber directory, as spreadsheets save it and people type it."""

import json

import phonenumbers
import pytest
import sqlalchemy as sa
from click.testing import CliRunner
from msgspec import convert, structs
from phonenumbers import PhoneNumberFormat

from gistline.cli import cli
from gistline.settings import load_settings
from gistline.subscribers.directory import load_directory
from gistline.tabular import cells
from schemas.errors import SettingsError
from schemas.profile import Profile
from streams.delivery.stage import Delivery
from streams.ledger import tables
from tests.support.needs import ROOT
from tests.support.samples import voicemail
from tests.support.smsc import pdus
from tests.support.waiting import until


@pytest.fixture
def read(directory_file):
    def read(text, **defaults):
        directory_file.write_bytes(text.encode())
        flags = {f"profile.{name}": value for name, value in defaults.items()}
        return load_directory(load_settings(flags=flags | {"intake.directory": str(directory_file)}))

    return read


def test_a_default_category_that_the_model_lacks_is_refused_with_no_directory_too():
    with pytest.raises(SettingsError, match=r"profile\.categories is wrong: it must be among business"):
        load_directory(load_settings(flags={"profile.categories": "famly"}))


def test_the_example_is_read_as_it_says():
    result = CliRunner().invoke(cli, ["directory", str(ROOT / "examples/asterisk/subscribers.csv"), "--json"])
    rows = {row["mailbox"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert [row["mobile"] for row in rows.values()] == ["+12025550101", "+13125550102", "+447700900103", "+12025550104"]
    assert (rows["1003"]["priorities"], rows["1003"]["max_parts"]) == ("high,medium", 3)
    assert [name for name, row in rows.items() if row["opt_out"]] == ["1004@sales"]


def test_a_spreadsheets_export(read):
    directory = read(
        "\ufeffStaff list;;;\r\n\r\nName;Mailbox;Mobile Number;Opt-out;Desk\r\n"
        'Zoë;１.001,0;12025550101;FALSE;4\r\n;;;\r\n"Ng; Al";\'0102;="+12025550102";TRUE\r\n'
    )
    found = {name: (one.number, one.profile.opt_out) for name, one in directory.subscribers.items()}
    assert found == {"1001": ("+12025550101", False), "0102": ("+12025550102", True)}
    assert (directory.names, directory.ignored_columns) == ({"1001": "Zoë", "0102": "Ng; Al"}, ["desk"])


@pytest.mark.parametrize(
    ("cell", "region", "number"),
    [
        ("(202) 555-0101", "US", "+12025550101"),
        ("202.555.0100", "US", "+12025550100"),
        ("12025550101.0", "US", "+12025550101"),
        ("12,025,550,101", "US", "+12025550101"),
        ("1.2025550101E+10", "US", "+12025550101"),
        ("447700900103", "US", "+447700900103"),
        ("011 44 7700 900103", "US", "+447700900103"),
        ("07700 900103", "GB", "+447700900103"),
        ("7700900103", "GB", "+447700900103"),
        ("+44 (0)7700 900103", "US", "+447700900103"),
        ("+44 07700 900103", "US", "+447700900103"),
        ("0044 7700 900103", "FR", "+447700900103"),
        ("\u202a+1 202‑555‑0101\u202c", "GB", "+12025550101"),
    ],
)
def test_mobile_numbers(cell, region, number):
    assert cells.international(cell, region) == number


def test_each_countrys_mobiles_agree_with_libphonenumber():
    styles = PhoneNumberFormat.E164, PhoneNumberFormat.NATIONAL, PhoneNumberFormat.INTERNATIONAL
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        if example := phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE):
            spellings = [phonenumbers.format_number(example, style) for style in styles]
            assert {cells.international(one, region) for one in spellings} == {spellings[0]}


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("quiet_hours", "10pm – 7 a.m.", "22:00-07:00"),
        ("quiet_hours", "22 to 6.30", "22:00-06:30"),
        ("quiet_hours", "2200-0700", "22:00-07:00"),
        ("quiet_hours", "12am-6am", "00:00-06:00"),
        ("quiet_hours", "none", ""),
        ("others_at", "6:00:00 PM", "18:00"),
        ("others_at", "Never", "never"),
        ("priorities", "High and medium", "high,medium"),
        ("priorities", "all", ""),
        ("categories", "Family; friends", "family,friends"),
        ("time_zone", "america/new york", "America/New_York"),
        ("region", "uk", "GB"),
        ("language", "es-MX", "es"),
        ("max_parts", "3.0", 3),
        ("wake_for_high", "N", False),
        ("content", "Transcript", "transcript"),
        ("spam", " Hold ", "hold"),
    ],
)
def test_profile_cells(read, column, cell, value):
    profile = read(f'mailbox,mobile,{column}\n1,+12025550101,"{cell}"\n', quiet_hours="01:00-02:00").find("1").profile
    assert getattr(profile, column) == value
    assert convert(structs.asdict(profile), Profile) == profile  # As a stage will read it.


def test_every_choice_has_a_column_and_an_empty_cell_takes_the_default(read):
    assert set(cells.PROFILE_READERS) == set(Profile.__struct_fields__)
    assert read("mailbox,mobile,max_parts\n1,+12025550101,\n", max_parts=4).find("1").profile.max_parts == 4


@pytest.mark.parametrize(
    ("column", "row", "cause"),
    [
        ("x", "2,1.20256E+10", "`mobile` was rounded by a spreadsheet"),
        ("x", "2,555-0102", "`mobile` is not a whole number in region US"),
        ("x", "2,07700 900103", "Set the region"),
        ("x", "2,7700900103", "Set the region"),
        ("x", "2,+1202555010", "not a whole number"),
        ("x", "2,202-555-0102 x12", "must be one number"),
        ("x", "#REF!,2025550102", "`mailbox` holds a spreadsheet's mark"),
        ("x", ",2025550102", "`mailbox` is missing"),
        ("x", "1@default,2025550102", "same mailbox"),
        ("opt_out", "2,2025550102,maybe", "`opt_out` must be yes or no"),
        ("quiet_hours", "2,2025550102,10-7", "am and pm"),
        ("quiet_hours", "2,2025550102,22-Jul", "must hold times"),
        ("time_zone", "2,2025550102,EST", "such as America/Chicago"),
        ("time_zone", "2,9845012345,Asia/Kolkata", "would be a US number"),
        ("categories", "2,2025550102,buisness", "among business"),
        ("max_parts", "2,2025550102,11", "1 to 10"),
    ],
)
def test_a_bad_row_is_named_and_not_quoted(read, column, row, cause):
    with pytest.raises(SettingsError, match=f"line 3: .*{cause}") as raised:
        read(f"mailbox,mobile,{column}\n1,+12025550101\n{row}\n")
    assert "5550102" not in str(raised.value)


def test_a_misspelt_column_is_not_passed_over(read):
    with pytest.raises(SettingsError, match="is it `opt_out`"):
        read("mailbox,mobile,opt_ut\n1,+12025550101,yes\n")


def test_contexts_keep_tenants_apart(read):
    directory = read("mailbox,context,mobile\n100,,2025550101\n100,Acme,2025550102\nal@b.example,,2025550103\n")
    assert directory.find("100@default").number == "+12025550101"
    assert directory.find("100@acme").number == "+12025550102"
    assert directory.find("100@other") is None
    assert [directory.find(name) for name in directory.mailboxes_for(["x@b.example"], "100")] == [None]
    assert directory.mailboxes_for(["x@b.example", "al@b.example"], "100") == ["al@b.example"]
    assert read("mailbox,mobile\n100@acme,2025550102\n").mailboxes_for([], "100") == ["100@acme"]


@pytest.mark.parametrize(
    ("address", "named", "mailbox"),
    [
        ("al@b.example", "100", "100"),
        ("sales@b.example", "100", "100@?"),
        ("al@b.example", "300", "300@?"),
        ("bo@b.example", "100", "100@acme"),
        ("bo@b.example", "100@?", "100@acme"),
        ("x@b.example", "100@acme", "100@acme"),
        ("al@home.example", "", "100"),
        ("77@b.example", "77", "200"),
        ("desk@b.example", "", "desk@b.example"),
        ("desk@b.example", "200", "200"),
    ],
)
def test_the_email_column_says_whose_a_mail_is(read, address, named, mailbox):
    directory = read(
        "mailbox,mobile,E-mail\n100,2025550101,Al <AL@b.example>; al@home.example|desk@b.example\n"
        "100@acme,2025550102,bo@b.example\n200,2025550103,77@b.example desk@b.example\n"
    )
    assert directory.mailboxes_for([address], named) == [mailbox]


def test_a_row_with_no_mobile_is_no_error(read):
    directory = read("mailbox,mobile\n1,+12025550101\n2,\n")
    assert (list(directory.subscribers), directory.without_mobile) == (["1"], {"2"})


def test_present_profile_of_an_earlier_voicemail(read):
    directory = read("mailbox,mobile,opt_out\n1,+12025550100,yes\n2,+12025550199,no\n")
    assert directory.present_profile(voicemail(mailbox="1")).opt_out
    assert directory.present_profile(voicemail(mailbox="2")) is None
    assert directory.present_profile(voicemail(mailbox="3")) is None


async def test_opting_out_takes_back_that_subscribers_waiting_sms(open_site, directory_file, monkeypatch):
    monkeypatch.setattr("gistline.sources.subscribers.RELOAD_SECONDS", 0.02)
    async with open_site() as site:
        service = site.reception.service
        for number in (1, 2):
            envelope = voicemail(mailbox=f"100{number}", recipient=f"+1202555010{number}")
            record = structs.replace(pdus("Call me"), voicemail=envelope)
            await Delivery(service.ledger, service.settings, lambda: None).record([record])
        directory_file.write_text("mailbox,mobile,opt_out\n1001,+12025550101,\n1002,+12025550102,yes\n")
        await until(lambda: site.counters()["withheld_opted_out"])
        assert [(one.state, one.reason) for one in site.entries()] == [("queued", None), ("withheld", "opted_out")]


async def test_an_edit_is_picked_up_and_a_bad_one_is_not(open_site, directory_file, caplog, monkeypatch):
    monkeypatch.setattr("gistline.sources.subscribers.RELOAD_SECONDS", 0.02)
    async with open_site() as site:
        directory_file.write_text("mailbox,mobile\n1001,+12025550111\n")
        await until(lambda: site.reception.directory.find("1002") is None)
        for text, cause in [("mailbox,mobile\n1001,+12025550122\n1002,12\n", "line 3: `mobile`"), ("", "lists nobody")]:
            directory_file.write_text(text)
            await until(lambda cause=cause: cause in caplog.text)
            assert site.reception.directory.find("1001").number == "+12025550111"
        assert await (await site.http.get("/readyz")).json() == {"status": "ready", "warnings": ["directory"]}
        directory_file.write_text("mailbox,mobile\n1001,+12025550133\n")
        await until(lambda: site.reception.directory.find("1001").number == "+12025550133")
        await until(lambda: not site.reception.problems.by_source)


async def test_a_sharp_shrink_is_a_warning_across_a_restart_until_the_file_is_saved_again(open_site, directory_file):
    async with open_site() as site:
        await until(lambda: "3" in [row.value for row in site.rows(sa.select(tables.meta))])
    directory_file.write_text("mailbox,mobile\n1001,+12025550101\n")
    async with open_site() as site:
        problems = site.reception.problems.by_source
        await until(lambda: "from 3 mailboxes to 1" in problems.get("directory", ""))
        directory_file.touch()
        await until(lambda: not problems)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "voicemail.conf",
            "[general]\nformat=wav\n[default]\n0100=4242,=Zoë,z@b.example\n[sales]\n200 => 4242,Lobby\n",
        ),
        (
            "extensions.csv",
            "extension,password,name,voicemail,context,secret,voicemail_enable,voicemail_vmpwd,voicemail_email\n"
            "0100,,=Zoë,default,from-internal,4242,yes,4242,z@b.example\n200,,Lobby,sales,from-internal,,yes,4242,\n"
            "300,,Door,novm,from-internal,4242,,,\n",
        ),
    ],
)
def test_a_directory_is_started_from_the_pbxs_mailboxes(read, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    started = CliRunner().invoke(cli, ["directory", "--from", str(tmp_path / name)]).stdout
    assert started == "mailbox,name,mobile,email\n'0100,'=Zoë,,z@b.example\n200@sales,Lobby,,\n"
    directory = read(started.replace("Zoë,", "Zoë,+12025550101"))
    assert (directory.mailboxes_for(["z@b.example"], ""), directory.without_mobile) == (["0100"], {"200@sales"})


def test_a_file_with_no_mailboxes_starts_no_directory(directory_file):
    result = CliRunner().invoke(cli, ["directory", "--from", str(directory_file)])
    assert (result.exit_code != 0, result.stdout) == (True, "")

"""Voicemail as mail: reading it, the two commands that leave it, and the service that picks it up."""

import contextlib
import subprocess
import sys
from email.header import Header
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.msgpack import encode

from agents.sms.agent import SmsAgent
from devtools.pbx import voicemail_mail
from gistline.sources.mail.drop import leave_mail, mail_folder
from gistline.sources.mail.parsing import is_mail, read_mail
from gistline.sources.mail.pickup import MailPickup
from schemas.errors import BadInputError
from schemas.notification import Labels, Notification
from schemas.profile import Profile
from schemas.settings.summary import SummarySettings
from schemas.speech import Speech
from schemas.summary import Gist
from tests.support.sounds import LUNCH

MAIL = voicemail_mail(LUNCH)
PAGE = b"From: asterisk@pbx.example\nTo: pager@office.example\nSubject: New VM\n\nNew 0:06 long msg in box 1001\n"
LONG_NAME = "Marie-Hélène Françoise de Saint-Étienne et Châteauneuf-Gérôme"
NOT_ASTERISK = dict.fromkeys(["Message-ID", "X-Asterisk-CallerID", "X-Asterisk-CallerIDName"], "")


def envelope(raw):
    return read_mail(raw).arrival.envelope("+12025550101", Profile())


def folded(text):
    return Header(text, "iso-8859-1", maxlinelen=40).encode()


@pytest.mark.parametrize(
    "raw", [MAIL, MAIL.replace(b"\n", b"\r\n"), b"From pbx Mon Jan  4 2027\n" + MAIL], ids=range(3)
)
def test_asterisks_mail(raw):
    assert is_mail(raw)
    assert (read_mail(raw).data, envelope(raw).id) == (LUNCH, envelope(MAIL).id)
    voicemail = envelope(raw)
    assert (voicemail.mailbox, voicemail.caller_number, voicemail.caller_name) == ("1001", "4155550169", "Helen Ward")


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Asterisk-CallerIDName": folded(LONG_NAME)},
        {"X-Asterisk-CallerIDName": LONG_NAME},
        NOT_ASTERISK | {"From": f"{folded(LONG_NAME)}\n <4155550169@pbx.example>"},
        NOT_ASTERISK | {"Subject": folded(f'Voicemail from "{LONG_NAME}" <4155550169> 00:00:06')},
    ],
)
def test_a_long_accented_name_does_not_cost_the_number(headers):
    voicemail = envelope(voicemail_mail(LUNCH, headers=headers))
    assert (voicemail.caller_name, voicemail.caller_number) == (LONG_NAME, "4155550169")
    notice = Notification(voicemail=voicemail, speech=Speech(status="failed", duration=6), gist=Gist(), labels=Labels())
    (made,) = SmsAgent(SummarySettings()).process(notice)
    assert "415-555-0169" in made.sms.text
    assert len(made.sms.pdus) == 1


@pytest.mark.parametrize(
    ("headers", "urgent"),
    [
        ({}, False),
        ({"Subject": "[PBX]: New Urgent message 2 in mailbox 1001"}, True),
        ({"Subject": "Voicemail from Urgent Care"}, False),
        ({"Subject": "Urgent voicemail for Sam"}, True),
        ({"X-Priority": "1 (Highest)"}, True),
        ({"Importance": "High"}, True),
    ],
)
def test_urgency(headers, urgent):
    assert envelope(voicemail_mail(LUNCH, headers=headers)).urgent is urgent


def test_vpim_takes_the_message_and_not_the_spoken_name():
    message = EmailMessage()
    message["From"], message["To"] = "+14155550169@vm.example", "1001@vm.example"
    for voice, data in [("Originator-Spoken-Name", b"a long name"), ("Voice-Message", b"words")]:
        message.add_attachment(data, "audio", "32KADPCM", disposition="inline")
        message.get_payload()[-1].set_param("voice", voice, "Content-Disposition")
    message.set_type("multipart/voice-message")
    mail = read_mail(bytes(message))
    assert (mail.data, mail.media_type, mail.arrival.mailbox) == (b"words", "audio/32kadpcm", "1001")
    assert envelope(bytes(message)).caller_number == "+14155550169"


def test_a_cut_off_mail_keeps_its_audio():
    for length in range(20_000, 20_004):
        assert read_mail(MAIL[:length]).data[:14_000] == LUNCH[:14_000]


def test_deep_nesting_is_refused():
    parts = "".join(f"Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n" for n in range(5000))
    for raw in (parts, "Content-Type: message/rfc822\n\n" * 5000):
        with pytest.raises(BadInputError):
            read_mail(raw.encode())


@given(
    st.integers(0, 700), st.one_of(st.binary(max_size=6), st.sampled_from([b"=?x?Q?", b"*=x''%", b"\n", b'"', b"("]))
)
def test_a_damaged_mail_is_read_or_refused(place, noise):
    raw = voicemail_mail(LUNCH[:90], headers={"Date": "Mon, 04 Jan 2027 09:00:00 +0000"})
    with contextlib.suppress(BadInputError):
        encode(envelope(raw[:place] + noise + raw[place:]))


def gistline(*arguments, stdin):
    return subprocess.run([sys.executable, "-m", "gistline", *map(str, arguments)], input=stdin, capture_output=True)


def left(folder):
    return [path.read_bytes() for path in folder.glob("*")]


def test_exit_statuses_for_a_mail_server(tmp_path):
    folder = f"--set=intake.mail_folder={tmp_path}/mail"
    (tmp_path / "saved.eml").write_bytes(MAIL)
    assert gistline("mail", folder, stdin=MAIL).returncode == 0
    assert gistline("mail", folder, tmp_path / "saved.eml", stdin=b"").returncode == 0
    assert gistline("mail", folder, stdin=PAGE).returncode == 65
    assert gistline("mail", f"--set=intake.mail_folder={tmp_path}/saved.eml/mail", stdin=MAIL).returncode == 75
    assert gistline("mail", "--no-such-option", stdin=MAIL).returncode == 75
    assert left(tmp_path / "mail") == [MAIL]


def test_mail_is_not_left_where_no_service_looks(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    result = gistline("mail", stdin=MAIL)
    assert (result.returncode, b"intake.mail_folder" in result.stderr) == (75, True)


@pytest.mark.parametrize(
    ("raw", "options", "status", "kept"),
    [(MAIL, [], 0, [MAIL]), (PAGE, [], 0, []), (MAIL, ["--config", "missing.toml"], 75, []), (MAIL, ["--x"], 75, [])],
    ids=["voicemail", "page", "broken settings", "wrong option"],
)
def test_mailcmd_always_passes_the_original_on(tmp_path, raw, options, status, kept):
    folder, sendmail = f"--set=intake.mail_folder={tmp_path}/mail", f"--sendmail=dd of={tmp_path}/sent"
    assert gistline("mailcmd", sendmail, folder, *options, stdin=raw).returncode == status
    assert ((tmp_path / "sent").read_bytes(), left(tmp_path / "mail")) == (raw, kept)


@pytest.mark.parametrize(("sendmail", "status"), [("false", 1), ("no-such-sendmail", 75)])
def test_mailcmd_keeps_the_voicemail_when_sendmail_fails(tmp_path, sendmail, status):
    result = gistline("mailcmd", f"--sendmail={sendmail}", f"--set=intake.mail_folder={tmp_path}", stdin=MAIL)
    assert (result.returncode, left(tmp_path)) == (status, [MAIL])


def test_leaving_mail_loads_nothing_heavy():
    heavy = "{'numpy', 'av', 'sqlalchemy', 'aiohttp', 'aiokafka'}"
    code = f"import sys, gistline.commands.mailcmd, gistline.sources.mail.drop; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


async def test_waiting_mail_is_taken_once_and_then_deleted(open_site):
    async with open_site(listening=False) as site:
        pickup = MailPickup(site.reception)
        for raw in (MAIL, b"Received: again\n" + MAIL, voicemail_mail(None, "1002"), voicemail_mail(LUNCH, "7")):
            leave_mail(raw, site.settings)
            await pickup.scan()
        found = [(entry.voicemail.mailbox, entry.reason, site.audio(entry)) for entry in site.entries()]
        assert found == [("1001", None, LUNCH), ("1002", None, b""), ("7", "unknown_mailbox", b"")]
        assert left(mail_folder(site.settings)) == []


async def test_mail_waits_for_a_directory(open_site):
    async with open_site({"intake.directory": ""}, listening=False) as site:
        leave_mail(MAIL, site.settings)
        await MailPickup(site.reception).scan()
        assert left(mail_folder(site.settings)) == [MAIL]
        assert "needs intake.directory" in site.reception.problems.by_source["mail"]


def with_body(body, name="Helen Ward"):
    return voicemail_mail(LUNCH, headers={"X-Asterisk-CallerIDName": name}).replace(b"You have a message.", body)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
@pytest.mark.parametrize("name", ["José Müller", "Élodie Côté"])
def test_accents_come_from_the_body(name, encoding):
    body = f"in mailbox 1001 from {name}, on Monday".encode(encoding)
    assert envelope(with_body(body, name.encode("ascii", "ignore").decode())).caller_name == name


@pytest.mark.parametrize(
    ("flag", "first", "forwarded", "number"),
    [
        ("", '"Helen Ward" <4155550169>', False, "4155550169"),
        ("", '"Tobias" <2065550108>', True, "2065550108"),
        ("", '"Anonymous" <anonymous>', True, None),
        ("", '"Cut at a semicolon', False, "4155550169"),
        ("", "", False, "4155550169"),
        ("Urgent", '"Of another message" <2065550108>', False, "4155550169"),
    ],
)
def test_the_recipes_body_shows_the_flag_and_a_forward(flag, first, forwarded, number):
    voicemail = envelope(with_body(f"Flag: {flag}\nFirst left by: {first}".encode()))
    assert (voicemail.urgent, voicemail.forwarded, voicemail.caller_number) == (bool(flag), forwarded, number)

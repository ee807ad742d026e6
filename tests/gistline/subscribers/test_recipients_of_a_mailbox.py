"""The directory's cells for several mobiles and for e-mail, and a voicemail's way from there to each recipient."""

import asyncio
import json

import pytest

from devtools.deployment import Deployment
from devtools.receivers import MailReceiver, WebhookReceiver
from gistline.settings import load_settings
from gistline.sources.addressing import to_subscriber
from gistline.sources.arrival import Arrival
from gistline.subscribers.directory import load_directory
from gistline.subscribers.erasure import erase_subscriber
from schemas.errors import SettingsError
from tests.support.channels import ADDRESS, MOBILE, OTHER_MOBILE, RECORDING
from tests.support.needs import ROOT


@pytest.fixture
def read(directory_file):
    def read(mobile, email_to="", send_by=""):
        directory_file.write_text(f'mailbox,mobile,E-mail to,send by\n1001,"{mobile}","{email_to}",{send_by}\n')
        return load_directory(load_settings(flags={"intake.directory": str(directory_file)}))

    return read


@pytest.mark.parametrize("between", [", ", ";", " / ", "|", "\n", " or ", " & ", " "])
def test_several_mobiles(read, between):
    cell = between.join(["(202) 555-0100", "+1 202 555 0101", "+12025550100"])
    assert read(cell).find("1001").recipients == (MOBILE, OTHER_MOBILE)


@pytest.mark.parametrize("cell", ["12,025,550,100", "202/555-0100", "+12025550100;"])
def test_one_mobile_with_a_separator_in_it(read, cell):
    assert read(cell).find("1001").recipients == (MOBILE,)


@pytest.mark.parametrize("cell", ["Ana@Example.com; bo@example.com", "Ana Li <ana@example.com>, mailto:bo@example.com"])
def test_addresses(read, cell):
    assert read("", cell).find("1001").recipients == (ADDRESS, "bo@example.com")
    assert read(MOBILE, cell, "E-mail").find("1001").profile.send_by == "email"
    assert read(MOBILE, cell, "SMS").find("1001").recipients == (MOBILE,)


@pytest.mark.parametrize(
    ("row", "told"),
    [
        (["202-555-0100 / 0101"], "`mobile` is not a whole number"),
        ([","], "`mobile` must be"),
        ([";".join(f"+120255501{number:02}" for number in range(21))], "at most 20"),
        (["", "ana li@example.com"], "`email_to` must hold"),
        (["", "ana@example,com"], "`email_to` must hold"),
        (["", "zoë@example.com"], "`email_to` must hold"),
        ([MOBILE, "", "email"], "`email_to` must say"),
    ],
)
def test_a_slip_names_its_column(read, row, told):
    with pytest.raises(SettingsError, match=f"line 2: .*{told}"):
        read(*row)


def test_nothing_is_sent_again_once_the_mailbox_has_lost_a_recipient(read):
    voicemail = to_subscriber(
        Arrival(source="test", key="1", mailbox="1001"), read(f"{MOBILE},{OTHER_MOBILE}")
    ).voicemail
    assert read(f"{OTHER_MOBILE},{MOBILE}", ADDRESS).present_profile(voicemail) is not None
    assert read(MOBILE).present_profile(voicemail) is None


async def test_mailboxes_that_share_a_mobile_keep_their_own_voicemails(open_site, directory_file):
    directory_file.write_text(f"mailbox,mobile\nown,{MOBILE}\nshared,{MOBILE};{OTHER_MOBILE}\n")
    async with open_site(listening=False) as site:
        for mailbox, source in [("own", "spool"), ("shared", "mail"), ("shared", "spool")]:
            await site.reception.take(Arrival(source=source, key="1", mailbox=mailbox), RECORDING, "", backlog=False)
        assert [entry.voicemail.mailbox for entry in site.entries()][:2] == ["own", "shared"]
        assert len(site.entries()) == 2
        await asyncio.to_thread(erase_subscriber, site.settings, "shared", lambda *_: 0)
        assert [entry.voicemail.mailbox for entry in site.entries()] == ["own"]


async def test_a_recording_is_recognised_once_and_reaches_mobiles_addresses_and_the_webhook(tmp_path, smsc):
    (directory := tmp_path / "staff.csv").write_text(
        f"mailbox,mobile,email_to\n1001,{MOBILE};{OTHER_MOBILE},{ADDRESS}\n1002,,bo@example.com\n"
    )
    rows = [{"audio": str(ROOT / "examples/lunch.wav"), "mailbox": mailbox} for mailbox in ("1001", "1002")]
    (manifest := tmp_path / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    async with MailReceiver() as server, WebhookReceiver() as webhook:
        routes = {f"delivery.{name}": value for name, value in (server.settings | webhook.settings).items()}
        with Deployment(tmp_path, changes=routes | {"delivery.smsc": smsc.url, "intake.directory": directory}) as site:
            done = await asyncio.to_thread(site.run, "run", manifest, "--json")
            assert done.returncode == 0, done.stderr
            erased = await asyncio.to_thread(site.run, "erase", "Bo@example.com", "--json")
    results = list(map(json.loads, done.stdout.splitlines()))
    text, transcript = results[0]["sms"]["text"], results[0]["transcript"]
    assert ([one["delivery"] for one in results], "Helen" in transcript) == (["sent", "sent"], True)
    assert sorted((sms.to, sms.text) for sms in smsc.received) == [(MOBILE, text), (OTHER_MOBILE, text)]
    assert sorted(mail["Delivered-To"] for mail in server.mails) == [ADDRESS, "bo@example.com"]
    for mail in server.mails:
        assert (mail["Subject"], len(list(mail.iter_attachments()))) == (text, 1)
        assert transcript in mail.get_body().get_content().replace("(?)", "")
    assert [payload["data"]["transcript"] for _, payload in webhook.calls] == [transcript] * 2
    assert json.loads(erased.stdout)["voicemails"] == 1

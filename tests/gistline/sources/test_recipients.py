"""Who is texted: mail for another tenant, a mailbox that the directory lacks, and a number in several spellings."""

import hashlib
import time
from email.utils import formatdate
from pathlib import Path

import pytest
import sqlalchemy as sa
from msgspec import structs

from devtools.pbx import voicemail_mail
from gistline.sources.arrival import Arrival
from gistline.sources.mail.drop import leave_mail
from gistline.sources.mail.pickup import MailPickup
from gistline.subscribers.voicemail_conf import read_mailboxes
from schemas.numbers import recipient_number
from streams.delivery.stage import Delivery
from streams.ledger import tables
from streams.ledger.erasure import erase
from tests.support.needs import ROOT
from tests.support.samples import voicemail
from tests.support.smsc import pdus
from tests.support.sounds import LUNCH
from tests.support.waiting import until

WRITTEN = Path(__file__).parent / "asterisk"
EXAMPLE = (ROOT / "examples/asterisk/subscribers.csv").read_text()
NO_DIRECTORY = {"intake.directory": ""}


@pytest.fixture
def voicemail_conf(tmp_path):
    (tmp_path / "tenants").mkdir()
    (tmp_path / "tenants/sales.conf").write_text("[sales](base)\n1001 = 1,Sales Desk,x@example.com|Sales@example.com\n")
    (path := tmp_path / "voicemail.conf").write_text(
        "[general]\nformat=wav\naliasescontext=other\n[zonemessages]\neu=Europe/Paris|'vm-received'\n"
        "[base](!)\n7 => 1\n;-- [old]\n9 => 1,Gone --;\n"
        "[default]\n1001 => 4242,Pat\\; Jr,u1001@example.com,,attach=yes ; Note\n1002 => 1\n"
        '[other]\n5@a => 1001@default\n#include "tenants/*.conf"\n#tryinclude missing.conf\n'
    )
    return path


def test_voicemail_conf(voicemail_conf):
    assert read_mailboxes(voicemail_conf) == [
        ("1001", "default", "Pat; Jr", ("u1001@example.com",)),
        ("1002", "default", "", ()),
        ("1001", "sales", "Sales Desk", ("x@example.com", "sales@example.com")),
    ]


@pytest.mark.parametrize(
    ("directory", "on_pbx", "other"),
    [
        ("mailbox,mobile\n1001,+12025550101\n", True, "1001@sales"),
        ("mailbox,mobile\n1001,+12025550101\n7@sales,+12025550107\n", True, "1001@sales"),
        ("mailbox,mobile,email\n1001,+12025550101,u1001@example.com\n", False, "1001@?"),
        (EXAMPLE, False, "1001@?"),
    ],
    ids=["one context", "two contexts", "email column", "the example"],
)
async def test_mail_for_another_context_is_not_ours(
    open_site, directory_file, voicemail_conf, directory, on_pbx, other
):
    directory_file.write_text(directory)
    async with open_site(
        {"intake.voicemail_conf": f"{voicemail_conf}{'' if on_pbx else '.gone'}"}, listening=False
    ) as site:
        for name in ("default-mail.eml", "other-context.eml"):
            leave_mail(f"Date: {formatdate()}\n".encode() + (WRITTEN / name).read_bytes(), site.settings)
            await MailPickup(site.reception).scan()
        found = [(entry.voicemail.mailbox, entry.reason) for entry in site.entries()]
        assert found == [("1001", None), (other, "unknown_mailbox")]


async def test_what_came_while_the_directory_was_cut_short_is_texted_when_it_is_mended(open_site, directory_file):
    async with open_site() as site:
        leave_mail(voicemail_mail(LUNCH, "7"), site.settings)
        upload = {"params": {"mailbox": "8", "caller": "4155550169"}, "data": LUNCH}
        assert (await site.http.post("/v1/voicemails", **upload)).status == 404
        await until(lambda: len(site.entries()) == 2)
        directory_file.write_text("mailbox,mobile,email\n7@a,+12025550107,sam@office.example\n8,+12025550108\n")
        await until(lambda: site.counters()["claimed"] == 2)
        assert (await site.http.post("/v1/voicemails", **upload)).status == 200
        found = {(one.voicemail.recipient, one.voicemail.caller_number, site.audio(one)) for one in site.entries()}
        assert found == {("+12025550107", "4155550169", LUNCH), ("+12025550108", "4155550169", LUNCH)}
        assert not site.rows(sa.select(tables.unclaimed))


@pytest.mark.parametrize("end", ["expiry", "erasure"])
async def test_unclaimed_audio_does_not_stay(open_site, monkeypatch, ledger_url, end):
    async with open_site({"ledger.url": ledger_url}, listening=False) as site:
        await site.reception.take(Arrival(source="test", key="", mailbox="7"), LUNCH, "wav", backlog=False)
        await site.reception.claim()
        assert site.rows(sa.select(tables.unclaimed.c.audio)) == [(LUNCH,)]
        if end == "erasure":
            site.reception.service.ledger.call(erase, mailbox="7")
        else:
            later = time.time() + 25 * 3600
            monkeypatch.setattr(time, "time", lambda: later)
            await site.reception.claim()
        assert not site.rows(sa.select(tables.unclaimed))


@pytest.mark.parametrize(
    ("text", "region", "number"),
    [
        ("07700 900103", "GB", "+447700900103"),
        ("72345", "US", "72345"),
        ("123456", "DE", "123456"),
        ("1001", "NU", "1001"),
    ],
)
def test_short_codes_and_extensions_have_no_international_form(text, region, number):
    assert recipient_number(text, region) == number


async def post(site, to):
    response = await site.http.post("/v1/voicemails", params={"to": to}, data=LUNCH, headers={"Idempotency-Key": "k"})
    return response.status, (await response.json())["voicemail_id"]


async def test_a_number_is_one_subscriber_however_it_is_written(open_site):
    async with open_site(NO_DIRECTORY) as site:
        answers = [await post(site, to) for to in ("(202) 555-0102", "+12025550102", "12025550102")]
        (entry,) = site.entries()
        assert answers == [(status, entry.voicemail.id) for status in (202, 200, 200)]
        assert entry.voicemail.recipient == "+12025550102"


@pytest.mark.parametrize("stored", ["2025550102", "12025550102"])
async def test_an_entry_that_was_stored_as_dialled_still_matches(open_site, stored):
    async with open_site(NO_DIRECTORY) as site:
        arrival = Arrival(source="http", key="key k", digest=hashlib.sha256(LUNCH).hexdigest()[:32])
        await site.reception.service.intake.accept(old := arrival.envelope(stored, site.settings.profile), LUNCH, "wav")
        assert {await post(site, to) for to in (stored, "+12025550102")} == {(200, old.id)}


async def test_a_producers_number_is_put_in_international_form(open_site):
    async with open_site(listening=False) as site:
        record = structs.replace(pdus("Call me"), voicemail=voicemail(recipient="2025550102"))
        await Delivery(site.reception.service.ledger, site.settings, lambda: None).record([record])
        assert site.entries()[0].voicemail.recipient == "+12025550102"

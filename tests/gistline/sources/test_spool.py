"""Asterisk's voicemail folders. Each test runs the scans itself, so that it can say what is not taken."""

import os
import shutil
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from devtools.pbx import leave_message
from gistline.sources.spool import watcher
from gistline.sources.spool.asterisk import read_details
from gistline.sources.spool.watcher import Spool
from schemas.profile import Profile
from schemas.voicemail import voicemail_id
from streams.ledger.erasure import erase
from streams.ledger.retention import expire_all
from tests.support.samples import voicemail
from tests.support.sounds import LUNCH, pcm, wav

WRITTEN = Path(__file__).parent / "asterisk"
NOW = b"%d" % (time.time() // 1000 - 1)
FIRST, SECOND, THIRD = ({"wav": wav(pcm()[:size])} for size in (8000, 9000, 10_000))


@pytest.fixture
def root(tmp_path):
    (path := tmp_path / "voicemail").mkdir()
    return path


@pytest.fixture
def inbox(root):
    return root / "default/1001/INBOX"


@pytest.fixture
def watching(open_site, root):
    @asynccontextmanager
    async def opened(changes=None):
        async with open_site(changes, listening=False) as site:
            await (watcher := Spool(root, site.reception)).open(time.time())

            async def scan():
                await watcher.scan()
                return [site.audio(entry) for entry in site.entries()]

            yield site, scan

    return opened


def move(details, to):
    """As Asterisk does it: the audio first."""
    to.parent.mkdir(exist_ok=True)
    for suffix in (".wav", ".txt"):
        details.with_suffix(suffix).rename(to.with_suffix(suffix))


def snapshot(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


async def test_new_messages_are_taken_and_the_spool_is_left_alone(watching, root, inbox):
    leave_message(inbox, FIRST, age=60)
    async with watching() as (site, scan):
        assert await scan() == []
        leave_message(inbox, {"WAV": b"gsm", "gsm": b"gsm", "wav": LUNCH}, callerid='"100% Café; Ltd" <+14155550169>')
        leave_message(root / "default/1001/Old", SECOND)
        (root / "device").symlink_to(root / "default")
        before = snapshot(root)
        assert await scan() == await scan() == [LUNCH]
        assert snapshot(root) == before
        voicemail = site.entries()[0].voicemail
        assert (voicemail.recipient, voicemail.urgent) == ("+12025550101", False)
        assert (voicemail.caller_name, voicemail.caller_number) == ("100% Café; Ltd", "+14155550169")


async def test_renumbering_and_reused_numbers(watching, inbox):
    old = leave_message(inbox, FIRST, age=60)
    async with watching() as (_, scan):
        second = leave_message(inbox, SECOND)
        await scan()
        move(second, old)
        assert leave_message(inbox, THIRD) == second
        assert await scan() == [SECOND["wav"], THIRD["wav"]]


async def test_a_restart_takes_what_came_meanwhile_and_nothing_twice(watching, inbox, directory_file):
    leave_message(inbox, FIRST, age=60)
    async with watching() as (_, scan):
        leave_message(inbox, SECOND)
        await scan()
    leave_message(inbox, THIRD)
    directory_file.write_text("mailbox,mobile\n1001,+12025550199\n")
    async with watching() as (site, scan):
        assert await scan() == [SECOND["wav"], THIRD["wav"]]
        assert not site.counters()["refused_duplicate"]


async def test_urgent_messages_and_copies_for_two_mailboxes(watching, root, inbox):
    async with watching() as (site, scan):
        details = leave_message(inbox, FIRST, flag="Urgent")
        await scan()
        move(details, root / "default/1001/Urgent/msg0000")
        shutil.copytree(root / "default/1001", root / "default/1002")
        await scan()
        assert [(e.voicemail.mailbox, e.voicemail.urgent) for e in site.entries()] == [("1001", True), ("1002", True)]


async def test_audio_is_not_read_while_asterisk_renumbers(watching, inbox):
    async with watching() as (site, scan):
        deleted, kept = leave_message(inbox, FIRST, callerid="111"), leave_message(inbox, SECOND, callerid="222")
        (inbox / ".lock").touch()
        kept.with_suffix(".wav").rename(deleted.with_suffix(".wav"))
        assert await scan() == []
        kept.rename(deleted)
        (inbox / ".lock").unlink()
        assert await scan() == [SECOND["wav"]]
        assert site.entries()[0].voicemail.caller_number == "222"


async def test_a_stale_lock_or_missing_audio_only_delays_it(watching, inbox, monkeypatch):
    async with watching() as (_, scan):
        leave_message(inbox, {})
        assert await scan() == []
        leave_message(inbox, FIRST)
        (inbox / ".lock").touch()
        monkeypatch.setattr(watcher, "_PATIENCE_SECONDS", 0)
        assert await scan() == [b"", FIRST["wav"]]


async def test_what_cannot_be_read_is_reported_and_waits(watching, inbox, monkeypatch):
    def denied(_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(watcher, "_SETTLE_SECONDS", -1)
    async with watching() as (site, scan):
        leave_message(inbox, FIRST)
        with monkeypatch.context() as patch:
            patch.setattr(watcher, "read_file", denied)
            assert await scan() == []
        assert "Permission denied" in site.reception.problems.by_source["spool"]
        assert await scan() == [FIRST["wav"]]
        assert not site.reception.problems.by_source


async def test_an_unknown_mailbox_is_counted_once_and_texted_once_it_is_listed(watching, root, directory_file):
    async with watching() as (_, scan):
        leave_message(root / "tenant/1001/INBOX", FIRST)
        assert await scan() == [b""]
    directory_file.write_text("mailbox,mobile\n1001@tenant,+12025550199\n")
    async with watching() as (site, scan):
        await scan()
        await site.reception.claim()
        assert await scan() == [FIRST["wav"]]
        assert site.entries()[0].voicemail.caller_name == "Helen Ward"
        assert site.counters()["withheld_unknown_mailbox"] == site.counters()["claimed"] == 1


async def test_an_erased_subscribers_messages_are_not_taken_again(watching, inbox):
    async with watching() as (site, scan):
        leave_message(inbox, FIRST)
        await scan()
        site.reception.service.ledger.call(erase, "+12025550101")
        assert await scan() == await scan() == []
        assert site.counters()["refused_erased"] == 1


async def test_messages_that_outlast_the_ledgers_memory_stay_old(watching, inbox, monkeypatch):
    async with watching() as (site, scan):
        leave_message(inbox, FIRST, origtime="")
        monkeypatch.setattr(watcher, "_PATIENCE_SECONDS", 0)
        assert await scan() == [FIRST["wav"]]
        later = time.time() + 8 * 86_400
        monkeypatch.setattr(time, "time", lambda: later)
        await scan()
        await expire_all(site.reception.service.ledger, site.settings.retention_seconds)
    async with watching() as (site, scan):
        assert await scan() == []


def as_written(folder, name):
    """A message with the details that a real Asterisk wrote, but left just now."""
    details = leave_message(folder, FIRST)
    details.write_bytes((WRITTEN / f"{name}-msg0000.txt").read_bytes().replace(b"1799078", NOW))
    return details


def rewritten(details):
    """The forwarder's own message as it was before Asterisk rewrote it, and as it is then."""
    after = details.read_text()
    return after.partition("\n\n\n")[2].replace(" = ", "=").replace("00000003\ncallerid", "00000003;2\ncallerid"), after


@pytest.mark.parametrize(("name", "caller"), [("latin1", "José Müller"), ("quotes", """Sean "Mac" O'Brien; Jr""")])
def test_names_as_asterisk_writes_them(name, caller):
    assert read_details(WRITTEN / f"{name}-msg0000.txt").envelope("+12025550101", Profile()).caller_name == caller


@pytest.mark.parametrize("age", [0, 60], ids=["texted", "from before the first start"])
async def test_a_forward_with_a_comment_texts_only_its_recipient(watching, root, directory_file, age):
    directory_file.write_text("mailbox,mobile\n1004,+12025550104\n1019,+12025550119\n")
    before, after = rewritten(own := as_written(root / "default/1004/INBOX", "forwarded-prepend"))
    own.write_text(before)
    os.utime(own, (time.time() - 60,) * 2)
    async with watching() as (site, scan):
        os.utime(own, (time.time() - age,) * 2)
        await scan()
        own.write_text(after)
        as_written(root / "default/1019/INBOX", "forwarded-prepend")
        await scan()
        own.write_text(before)
    async with watching() as (site, scan):
        await scan()
        found = [(one.voicemail.mailbox, one.voicemail.forwarded) for one in site.entries() if not one.reason]
        assert found == [("1004", False)] * (age == 0) + [("1019", True)]


async def test_a_forward_is_as_old_as_the_forwarding(watching, root, inbox):
    async with watching() as (site, scan):
        leave_message(inbox, FIRST, origmailbox="1002", origtime=int(time.time()) - 30 * 86_400)
        assert await scan() == [FIRST["wav"]]
        assert site.entries()[0].voicemail.called_at == pytest.approx(time.time(), abs=600)


@pytest.mark.parametrize(("copied_after", "forwarded"), [(0, False), (10, True)])
def test_a_call_to_two_mailboxes_is_no_forward_however_long_its_review(root, inbox, copied_after, forwarded):
    first = leave_message(inbox, FIRST, age=copied_after, origtime=int(time.time()) - 200)
    shutil.copytree(inbox, root / "default/1002/INBOX", copy_function=shutil.copyfile)
    os.utime(copy := root / "default/1002/INBOX" / first.name, (first.stat().st_mtime + copied_after + 0.1,) * 2)
    assert read_details(copy).forwarded is forwarded


async def test_a_message_that_the_first_release_took_is_not_taken_again(watching, inbox):
    async with watching() as (site, scan):
        leave_message(
            inbox, FIRST, msg_id="1-a", origtime=(now := int(time.time())), callerchan="Local/s;2", callerid="5"
        )
        old = voicemail(id=voicemail_id("asterisk", "mailbox 1001", f"1-a {now} Local/s;2 5"))
        await site.reception.service.intake.accept(old, SECOND["wav"], "wav")
        assert await scan() == [SECOND["wav"]]

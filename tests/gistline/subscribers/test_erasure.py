"""Erasing a subscriber."""

import json
import time
from contextlib import closing

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from devtools.pbx import voicemail_mail
from gistline.cli import cli
from gistline.settings import ledger_url, load_settings
from gistline.sources.mail.drop import leave_mail, mail_folder
from gistline.sources.mail.erasure import delete_waiting_mail
from gistline.subscribers.erasure import erase_subscriber
from schemas.settings import Settings
from streams.delivery.stage import Delivery
from streams.ledger.entries import standings
from streams.ledger.erasure import erase
from streams.ledger.migrations import open_ledger
from streams.ledger.tables import metadata
from tests.support.smsc import pdus
from tests.support.sounds import LUNCH


def everything(connection):
    return repr([connection.execute(sa.select(table)).all() for table in metadata.sorted_tables])


async def test_only_hashes_stay_and_a_redelivery_sends_nothing(ledger):
    delivery = Delivery(ledger, Settings(), lambda: None)
    theirs, in_flight = (pdus("Secret words", recipient=number) for number in ("+12025550101", "12025550101"))
    unlisted, other = pdus("Secret words", mailbox="1001", recipient="000"), pdus("Other words")
    await delivery.record([theirs, unlisted, other])
    assert ledger.call(erase, "+12025550101", mailbox="1001") == 2
    await delivery.record([theirs, in_flight, unlisted])
    left = ledger.call(everything)
    assert "Other words" in left
    assert not [secret for secret in ("Secret", "2025550101", theirs.voicemail.id) if secret in left]
    later = pdus(recipient="+12025550101", called_at=time.time() + 1)
    await delivery.record([later])
    assert ledger.call(standings, [later.voicemail.id])


@pytest.mark.parametrize("subscriber", ["(202) 555-0101", "1001"])
async def test_the_command_leaves_nothing_on_disk_and_says_what_kafka_keeps(tmp_path, directory_file, subscriber):
    values = {"state_dir": str(tmp_path / "state"), "intake.directory": str(directory_file)}
    settings = load_settings(flags=values)
    ledger = open_ledger(ledger_url(settings))  # Open throughout, as a running service's is.
    await Delivery(ledger, settings, lambda: None).record([pdus("Secret words", recipient="+12025550101")])
    for mailbox in ("1001", "1002"):
        leave_mail(voicemail_mail(LUNCH, mailbox), settings)
    arguments = [
        "erase",
        subscriber,
        "--brokers=127.0.0.1:1",
        *(f"--set={name}={value}" for name, value in values.items()),
    ]

    told = json.loads(CliRunner().invoke(cli, [*arguments, "--json"]).stdout)
    assert (told["voicemails"], told["waiting_mails"], told["still_listed"]) == (1, 1, True)
    assert told["kafka_until"]["gistline.transcripts"] == pytest.approx(time.time() + 7 * 86_400 + 3600, abs=60)
    on_disk = b"".join(path.read_bytes() for path in (tmp_path / "state").glob("ledger.db*"))
    assert (b"Secret" in on_disk, b"2025550101" in on_disk) == (False, False)
    assert [b"mailbox 1002" in path.read_bytes() for path in mail_folder(settings).iterdir()] == [True]
    assert "Kafka keeps their records until 20" in CliRunner().invoke(cli, arguments).stdout
    ledger.close()


@pytest.mark.parametrize(
    ("region", "number", "stored", "other"),
    [
        ("US", "+16582345678", ["6582345678", "16582345678"], "+6582345678"),
        ("US", "+447700900103", ["011447700900103", "447700900103"], "7700900103"),
        ("GB", "+447700900103", ["07700900103", "7700900103"], "+7700900103"),
    ],
)
async def test_a_number_is_erased_however_it_was_given(tmp_path, region, number, stored, other):
    settings = load_settings(flags={"state_dir": str(tmp_path), "profile.region": region})
    with closing(open_ledger(ledger_url(settings))) as ledger:
        records = [pdus(recipient=recipient) for recipient in (number, *stored, other)]
        await Delivery(ledger, settings, lambda: None).record(records)
        assert erase_subscriber(settings, number, delete_waiting_mail).voicemails == 3
        assert list(ledger.call(standings, [one.voicemail.id for one in records])) == [records[-1].voicemail.id]


def test_the_wrong_folder_is_not_mistaken_for_an_empty_ledger(tmp_path):
    result = CliRunner().invoke(cli, ["erase", "+12025550101", f"--set=state_dir={tmp_path}"])
    assert "nothing was erased" in str(result.exception)

"""The delivery stage and a sender on a ledger, with an SMSC, a mail server and a webhook to send to."""

from contextlib import AsyncExitStack

import pytest
import sqlalchemy as sa
from msgspec.structs import replace

from devtools.receivers import MailReceiver, WebhookReceiver
from schemas.settings import Settings
from schemas.settings.delivery import DeliverySettings
from schemas.speech import Word
from streams.admission.intake import audio_pieces
from streams.delivery.stage import Delivery
from streams.ledger import tables
from streams.ledger.arrivals import store_voicemail
from tests.support.needs import ROOT
from tests.support.outbox import Outbox
from tests.support.smsc import pdus

MOBILE, OTHER_MOBILE, ADDRESS = "+12025550100", "+12025550101", "ana@example.com"
RECORDING = (ROOT / "examples/lunch.wav").read_bytes()


def result(*recipients, text="Odile: call me.", **details):
    """A finished SMS for a mailbox with these recipients. One word of its transcript is doubtful."""
    record = pdus(text, **details) if "of" in details else pdus(text, recipient=MOBILE, **details)
    words = [Word(word, 0, 1, 0.9, word == "Zoë") for word in "It is Zoë here.".split()]
    if recipients:
        record.voicemail = replace(record.voicemail, recipient=recipients[0], other_recipients=recipients[1:])
    record.speech = replace(record.speech, words=[] if details.get("notice") else words)
    return record


class Channels(Outbox):
    def __init__(self, database, smsc, mail, webhook):
        super().__init__(database)
        self.smsc, self.mail, self.webhook = smsc, mail, webhook
        self.values = {"smsc": smsc.url, "unknown_grace_seconds": 0.2, **mail.settings}

    @property
    def settings(self):
        return Settings(delivery=DeliverySettings(**self.values))

    def send(self):
        return self.start(**self.values)

    async def record(self, *records, audio=RECORDING):
        for one in records if audio else ():
            self.database.call(store_voicemail, one.voicemail, audio_pieces(one.voicemail, audio, ""), 3, 3600)
        await Delivery(self.database, self.settings, lambda: None).record(records)

    def has_audio(self):
        return bool(self.rows(sa.select(tables.audio.c.voicemail)))

    def texted(self):
        return sorted(sms.to for sms in self.smsc.received)

    def mailed(self):
        return sorted(mail["Delivered-To"] for mail in self.mail.mails)


async def _channels(database, smsc):
    async with AsyncExitStack() as stack:
        receivers = [await stack.enter_async_context(kind()) for kind in (MailReceiver, WebhookReceiver)]
        yield await stack.enter_async_context(Channels(database, smsc, *receivers))


@pytest.fixture
async def channels(outbox, smsc):
    """On SQLite."""
    async for opened in _channels(outbox.database, smsc):
        yield opened


@pytest.fixture
async def channels_on_each_ledger(emptied_ledger, smsc):
    async for opened in _channels(emptied_ledger, smsc):
        yield opened

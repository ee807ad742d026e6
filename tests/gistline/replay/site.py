"""A service's stores, filled as its stages would fill them, but with no process running."""

import itertools
import json
import uuid
from functools import cache

import sqlalchemy as sa
from msgspec.structs import replace

from gistline.engines import build_agent
from gistline.replay.cli import runs
from gistline.replay.cli.options import Request
from gistline.settings import load_settings
from schemas.audio import Audio
from schemas.settings import Settings
from schemas.speech import Speech, Transcript, Word
from streams.delivery.outbox.reports import parts_of
from streams.delivery.stage import Delivery
from streams.ledger.outbox_tables import messages
from streams.ledger.selection import Selection
from streams.ledger.tables import voicemails
from streams.runtime.kafka.flow import open_flow
from streams.runtime.topics import TRANSCRIPTS
from tests.support.kafka import produce
from tests.support.samples import voicemail

SHORT = "Hi, it's Helen. Lunch on Friday is at one. No need to call back."
LONG = (
    "Hi, this is Martin from Lakeside Heating. I'm calling about the boiler. I had a look at it again this morning, "
    "and the part we ordered has finally come in. I was going to come by on Wednesday at nine thirty. It should take "
    "about two hours, and someone needs to be at home. Give me a call back on 312-555-0186. Thanks a lot."
)


_numbers = itertools.count()


def transcript(of, text=SHORT):
    words = [Word(word, index, index + 1, 0.99) for index, word in enumerate(text.split())]
    return Transcript(voicemail=of, speech=Speech(status="ok", duration=len(words), words=words))


def pieces(of, *data, last=True):
    return [
        Audio(voicemail=of, index=index, data=part, last=last and index == len(data) - 1, extension="wav")
        for index, part in enumerate(data)
    ]


@cache
def _text_agents():
    return [build_agent(stage, Settings()) for stage in ("summary", "category", "sms")]


def finished(record):
    """What the text stages make of a transcript."""
    for agent in _text_agents():
        (record,) = agent.process(record)
    return record


class Site:
    """Tests may share a deployment: each site has a mailbox and a subscriber of its own."""

    def __init__(self, deployment, capsys=None):
        self.deployment, self.settings, self.ledger = deployment, deployment.settings, deployment.ledger
        self._capsys = capsys
        self.mailbox, self.number = uuid.uuid4().hex[:8], f"+120255501{next(_numbers):02}"
        self.mine = Selection(mailboxes=frozenset([self.mailbox]))

    async def open(self):
        async with open_flow(self.settings, self.ledger):
            return self

    def changed(self, changes):
        return load_settings(environ=self.deployment.environ(changes))

    def voicemail(self, **changes):
        return voicemail(**{"mailbox": self.mailbox, "recipient": self.number} | changes)

    async def deliver(self, *records):
        await Delivery(self.ledger, self.settings, lambda: None).record(records)

    async def handled(self, text=SHORT, state="delivered", **changes):
        """A voicemail that has been through the text stages, and whose SMS has come to this state."""
        record = transcript(self.voicemail(**changes), text)
        await produce(self.settings, TRANSCRIPTS, record)
        await self.deliver(finished(record))
        self.settle(record.voicemail, state)
        return record.voicemail

    def settle(self, of, state):
        def update(connection):
            connection.execute(sa.update(voicemails).where(voicemails.c.id == of.id).values(state=state))
            connection.execute(sa.update(messages).where(messages.c.voicemail == of.id).values(state=state))

        self.ledger.call(update)

    def outbox(self, of):
        """The kind and text of each part that was ever queued."""
        return [(part.kind.split()[0], part.text) for part in self.ledger.call(parts_of, of.id)]

    async def replay(self, stage="summary", changes=None, request=None, **selection):
        changes = {"intake.directory": ""} if changes is None else changes
        request = Request(as_json=True, changed=tuple(changes), **request or {})
        return self.read(await runs.replay(self.changed(changes), stage, replace(self.mine, **selection), request))

    def read(self, went_well):
        return Printed(went_well, *self._capsys.readouterr())


class Printed:
    """What a command wrote with --json."""

    def __init__(self, went_well, out, err):
        self.went_well, self.said = went_well, err
        self.lines = [json.loads(line) for line in out.splitlines()]
        self.totals = self.lines[-1] if self.lines else None
        self.by_id = {line["voicemail_id"]: line for line in self.lines if "voicemail_id" in line}

    @property
    def gaps(self):
        return {name: value for name, value in self.totals["left_out"].items() if value}

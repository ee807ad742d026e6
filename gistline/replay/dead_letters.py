"""Finds dead letters, and sends their voicemails through again.

The ledger notes every letter whose voicemail it knows, with or without a broker. The topic adds where the failed record
lies, the letters of records too broken to name a voicemail, and those that the delivery stage has yet to read.
"""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection

from aiokafka import TopicPartition
from msgspec.structs import replace

from gistline.replay.reader import Reader
from gistline.replay.scratch import Scratch
from gistline.replay.traffic import TopicTraffic
from schemas.dead_letter import DeadLetter
from schemas.errors import BadInputError
from schemas.record import Record
from schemas.settings import Settings
from streams.ledger.database import Database
from streams.ledger.dead_letters import DeadLetterCase, cases_of, noted_letters
from streams.ledger.deadlines import make_due
from streams.ledger.selection import CLOCK_SKEW_SECONDS, Selection
from streams.runtime.codec import decode
from streams.runtime.topics import DEAD_LETTERS, STAGES
from streams.runtime.transport import Outlet, Parcel


async def find_cases(
    ledger: Database, reader: Reader | None, selection: Selection, settings: Settings
) -> AsyncIterator[DeadLetterCase]:
    """Oldest first. Here the selection's times are those of the failures."""
    horizon = time.time() - settings.retention_seconds
    whose = replace(selection, since=horizon, until=None)
    latest = Scratch(DeadLetter)

    def keep(letter: DeadLetter) -> None:
        """Keep each voicemail's latest letter. The topic's copy of one replaces the ledger's, as it has the origin."""
        known = latest.get(letter.key)
        same = known and (known.stage, known.cause) == (letter.stage, letter.cause)
        if selection.covers(letter.failed_at) and (not known or same or known.failed_at < letter.failed_at):
            latest.put(letter.key, letter, letter.failed_at)

    async for letter in _letters_in_ledger(ledger, whose):
        keep(letter)
    if reader:
        async for letter in _letters_on_topic(reader, max(selection.since, horizon), selection.until or time.time()):
            if not letter.voicemail and (known := latest.get(letter.key)):
                letter = replace(letter, voicemail=known.voicemail)
            if _belongs_to(whose, letter):
                keep(letter)
    for letters in latest.batches():
        for case in await ledger.read(cases_of, letters):
            yield case


async def _letters_in_ledger(ledger: Database, whose: Selection) -> AsyncIterator[DeadLetter]:
    after = 0
    while noted := await ledger.read(noted_letters, whose, after):
        after = max(noted)
        for letter in noted.values():
            yield letter


async def _letters_on_topic(reader: Reader, since: float, until: float) -> AsyncIterator[DeadLetter]:
    async for records in reader.scan(DEAD_LETTERS, since - CLOCK_SKEW_SECONDS, until + CLOCK_SKEW_SECONDS):
        for record in records:
            try:
                letter = decode(DEAD_LETTERS, record.value or b"")
            except BadInputError:  # The delivery stage logs and counts the unreadable ones.
                continue
            yield letter


def _belongs_to(whose: Selection, letter: DeadLetter) -> bool:
    """A letter with no envelope has no mailbox, so only its key can be matched."""
    if letter.voicemail:
        return whose.holds(letter.voicemail)
    return not whose.mailboxes and (not whose.ids or letter.key in whose.ids)


async def failed_record(reader: Reader, letter: DeadLetter) -> Record | str:
    """The record that the stage gave up on, or why it cannot be shown."""
    name, *place = letter.origin.rsplit("/", 2)
    topic = STAGES[letter.stage].inputs[0] if letter.stage in STAGES else None
    if not (topic and len(place) == 2 and all(map(str.isdecimal, place))):
        return "no one record is at fault"
    if not (stored := await reader.record_at(TopicPartition(name, int(place[0])), int(place[1]))):
        return "retention has removed it"
    try:
        record: Record = decode(topic, stored.value or b"")
    except BadInputError:
        return f"{len(stored.value or b''):,} bytes that are not a record of the {topic.name} topic"
    # Without an envelope, nothing shows whether its subscriber has been erased, so the record is not shown.
    return record if letter.voicemail else "its voicemail is not in the ledger"


async def resubmit(ledger: Database, ids: Collection[str]) -> list[str]:
    """Make these voicemails due, so that a running service's sweeper publishes their stored audio again."""
    return await ledger.run(make_due, ids)


async def republish(
    ledger: Database, reader: Reader, outlet: Outlet, letters: Collection[DeadLetter], settings: Settings
) -> list[str]:
    """For voicemails with no stored audio: write what the failed stage read to its topic again. Return those found."""
    by_stage, found = defaultdict(set), []
    for letter in letters:
        by_stage[letter.stage].add(letter.key)
    for name in by_stage.keys() & STAGES.keys():
        topic, selection = STAGES[name].inputs[0], Selection(ids=frozenset(by_stage[name]))
        async for arrivals in (await TopicTraffic.find(reader, ledger, topic, selection, settings)).arrivals():
            await outlet.send_all([Parcel.of(topic, arrival.record) for arrival in arrivals])
            found += [arrival.record.voicemail.id for arrival in arrivals if arrival.ends]
    return found

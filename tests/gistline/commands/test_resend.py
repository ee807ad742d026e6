"""`gistline resend`, with no broker."""

import asyncio
import json

from devtools.deployment import Deployment
from streams.delivery.stage import Delivery
from tests.support.outbox import Outbox
from tests.support.smsc import pdus


async def test_failed_texts_and_notices_are_sent_again_once_and_only_when_agreed(tmp_path, smsc):
    with Deployment(tmp_path) as site:

        async def resend(*options, answer=""):
            return await asyncio.to_thread(site.run, "resend", "--json", *options, stdin=answer)

        records = [pdus("arrived", recipient="+12025550199"), pdus("text"), pdus("notice", notice=True)]
        smsc.refusals["12025550100"] = 0x0B
        async with Outbox(site.ledger) as outbox:
            delivery = Delivery(site.ledger, site.settings, outbox.start(smsc=smsc.url).wake)
            await delivery.record(records)
            assert await outbox.outcomes(*records) == ["delivered", "failed", "failed"]
            smsc.refusals.clear()

            declined = await resend(answer="n\n")
            assert "Sending means 2 SMS: 2 messages to 1 subscriber.\nNot sent: 1 already sent." in declined.stderr
            assert (declined.returncode, outbox.state(records[1])) == (1, "failed")
            assert json.loads((await resend(answer="y\n")).stdout) == {"matched": 3, "queued": 2}
            assert set(await outbox.outcomes(*records)) == {"delivered"}
            assert json.loads((await resend("--yes")).stdout)["queued"] == 0

            await resend("--yes", "--even-delivered", "--id", records[0].voicemail.id)
            await delivery.record([pdus("its real text", of=records[2].voicemail)])
            await outbox.outcomes(*records)
    assert sorted(sms.text for sms in smsc.received) == ["arrived", "arrived", "its real text", "notice", "text"]

"""A mailbox with several mobiles: one voicemail, and a message for each."""

import pytest

from streams.delivery.outbox.queue import OutgoingSms, resend
from streams.ledger.erasure import erase
from streams.ledger.replies import set_opt_out
from streams.ledger.tables import voicemails
from tests.support.channels import MOBILE, OTHER_MOBILE, result
from tests.support.waiting import until


@pytest.fixture
def site(channels_on_each_ledger):
    return channels_on_each_ledger


async def test_each_is_texted_once_however_it_is_spelled(site):
    site.send()
    record = result(MOBILE, "2025550101", OTHER_MOBILE, text="A long text. " * 20)
    await site.record(record, record)
    await site.record(record)
    assert (await site.outcomes(record), site.texted()) == (["delivered"], [MOBILE, OTHER_MOBILE])


async def test_one_that_is_refused_holds_up_no_other_and_alone_is_sent_again(site):
    site.smsc.refusals[MOBILE[1:]] = 0x14
    site.send()
    await site.record(record := result(MOBILE, OTHER_MOBILE))
    await until(lambda: site.counter("delivered"))
    assert (site.texted(), site.state(record)) == ([OTHER_MOBILE], "queued")
    site.smsc.refusals[MOBILE[1:]] = 0x0B
    assert await site.outcomes(record) == ["failed"]
    site.smsc.refusals.clear()
    site.database.call(resend, [OutgoingSms(record, 0)], site.settings.delivery, run="again", even_delivered=False)
    assert (await site.outcomes(record), site.texted()) == (["delivered"], [MOBILE, OTHER_MOBILE])


async def test_stop_and_the_cap_are_for_each_mobile(site):
    site.values["hourly_cap"] = 1
    site.database.call(set_opt_out, "+12025550102", opted_out=True)
    site.send()
    await site.record(*(records := [result(MOBILE), result("+12025550102", MOBILE, OTHER_MOBILE)]))
    assert (await site.outcomes(*records), site.texted()) == (["delivered"] * 2, [MOBILE, OTHER_MOBILE])
    assert (site.counter("withheld_hourly_cap"), site.counter("withheld_opted_out")) == (1, 1)


async def test_there_is_nothing_to_send_again_if_only_one_who_said_stop_lacks_it(site):
    site.database.call(set_opt_out, OTHER_MOBILE, opted_out=True)
    site.send()
    await site.record(record := result(MOBILE, OTHER_MOBILE))
    await site.outcomes(record)
    entries = [OutgoingSms(record, 0)]
    assert site.database.call(resend, entries, site.settings.delivery, run="again", even_delivered=False) == []


async def test_the_text_overtakes_each_ones_notice(site):
    await site.record(notice := result(MOBILE, OTHER_MOBILE, text="notice", notice=True))
    await site.record(result(text="text", of=notice.voicemail))
    site.send()
    assert (await site.outcomes(notice), [sms.text for sms in site.smsc.received]) == (["delivered"], ["text"] * 2)


async def test_erasing_any_of_them_erases_the_voicemail_and_refuses_those_under_way(site):
    stored, under_way = result(MOBILE, OTHER_MOBILE), result(MOBILE, OTHER_MOBILE)
    await site.record(stored, result(MOBILE))
    assert site.database.call(erase, OTHER_MOBILE) == 1
    await site.record(stored, under_way)
    assert len(site.rows(voicemails.select())) == 1

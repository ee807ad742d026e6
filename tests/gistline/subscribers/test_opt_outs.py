"""A STOP holds for `gistline run` too, which has a ledger of its own."""

from contextlib import closing

from gistline.batch.run import run_batch
from gistline.settings import run_ledger_url
from gistline.sources.files import Item
from streams.ledger.migrations import open_ledger
from streams.ledger.replies import opted_out_among, set_opt_out
from tests.support.needs import ROOT

NUMBER = "+12025550100"
MAIL = ROOT / "tests/gistline/sources/other_systems/linkonly.eml"


async def run(deployment, smsc, *items):
    """A mail with no recording gives a plain notice, so no stage but delivery has work."""
    deployment.values["delivery.smsc"], results = smsc.url, []
    await run_batch([Item(key, MAIL, to, key=key) for key, to in items], deployment.settings, results.append)
    return [result["delivery"] for result in results]


async def test_run_keeps_to_the_services_stop_and_start_and_hands_it_any_reply(embedded_deployment, smsc):
    embedded_deployment.ledger.call(set_opt_out, NUMBER, opted_out=True)
    states = await run(embedded_deployment, smsc, ("a", "(202) 555-0100"), ("b", "+12025550101"))
    assert (states, [sms.to for sms in smsc.received]) == (["withheld", "delivered"], ["+12025550101"])
    embedded_deployment.ledger.call(set_opt_out, NUMBER, opted_out=False)
    smsc.reply("+12025550101", "STOP")
    assert await run(embedded_deployment, smsc, ("c", NUMBER)) == ["delivered"]
    assert embedded_deployment.ledger.call(opted_out_among, [NUMBER, "+12025550101"]) == {"+12025550101"}


def test_opt_in_reaches_the_ledger_of_run(embedded_deployment):
    with closing(open_ledger(run_ledger_url(embedded_deployment.settings))) as ledger:
        ledger.call(set_opt_out, NUMBER, opted_out=True)
        assert embedded_deployment.run("opt-in", "202 555 0100").returncode == 0
        assert not ledger.call(opted_out_among, [NUMBER])

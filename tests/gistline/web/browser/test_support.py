"""Support staff look into "this subscriber never got the text"."""

import re
import time

import sqlalchemy as sa
from playwright.sync_api import expect

from streams.delivery.outbox.keywords import take_replies
from streams.delivery.smpp.replies import Reply
from streams.ledger.entries import open_entries
from streams.ledger.erasure import erase
from streams.ledger.tables import voicemails
from tests.support.samples import voicemail


def search(page, query):
    page.fill("#search", query)
    page.wait_for_function("query => history.state.query === query", arg=query)


def row(page, id_):
    return page.locator(f"#rows a[href='#{id_}']")


def test_a_number_in_any_layout_finds_its_voicemails_in_any_state_with_exact_matches_first(site, page):
    opted_out = site.leave("unheard", "gone", until="withheld")
    british, own = site.leave("cheers", "uk"), site.leave("mine", "202")
    called = site.leave("a call from them", caller="+1 202 555 0105", until="delivered")
    site.deployment.ledger.call(open_entries, [waiting := voicemail(recipient="+12025550105")], 86_400)

    search(page, "(202) 555-0105")
    in_order = ["To this number", "in the stages", "opted out", "From this number", "a call from them"]
    expect(page.locator("#rows li")).to_contain_text(in_order)
    for query, id_ in [("07700 900103", british), ("1001@default", called), ("GONE", opted_out)]:
        search(page, query)
        expect(row(page, id_)).to_be_visible()
    search(page, "202")
    expect(page.locator("#rows a").first).to_have_attribute("href", f"#{own}")
    site.deployment.ledger.call(lambda db: db.execute(sa.delete(voicemails).where(voicemails.c.id == waiting.id)))


def test_labels_and_hyphens_are_found_as_they_are_shown_and_an_urgent_flag_is_named(site, page):
    urgent = site.leave("quartz X ray results", urgent="true", called_at=time.time() - 300, until="delivered")
    site.leave("quartz highway", until="delivered")
    for query in ("quartz high priority", "quartz x-ray"):
        search(page, query)
        expect(page.locator("#rows a")).to_have_text([re.compile("results")])
    row(page, urgent).click()
    expect(page.locator(".labels .chip").first).to_have_text("high priority: the caller marked it urgent")
    called, arrived = re.search(r"called (.+?)arrived (.+)", page.text_content("hgroup p")).groups()
    assert called != arrived


def test_a_held_sms_says_why_and_until_when_in_the_subscribers_zone(site, page):
    for mailbox, reason, cause in [("asleep", "quiet_hours", "quiet hours"), ("busy", "others_at", "others_at")]:
        result = site.result(id_ := site.leave("no hurry", mailbox, until="queued"))
        assert (result["delivery_reason"], result["held_until"]) == (reason, site.later.isoformat())
        assert re.fullmatch(
            rf"Held until {site.later:%H:%M on %a %d %b} \(Asia/Tokyo\), .*{cause}.*", result["delivery_detail"]
        )
        expect(row(page, id_)).to_contain_text(result["delivery_detail"])
        row(page, id_).click()
        expect(page.locator(".why")).to_have_text(result["delivery_detail"])
    assert result["delivery_detail"] in site.deployment.run("status", id_).stdout


def test_an_sms_with_no_receipt_is_not_drawn_as_arrived_and_has_its_own_list(site, page):
    id_ = site.leave("are you there", "off", until="sent")
    assert site.result(id_)["delivery_reason"] == "no_receipt"
    page.get_by_role("button", name="No receipt").click()
    row(page, id_).click()
    expect(page.locator(".why")).to_contain_text("no receipt came")
    expect(page.locator("#detail h2 .chip.warn")).to_have_text("no receipt")
    expect(page.locator(".bubble.pending")).to_be_visible()
    assert page.locator("#detail .good").count() == 0


def test_search_results_and_older_pages_follow_the_ledger(site, page):
    ledger, id_ = site.deployment.ledger, site.leave("topaz secret", "erased", until="delivered")
    search(page, "topaz")
    row(page, id_).click()
    expect(page.locator(".transcript")).to_contain_text("secret")
    ledger.call(erase, "+12025550109")
    expect(page.locator("#list-end")).to_have_text("Nothing matches.")
    expect(page.locator("main")).not_to_contain_text("secret")

    old = [voicemail(recipient="+12025550177", accepted_at=time.time() - 60 - n) for n in range(60)]
    ledger.call(open_entries, old, 86_400)
    page.get_by_role("button", name="Open").click()
    page.get_by_role("button", name="Show older").click()
    expect(row(page, old[-1].id)).to_be_visible()
    ledger.call(erase, "+12025550177")
    expect(row(page, old[-1].id)).to_have_count(0)


def test_replies_are_listed_and_a_stop_explains_the_next_voicemail(site, page):
    site.leave("the whole of what was said", "stop", until="delivered")
    for text in ("more", "<b>Thanks</b>", "Stop"):
        site.deployment.ledger.call(take_replies, [Reply("+12025550111", text)], site.deployment.settings.delivery)
    site.leave("unwanted", "stop", until="withheld")
    page.get_by_role("button", name="Replies").click()
    expect(page.locator("#rows button")).to_contain_text(["STOPanswered", "<b>Thanks</b>", "MOREanswered"])
    page.locator("#rows button").first.click()
    expect(page.locator("#search")).to_have_value("+12025550111")
    expect(page.locator(".why")).to_have_text("The subscriber has opted out.")
    expect(page.locator(".failure")).to_contain_text("has replied STOP")
    expect(page.locator(".reply bdi")).to_have_text(["Stop", "<b>Thanks</b>", "more"])

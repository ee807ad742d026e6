"""The console on a phone, by keyboard, and with several files or a wrong token."""

import re
from contextlib import suppress
from urllib.error import HTTPError

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from gistline.web.console.previews import MOST_AT_ONCE
from tests.gistline.web.browser.conftest import RECORDING
from tests.support.web import console_page

PHONE, LAPTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
CUT_OFF = """all => all.filter(one => one.scrollWidth > one.clientWidth + 1 ||
    one.getBoundingClientRect().right > one.closest("a").getBoundingClientRect().right).map(one => one.textContent)"""


def file(name, data=RECORDING):
    return {"name": name, "mimeType": "audio/wav", "buffer": data}


@pytest.fixture(scope="module")
def varied(site):
    """A voicemail in each state. Returns the delivered one."""
    with suppress(HTTPError):
        site.leave("who", "a-mailbox-with-a-very-long-name@a-context-with-a-long-name")
    for mailbox, state in [("gone", "withheld"), ("asleep", "queued"), ("refused", "failed"), ("off", "sent")]:
        site.leave("please ring me", mailbox, until=state, caller_name="The Lakeside Heating and Plumbing Company")
    site.leave("damaged", until="delivered")
    return site.leave("jade lunch on Friday at noon", urgent="true", until="delivered")


def test_on_a_phone_an_opened_voicemail_and_a_tried_files_result_take_the_screen(page, varied):
    page.set_viewport_size(PHONE)
    page.goto(page.url.partition("#")[0])
    (row := page.locator(f"#rows a[href='#{varied}']")).click()
    expect(page.locator(".transcript")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="The list").click()
    expect(row).to_be_focused()
    page.set_input_files("#file", file("hello there.wav"))
    expect(page.locator(".transcript")).to_contain_text("hello there")
    expect(page.locator(".transcript")).to_be_in_viewport()


@pytest.mark.parametrize("size", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_rows_show_the_whole_mailbox_and_cause(page, varied, size):
    page.set_viewport_size(size)
    page.goto(page.url.partition("#")[0])
    for tab, words in [("Withheld", "a-context-with-a-long-name"), ("Failed", "0x"), ("Dead letters", "decodes")]:
        page.get_by_role("button", name=tab).click()
        expect(page.locator("#rows")).to_contain_text(words)
        assert page.locator("#rows").locator(".to, .cause, .chip").evaluate_all(CUT_OFF) == []


def test_focus_stays_through_enter_and_arrivals_and_confidence_needs_no_pointer(site, page, varied):
    for control in (page.get_by_role("button", name="Failed"), page.get_by_role("button", name="All")):
        control.press("Enter")
        expect(control).to_have_attribute("aria-pressed", "true")
        expect(control).to_be_focused()
    (row := page.locator(f"#rows a[href='#{varied}']")).press("Enter")
    expect(page.locator(".transcript")).to_contain_text("jade")
    expect(page.locator(f"#rows a[href='#{site.leave('newer')}']")).to_contain_text("delivered")
    expect(row).to_be_focused()
    (toggle := page.get_by_role("button", name="Confidence")).press("Enter")
    expect(page.locator(".transcript")).to_contain_text("jade 99% lunch 50%")
    expect(toggle).to_be_focused()


@pytest.mark.parametrize(("scheme", "size"), [("light", LAPTOP), ("dark", LAPTOP), ("light", PHONE)])
def test_axe_finds_nothing(page, varied, scheme, size):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size(size)
    for address, ready in [("", "#rows a"), (f"#{varied}", ".transcript")]:
        page.goto(page.url.partition("#")[0] + address)
        expect(page.locator(ready).first).to_be_visible()
        expect(page.locator("#totals dd").first).to_be_attached()
        found = Axe().run(page)
        assert found.violations_count == 0, found.generate_report()


def test_every_dropped_file_is_tried_under_its_name_or_refused_with_the_cause(page):
    names = [f"take {number}.wav" for number in range(MOST_AT_ONCE + 2)]
    page.set_input_files("#file", [file("notes.txt", b"words"), *map(file, names), file("empty.wav", b"")])
    expect(page.locator("#refusals p")).to_contain_text(
        ["notes.txt: the file is not audio", "empty.wav: the file is empty"]
    )
    expect(page.locator("#rows .top")).to_contain_text([f"{name}delivered" for name in reversed(names)])
    expect(page.locator("#detail h2")).to_contain_text(names[0])


def test_back_restores_the_search_and_the_address_does_not_hold_it(page, varied):
    page.fill("#search", "jade")
    expect(page.locator("#rows a")).to_have_count(1)
    page.click("#rows a")
    page.get_by_role("button", name="Withheld").click()
    expect(page.locator("#search")).to_have_value("")
    page.go_back()
    expect(page.locator("#search")).to_have_value("jade")
    expect(page.locator("#rows a")).to_have_text([re.compile("jade")])
    assert page.url.endswith(f"/#{varied}")


def test_with_no_token_or_a_wrong_one_the_page_says_how_to_sign_in(site, browser, varied):
    with console_page(browser, site.url) as page:
        expect(page.locator("#sign-in")).to_contain_text("gistline console")
        expect(page.locator("#sign-in")).to_be_visible()
        page.goto(f"{site.url}/#token=wrong")
        expect(page.locator("#wrong-token")).to_be_visible()
        assert page.locator("#rows a").count() == 0
        page.goto(f"{site.url}/#token={site.deployment.console_token}")
        expect(page.locator("#rows a").first).to_be_visible()
        assert "token" not in page.url

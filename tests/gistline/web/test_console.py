"""The console and `gistline topics`, on a `gistline serve` that has no broker."""

import asyncio
import json
import re
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.error import HTTPError

import pytest
from playwright.sync_api import expect

from devtools.deployment import Deployment, wait_until
from devtools.ports import free_port
from schemas.dead_letter import DeadLetter
from streams.delivery.stage import Delivery
from tests.support.samples import voicemail
from tests.support.web import EXAMPLES, chromium, console_page, fetch, sample, upload

HTML_NAME = '<img src=x onerror="document.title=1"><b>Eve</b>'
DRAGGED = """([name, data]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(data)], name));
    return transfer;
}"""
FETCH = """([url, body]) => fetch(url, body ? { method: "POST", body: new Uint8Array(body) } : {})
    .then(() => "read", () => "refused")"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Two voicemails that were delivered, and one whose audio was unusable."""
    address = f"127.0.0.1:{free_port()}"
    with Deployment(tmp_path_factory.mktemp("served"), changes={"intake.http": address}) as deployment:
        deployment.smsc()
        url, process = f"http://{address}", deployment.start("serve").wait_for("Serving", 600)
        boiler = upload(url, "boiler.wav", caller="+13125550147")
        lunch = upload(url, "lunch.wav", caller_name=HTML_NAME)
        add_dead_letter(deployment)
        wait_until(lambda: deployment.states()["delivered"] == 3)
        link, token = deployment.run("console").stdout.strip(), deployment.console_token
        yield SimpleNamespace(
            deployment=deployment, process=process, url=url, boiler=boiler, lunch=lunch, link=link, token=token
        )


def add_dead_letter(deployment):
    of = voicemail(id="broken", caller_name=HTML_NAME, mailbox=HTML_NAME)
    letter = DeadLetter(key=of.id, voicemail=of, stage="chunking", cause="<i>not audio</i>", failed_at=of.accepted_at)
    asyncio.run(Delivery(deployment.ledger, deployment.settings, lambda: None).record([letter]))


@pytest.fixture(scope="module")
def browser(served):
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(served, browser):
    with console_page(browser, served.url, link=served.link) as page:
        yield page


def test_a_search_leads_to_the_transcript_labels_timings_and_sms(served, page):
    result = json.loads(fetch(f"{served.url}/v1/voicemails/{served.boiler}"))
    expect(page.locator("#rows a")).to_have_count(3)
    page.fill("#search", "BOILER wednesday")
    expect(page.locator("#rows a")).to_have_count(1)
    page.click("#rows a")

    expect(page.locator(".transcript")).to_have_text(result["transcript"])
    kept = " ".join(page.locator(".transcript .kept").all_inner_texts())
    assert "Wednesday" in kept
    assert "Tuesday" not in kept
    shades = page.locator(".transcript .word").evaluate_all("all => all.map(w => +w.style.getPropertyValue('--doubt'))")
    by_confidence = [shade for _, shade in sorted(zip([w["confidence"] for w in result["words"]], shades, strict=True))]
    assert by_confidence == sorted(by_confidence, reverse=True)
    assert by_confidence[0] > by_confidence[-1]
    expect(page.locator(".labels")).to_contain_text(re.compile(f"{result['priority']} priority.*call 3125550186"))
    expect(page.locator(".timings")).to_contain_text(re.compile(r"chunking.*decoding[\d.]+ m?s.*sms"))
    expect(page.locator(".bubble")).to_have_text(result["sms"]["text"])
    expect(page.locator(".pdu")).to_have_text(result["sms"]["pdus"])
    expect(page.locator(".part")).to_contain_text("delivered")

    page.fill("#search", "zebra")
    expect(page.locator("#list-end")).to_have_text("Nothing matches.")


def test_a_dead_letter_shows_its_cause_and_a_name_that_is_html_stays_text(served, page):
    page.get_by_role("button", name="Dead letters").click()
    expect(page.locator("#rows a")).to_have_count(1)
    expect(page.locator("#rows a")).to_contain_text(re.compile(f"{re.escape(HTML_NAME)}.*chunking: <i>not audio</i>"))
    page.click("#rows a")
    expect(page.locator("#detail h2")).to_contain_text(HTML_NAME)
    expect(page.locator(".failure")).to_contain_text("<i>not audio</i>")
    expect(page.locator(".bubble")).to_contain_text("Voicemail from")
    assert page.locator("#rows, #detail").locator("img, b, i").count() == 0
    assert page.title() != "1"


def test_a_dropped_file_goes_to_a_simulator_and_not_to_the_services_smsc(served, page):
    def drop(name, data):
        page.dispatch_event("#pipeline", "drop", {"dataTransfer": page.evaluate_handle(DRAGGED, [name, list(data)])})

    expect(page.locator("#rows a")).to_have_count(3)
    drop("notes.wav", b"not audio at all")
    expect(page.locator("#refusals")).to_contain_text("notes.wav: the file is not audio")
    drop("lunch.wav", (EXAMPLES / "lunch.wav").read_bytes())
    expect(page.locator(".handset")).to_contain_text(re.compile("Simulated handset.*Helen.*delivered"))
    expect(page.locator("#rows a")).to_have_text([re.compile("lunch.wav.*delivered.*simulator")])
    wait_until(lambda: sample(fetch(f"{served.url}/metrics"), "gistline_lag_records") == 0)
    assert served.deployment.states() == {"delivered": 3}
    assert len(served.deployment.handsets()) == 3


def test_another_web_page_can_neither_read_the_console_nor_post_to_it(served, browser, tmp_path):
    other = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=other.serve_forever, args=[0.05], daemon=True).start()
    tried = fetch(f"{served.url}/console/dropped", served.token, data=b"")
    with other, browser.new_page() as page:
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.evaluate(FETCH, [f"{served.url}/console/voicemails/{served.lunch}", None]) == "refused"
        audio = list((EXAMPLES / "lunch.wav").read_bytes()[:8000])
        assert page.evaluate(FETCH, [f"{served.url}/console/drop", audio]) == "refused"
        other.shutdown()
    assert fetch(f"{served.url}/console/dropped", served.token, data=b"") == tried


@pytest.mark.parametrize("path", ["/", "/console/voicemails/broken", "/topics/transcripts", "/metrics"])
def test_a_request_under_a_foreign_host_name_is_refused(served, path):
    assert fetch(served.url + path, served.token)
    with pytest.raises(HTTPError, match="403"):
        fetch(served.url + path, headers={"Host": "rebound.example"})


@pytest.mark.parametrize("body", [b"", b"[]", b'{"states": ["lost"]}', b'{"query": "%s"}' % (b"a" * 201), b"\xff"])
def test_a_wrong_list_request_gets_a_clear_error(served, body):
    with pytest.raises(HTTPError, match="422"):
        fetch(f"{served.url}/console/voicemails", served.token, data=body)


def test_topics_asks_serve_when_there_is_no_broker(served):
    lines = [json.loads(line) for line in served.deployment.run("topics", "--json").stdout.splitlines()]
    transcripts = next(line for line in lines if line["topic"] == "transcripts")
    assert (transcripts["stage"], transcripts["consumers"], transcripts["lag"]) == ("summary", 1, 0)
    assert transcripts["records"] >= 2
    assert "Martin from Lakeside Heating" in served.deployment.run("topics", "--tail", "transcripts").stdout


def test_a_watch_shows_new_records_until_ctrl_c(served):
    watch = served.deployment.start("topics", "--tail", "audio", "--watch", "--json").wait_for(served.boiler)
    dropped = json.loads(
        fetch(f"{served.url}/console/drop", served.token, data=(EXAMPLES / "lunch.wav").read_bytes()[:8000])
    )["id"]
    assert watch.wait_for(dropped).stop(signal.SIGINT) == 0
    assert json.loads(watch.log.splitlines()[-1])["record"]["data"] == "8000 bytes"


def test_the_console_says_when_its_figures_are_stale(served, page):
    expect(page.locator("#verdict")).to_have_text("1 dead letter in the last 15 min.")
    page.context.set_offline(True)
    expect(page.locator("#verdict")).to_contain_text("does not answer. These figures are from")
    page.context.set_offline(False)
    expect(page.locator("#verdict")).to_have_text("1 dead letter in the last 15 min.")

"""A browser, and plain HTTP, for the servers that these tests start."""

import json
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

from tests.support.needs import ROOT, need

EXAMPLES = ROOT / "examples"
PATIENCE_MS = 90_000


@contextmanager
def chromium():
    """It runs an event loop in this thread, so `asyncio.run` does not work until it has closed."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=need("chromium")) as browser:
        yield browser


@contextmanager
def console_page(browser, url, token=None, link=""):
    """The console. A script error, or a request to anywhere else, fails the test."""
    credentials = token and {"username": "operator", "password": token}
    with browser.new_context(http_credentials=credentials, viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(f"{url}/") or faults.append(request.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(link or f"{url}/")
        yield page
        assert not faults


def fetch(url, token=None, data=None, headers=()):
    headers = {**dict(headers), **({"Authorization": f"Bearer {token}"} if token else {})}
    with build_opener(ProxyHandler({})).open(Request(url, data, headers), timeout=60) as response:
        return response.read().decode()


def upload(url, name, token=None, **fields):
    """Hand an example to the API, and return its id."""
    query = urlencode({"to": "+12025550123", **fields})
    return json.loads(fetch(f"{url}/v1/voicemails?{query}", token, (EXAMPLES / name).read_bytes()))["voicemail_id"]


def sample(page, name, **labels):
    """The sum of a metric's series that have these labels. None if there are none."""
    samples = (sample for family in text_string_to_metric_families(page) for sample in family.samples)
    values = [one.value for one in samples if one.name == name and labels.items() <= one.labels.items()]
    return sum(values) if values else None

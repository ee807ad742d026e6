"""The sentence at the top, and the same problems in `gistline topics`, `/readyz` and the metric that alerts read."""

import re
import time
from contextlib import suppress
from urllib.error import HTTPError

import msgspec
import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from devtools.deployment import wait_until
from streams.ledger.outbox_tables import messages, parts
from streams.ledger.tables import counts_by_minute, voicemails
from tests.gistline.web.browser.conftest import RECORDING
from tests.support.web import fetch, sample

ALL_WELL = "Every stage is keeping up."


@pytest.fixture
def verdict(site, page):
    """It starts green: earlier tests' failures are forgotten."""
    site.deployment.ledger.call(lambda connection: connection.execute(sa.delete(counts_by_minute)))
    expect(page.locator("#verdict")).to_have_text(ALL_WELL)
    return page.locator("#verdict")


def all_four_say(site, verdict, words, warning, **labels):
    expect(verdict).to_contain_text(words)
    wait_until(lambda: warning in site.warnings())
    wait_until(lambda: sample(fetch(f"{site.url}/metrics"), "gistline_problem", **labels) == 1)
    wait_until(lambda: words in " ".join(site.deployment.run("topics").stdout.split()))


def test_a_broken_directory(site, verdict):
    good = site.directory.read_text()
    site.directory.write_text(good + "9,no number\n")
    try:
        all_four_say(site, verdict, "last good directory", "directory", problem="intake", source="directory")
    finally:
        site.directory.write_text(good)
    expect(verdict).to_have_text(ALL_WELL)


def test_a_ledger_that_can_be_read_but_not_written(site, verdict):
    def run(*statements):
        site.deployment.ledger.call(lambda connection: [connection.exec_driver_sql(one) for one in statements])

    def is_unready():
        try:
            site.warnings()
        except HTTPError as error:
            return error.code == 503
        return False

    if site.on_kafka:
        failing = "BEGIN RAISE EXCEPTION 'disk is full' USING ERRCODE = 'disk_full'; END"
        function, action = (
            [f"CREATE FUNCTION no_room() RETURNS trigger AS $$ {failing} $$ LANGUAGE plpgsql"],
            "EXECUTE FUNCTION no_room()",
        )
    else:
        function, action = [], "BEGIN SELECT no_room(); END"
    run(*function, f"CREATE TRIGGER no_room BEFORE INSERT ON meta {action}")
    try:
        expect(verdict).to_contain_text("No voicemail can be accepted")
        wait_until(is_unready)  # A worker may report the fault a few seconds before `serve` meets it itself.
        wait_until(lambda: sample(fetch(f"{site.url}/metrics"), "gistline_problem", problem="ledger_unwritable") == 1)
        assert "No voicemail can be accepted" in " ".join(site.deployment.run("topics").stdout.split())
    finally:
        run("DROP TRIGGER no_room ON meta" if site.on_kafka else "DROP TRIGGER no_room")
    wait_until(lambda: not is_unready())
    expect(verdict).to_have_text(ALL_WELL)


def test_an_smsc_that_is_down_and_then_an_old_sms_that_expires(site, verdict):
    def age(connection):
        connection.execute(sa.update(voicemails).where(voicemails.c.id == id_).values(accepted_at=time.time() - 7200))
        own = sa.update(messages).where(messages.c.voicemail == id_).values(expires_at=0).returning(messages.c.id)
        connection.execute(sa.update(parts).where(parts.c.message == connection.execute(own).scalar()).values(due_at=0))

    site.smsc.stop()
    try:
        id_ = site.leave("too late", until="queued")
        all_four_say(site, verdict, "No SMS can leave.", "delivery", problem="delivery")
        site.deployment.ledger.call(age)
        wait_until(lambda: site.result(id_)["delivery"] == "expired")
    finally:
        site.start_smsc()
    expect(verdict).to_have_text("1 SMS failed or expired in the last 15 min.")


def test_a_backlog_is_counted_in_voicemails_and_blamed_on_the_busy_stage(site, verdict):
    """Their lateness puts them in the bulk lane, where every audio stage shares decoding's thread."""
    ledger, hurry = site.deployment.ledger, site.deployment.folder / "state/hurry"
    ids = [site.leave("slow", called_at=time.time() - 7200) for _ in range(60)]
    last = sa.update(voicemails).where(voicemails.c.id == ids[-1])
    try:
        expect(verdict).to_contain_text("Bottleneck")
        for _ in range(5):
            before = site.deployment.states()["accepted"]
            verdict.page.wait_for_event("requestfinished", lambda request: request.url.endswith("/pipeline"))
            stage, total = re.match(r"Bottleneck: (\w+), with (\d+) voicemails", verdict.text_content()).groups()
            assert (stage, abs(int(total) - before) <= 5) == ("decoding", True)
        assert "Bottleneck: decoding" in site.deployment.run("topics").stdout

        earlier = ledger.call(
            lambda connection: connection.execute(last.returning(voicemails.c.envelope).values(published=True)).scalar()
        )
        envelope = msgspec.msgpack.decode(earlier) | {"accepted_at": time.time() - 600}
        ledger.call(lambda connection: connection.execute(last.values(envelope=msgspec.msgpack.encode(envelope))))
        expect(verdict).to_contain_text("waiting for up to 10 min")

        verdict.page.set_viewport_size({"width": 390, "height": 800})
        verdict.page.get_by_role("button", name="The list").click()
        expect(verdict.page.locator(".bottleneck .stage")).to_be_in_viewport(ratio=1)
    finally:
        hurry.touch()
    expect(verdict).to_have_text(ALL_WELL)


def test_a_damaged_trial_raises_no_alarm_but_a_real_dead_letter_does(site, page, verdict):
    page.set_input_files("#file", {"name": "damaged.wav", "mimeType": "audio/wav", "buffer": RECORDING})
    expect(page.locator(".failure")).to_contain_text("the audio is damaged")
    wait_until(lambda: sample(fetch(f"{site.url}/metrics"), "gistline_lag_records") == 0)
    page.reload()
    expect(verdict).not_to_have_text("Connecting…")
    assert (verdict.text_content(), page.locator(".dead-letters.active").count()) == (ALL_WELL, 0)
    site.leave("damaged")
    all_four_say(site, verdict, "1 dead letter in the last 15 min.", "dead_letters", problem="dead_letters")


def test_the_totals_hold_each_voicemail_once(site, page):
    def totals():
        return dict(
            zip(
                page.locator("#totals dt").all_text_contents(),
                map(int, page.locator("#totals dd").all_text_contents()),
                strict=True,
            )
        )

    def agree():
        shown, states = totals(), site.deployment.states()
        whole = shown.pop("in the ledger:", None)
        return whole == sum(shown.values()) == states.total() and shown["queued or held"] == states["queued"] and shown

    site.leave("later", "asleep", until="queued")
    site.leave("nope", "refused", until="failed")
    with suppress(HTTPError):
        site.leave("who", "unlisted")
    shown = wait_until(agree)
    assert min(shown["queued or held"], shown["failed or expired"], shown["unknown mailbox"]) >= 1

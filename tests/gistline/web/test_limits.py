"""Intake when a disk is full, and when uploads are slow or many."""

import asyncio
import errno
from contextlib import asynccontextmanager

import pytest
import sqlalchemy as sa

from gistline.web import budget, upload
from schemas.addresses import host_and_port
from tests.support.sounds import LUNCH
from tests.support.waiting import until
from tests.support.web import sample

UPLOAD = "/v1/voicemails?mailbox=1001"


async def readiness(site):
    return await (await site.http.get("/readyz")).json()


async def metric(site, name, **labels):
    return sample(await (await site.http.get("/metrics")).text(), name, **labels)


async def test_a_ledger_with_no_room_for_a_recording_is_not_ready_and_is_logged_and_counted(open_site, caplog):
    def limit_pages(connection):
        connection.exec_driver_sql(f"PRAGMA max_page_count = {most_pages}")

    async def ready():
        return (await readiness(site))["status"] == "ready"

    async with open_site() as site:
        ledger, refusals = site.reception.service.ledger, {"route": "/v1/voicemails", "status": "503"}
        before = await metric(site, "gistline_http_responses_total", **refusals)
        most_pages = site.rows(sa.text("PRAGMA page_count"))[0][0] + 2
        sa.event.listen(ledger._engine, "begin", limit_pages)
        assert (await site.http.post(UPLOAD, data=LUNCH)).status == 503
        site.reception.service.intake.probe._fresh_until = 0
        assert (await readiness(site))["status"] == "ledger_unavailable"
        assert await metric(site, "gistline_problem", problem="ledger_unwritable") == 1
        assert await metric(site, "gistline_http_responses_total", **refusals) == before + 1
        assert caplog.text.count("disk is full") == 1
        most_pages = 100_000
        await until(ready)
        assert (await site.http.post(UPLOAD, data=LUNCH)).status == 202


async def test_a_read_only_postgresql_is_not_ready_before_any_upload(open_site, postgres):
    async with open_site({"ledger.url": postgres.new_database()}) as site:
        engine = site.reception.service.ledger._engine
        sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("SET TRANSACTION READ ONLY"))
        site.reception.service.intake.probe._fresh_until = 0
        assert (await site.http.get("/readyz")).status == 503


async def test_a_mail_folder_that_is_full_or_missing_is_a_warning(open_site, monkeypatch, tmp_path):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async def warned():
        return (await readiness(site))["warnings"] == ["mail"]

    (file := tmp_path / "file").touch()
    async with open_site({"intake.directory": "", "intake.mail_folder": str(file / "mail")}) as site:
        await until(warned)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    async with open_site() as site:
        await until(warned)
        assert await metric(site, "gistline_intake_problem", source="mail") == 1


@asynccontextmanager
async def unfinished_upload(site, sent):
    """It declares 100 MB, and sends `sent` bytes of them."""
    reader, writer = await asyncio.open_connection(*host_and_port(site.settings.intake.http))
    writer.write(
        f"POST {UPLOAD} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000000\r\n\r\n".encode() + bytes(sent)
    )
    try:
        yield reader, writer
    finally:
        writer.close()


async def test_uploads_are_charged_for_what_has_arrived_and_large_ones_leave_room_for_small(open_site, monkeypatch):
    size = len(LUNCH)
    for name, value in [("MOST_BYTES", 6 * size), ("KEPT_FOR_SMALL_BYTES", 2 * size), ("SMALL_BYTES", size)]:
        monkeypatch.setattr(budget, name, value)
    async with open_site() as site, unfinished_upload(site, 4 * size + 1) as (reader, _):
        assert b" 429 " in await reader.readline()
        async with unfinished_upload(site, 4 * size), unfinished_upload(site, 9), unfinished_upload(site, 9):
            assert (await site.http.post(UPLOAD, data=LUNCH)).status == 202


def test_the_budget_bounds_all_uploads_together_and_is_given_back():
    shared = budget.UploadBudget()
    for _ in range(2):
        with shared.account() as first, shared.account() as second, shared.account() as small:
            first(100_000_000)
            second(50_000_000)
            with pytest.raises(Exception, match="Too Many Requests"):
                second(1)
            small(budget.SMALL_BYTES)


async def test_an_upload_that_drips_is_cut_off(open_site, monkeypatch):
    monkeypatch.setattr(upload, "_DEADLINE_SECONDS", 0.2)
    monkeypatch.setattr(upload, "_STALL_SECONDS", 3600)
    async with open_site() as site, unfinished_upload(site, 9) as (reader, _):
        assert b" 408 " in await reader.readline()

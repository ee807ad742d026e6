"""With no `intake.tokens`, the host's other users can hand over voicemail, but cannot list or search it."""

import logging
import sys

from click.testing import CliRunner

from gistline.cli import cli
from gistline.console_token import read_token, token_file
from tests.support.sounds import LUNCH

PRIVATE = [
    ("POST", "/console/voicemails"),
    ("POST", "/console/dead-letters"),
    ("POST", "/console/dropped"),
    ("POST", "/console/replies"),
    ("GET", "/console/pipeline"),
    ("GET", "/topics/transcripts"),
]


async def test_text_needs_the_token_and_uploads_results_and_metrics_do_not(open_site):
    async with open_site() as site:
        id_ = (await (await site.http.post("/v1/voicemails?mailbox=1001", data=LUNCH)).json())["voicemail_id"]
        for path in ("/", "/console/static/main.js", f"/v1/voicemails/{id_}", "/metrics", "/topics", "/openapi.json"):
            assert (await site.http.get(path)).status == 200, path
        for method, path in [*PRIVATE, ("GET", f"/console/voicemails/{id_}")]:
            for token, status in [("", 401), ("a" * 48, 401), (read_token(site.settings), 200)]:
                response = await site.http.request(method, path, json={}, headers={"Authorization": f"Bearer {token}"})
                assert response.status == status, (path, token)
        assert (await site.http.post("/console/drop", data=LUNCH)).status == 401


async def test_the_token_is_its_owners_alone_outlasts_a_restart_and_is_not_logged(open_site, caplog, capsys):
    caplog.set_level(logging.INFO)
    async with open_site() as site:
        token = read_token(settings := site.settings)
    async with open_site():
        assert read_token(settings) == token
    assert token_file(settings).stat().st_mode & 0o777 == 0o600
    assert "gistline console" in caplog.text
    assert token not in caplog.text + "".join(capsys.readouterr())
    printed = CliRunner().invoke(cli, ["console", "--set", f"state_dir={settings.state_dir}"]).stdout
    assert printed == f"http://127.0.0.1:8470/#token={token}\n"


async def test_a_terminal_gets_the_link(open_site, monkeypatch, capsys):
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    async with open_site() as site:
        assert f"/#token={read_token(site.settings)}" in capsys.readouterr().err


async def test_with_no_folder_for_the_token_text_stays_shut_and_voicemail_is_taken(open_site, tmp_path):
    (file := tmp_path / "file").touch()
    async with open_site({"state_dir": str(file), "ledger.url": f"sqlite:///{tmp_path}/ledger.db"}) as site:
        assert (await site.http.post("/v1/voicemails?mailbox=1001", data=LUNCH)).status == 202
        assert (await site.http.post("/console/voicemails", json={})).status == 401

"""What an operator sees when a service cannot start, is stopped while it starts, or loses its reader."""

import signal
import subprocess
import sys

import pytest

from devtools.deployment import GISTLINE
from devtools.ports import free_port
from streams.ledger.migrations import open_ledger
from tests.support.needs import ROOT

SLOW_TO_LOAD = """
import sys, threading
from gistline import cli, service
service.build_agent = lambda *_: (sys.stderr.write("loading\\\\n"), threading.Event().wait())
cli.main()
"""


def serve(deployment, state_dir):
    deployment.values |= {"state_dir": state_dir, "delivery.smsc": f"smpp://127.0.0.1:{free_port()}"}
    result = deployment.run("serve")
    assert result.returncode == 1
    return result.stderr


def test_ledger_that_is_no_database_is_named_and_left_alone(embedded_deployment, tmp_path):
    (path := tmp_path / "ledger.db").write_text("not a database")
    assert serve(embedded_deployment, tmp_path) == f"Error: The ledger {path} is unavailable: file is not a database\n"
    assert path.read_text() == "not a database"


def test_state_dir_that_cannot_be_made_is_named(embedded_deployment, tmp_path):
    (tmp_path / "file").touch()
    assert serve(embedded_deployment, folder := tmp_path / "file/state") == (
        f"Error: Cannot create the ledger {folder}/ledger.db: Not a directory. See state_dir and ledger.url.\n"
    )


def test_ledgers_path_is_not_read_as_a_url(tmp_path):
    open_ledger(f"sqlite:///{tmp_path}/what? 100%25/ledger.db").close()
    assert (tmp_path / "what? 100%25/ledger.db").stat().st_size


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_ctrl_c_does_not_wait_for_models_to_load(deployment, command):
    deployment.values["delivery.smsc"] = f"smpp://127.0.0.1:{free_port()}"
    changes = {"kafka.brokers": ""} if command == "serve" else {}
    process = deployment.start(command, program=(sys.executable, "-c", SLOW_TO_LOAD), changes=changes)
    assert process.wait_for("loading").stop(signal.SIGINT) == -signal.SIGINT
    assert "Traceback" not in process.log


def test_simulator_stops_when_its_reader_has_gone(embedded_deployment):
    port, pipe = free_port(), subprocess.PIPE
    with subprocess.Popen([*GISTLINE, "smsc", "--port", str(port)], stdout=pipe, stderr=pipe, text=True) as smsc:
        try:
            smsc.stdout.close()
            smsc.stderr.readline()
            embedded_deployment.start(
                "run", ROOT / "examples/lunch.wav", "--to", "+12025550100", "--smsc", f"smpp://127.0.0.1:{port}"
            )
            assert smsc.wait(120) == 0
            assert smsc.stderr.read() == "Stopped. binds: 1, submitted: 1, taken: 1\n"
        finally:
            smsc.kill()

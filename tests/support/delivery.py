import subprocess

import pytest
import sqlalchemy as sa

from streams.ledger.migrations import open_ledger
from streams.ledger.outbox_tables import early_receipts, opt_outs, replies
from streams.ledger.tables import counters, voicemails
from tests.support.needs import need
from tests.support.outbox import Outbox


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def _module_ledger(request, tmp_path_factory):
    if request.param == "postgres":
        database = open_ledger(request.getfixturevalue("postgres").new_database())
    else:
        database = open_ledger(f"sqlite:///{tmp_path_factory.mktemp('ledger')}/ledger.db")
    yield database
    database.close()


@pytest.fixture
def emptied_ledger(_module_ledger):
    """Once on each kind of database. Emptying one is much quicker than making one."""
    tables = (voicemails, counters, early_receipts, replies, opt_outs)
    _module_ledger.call(lambda connection: [connection.execute(sa.delete(table)) for table in tables])
    return _module_ledger


@pytest.fixture
async def outbox(tmp_path):
    """On SQLite, for tests of what happens on the wire."""
    database = open_ledger(f"sqlite:///{tmp_path}/ledger.db")
    async with Outbox(database) as opened:
        yield opened
    database.close()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A self-signed certificate for 127.0.0.1 and its key, in one PEM file."""
    command = [need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-"]
    path = tmp_path_factory.mktemp("tls") / "both.pem"
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path

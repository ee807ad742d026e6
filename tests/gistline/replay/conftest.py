import asyncio

import pytest

from devtools.deployment import Deployment
from tests.gistline.replay.site import Site


@pytest.fixture(scope="package")
def cluster(brokers, tmp_path_factory):
    """Topics and a ledger, made once, as making topics takes longer than most tests."""
    with Deployment(tmp_path_factory.mktemp("cluster"), brokers) as deployment:
        asyncio.run(Site(deployment).open())
        yield deployment


@pytest.fixture
def site(cluster, capsys):
    return Site(cluster, capsys)

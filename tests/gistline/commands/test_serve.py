import socket

import pytest

from gistline.server import serve
from gistline.settings import load_settings
from schemas.errors import GistlineError


@pytest.mark.parametrize("setting", ["intake.http", "intake.audiosocket"])
async def test_a_port_in_use_is_named_before_the_ledger_is_touched(tmp_path, setting):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = {"state_dir": str(tmp_path), "intake.http": "127.0.0.1:0"}
        flags[setting] = address = f"127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(GistlineError, match=f"Cannot listen on {address}.*running already.*change {setting}"):
            await serve(load_settings(flags=flags))
    assert list(tmp_path.iterdir()) == []

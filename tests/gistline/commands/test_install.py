"""Gistline installed outside the checkout, with none of the development packages."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import ROOT, need


def call(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_run_works_and_leaves_no_files(source, tmp_path):
    uv, git = need("uv", Path(sys.executable).parent), need("git")
    copy, work = tmp_path / "copy", tmp_path / "work"
    work.mkdir()
    for name in ("agents", "gistline", "schemas", "streams"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        call(uv, "build", "--wheel", "--python", sys.executable, cwd=copy)
        (package,) = copy.glob("dist/*.whl")
    else:
        call(git, "init", cwd=copy)
        call(git, "add", ".", cwd=copy)
        call(git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Test", cwd=copy)
        package = f"git+{copy.as_uri()}"
    call(uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    call(uv, "pip", "install", "--python", "venv/bin/python", package, cwd=tmp_path)
    shutil.rmtree(copy)

    result = json.loads(call(tmp_path / "venv/bin/gistline", "run", ROOT / "examples/lunch.wav", "--json", cwd=work))
    assert result["delivery"] == "delivered"
    assert "Friday" in result["sms"]["text"]
    call(tmp_path / "venv/bin/python", "-c", "import streams.runtime.kafka.runner, gistline.web.app", cwd=work)
    assert list(work.iterdir()) == []

"""Imports point one way: gistline -> streams -> agents -> schemas."""

import ast
import itertools
import subprocess
import sys

import pytest

from streams.runtime.topics import STAGES
from tests.support.needs import ROOT

LAYERS = ["gistline", "streams", "agents", "schemas"]
# Every entry of each package, from the top down: an entry imports only from those after it.
ORDERS = {
    "gistline": """__main__ cli commands server web evaluation batch replay monitoring sources subscribers simulator
        service engines terminal results console_token settings tabular parallel""",
    "gistline/engines": "hybrid parakeet text shared",
    "streams": "admission delivery runtime ledger",
    "streams/delivery": "stage sender router health pace routes outbox smpp wording policy",
    "agents": "sms category summary confidence decoding features chunking shared agent",
}


def imports(folder):
    """(file, dotted name) for every import in the folder or module."""
    for path in [*(ROOT / folder).rglob("*.py"), *ROOT.glob(f"{folder}.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.relative_to(ROOT).as_posix(), f"{prefix}{alias.name}.") for alias in node.names)


def offenders(folder, *banned):
    return sorted({path for path, name in imports(folder) if name.startswith(tuple(f"{each}." for each in banned))})


@pytest.mark.parametrize("layer", LAYERS)
def test_no_layer_imports_one_above_it(layer):
    assert offenders(layer, *LAYERS[: LAYERS.index(layer)], "tests", "benchmarks", "devtools") == []


def test_only_the_taggers_training_needs_pytorch():
    users = [path for layer in LAYERS for path in offenders(layer, "torch")]
    assert users == [f"gistline/engines/text/training/{name}.py" for name in ("network", "tagger")]


@pytest.mark.parametrize("package", ORDERS)
def test_the_folders_of_a_package_import_one_way(package):
    order, dotted = ORDERS[package].split(), package.replace("/", ".")
    entries = {path.parent.name for path in ROOT.glob(f"{package}/*/*.py")}
    entries |= {path.stem for path in ROOT.glob(f"{package}/*.py")} - {"__init__"}
    assert entries == set(order), "give each folder and module its place in ORDERS"
    backwards = {
        entry: offenders(f"{package}/{entry}", *(f"{dotted}.{above}" for above in order[:place]))
        for place, entry in enumerate(order)
    }
    assert {entry: paths for entry, paths in backwards.items() if paths} == {}


def test_queries_live_with_the_ledger_or_the_outbox():
    sql = "sqlalchemy", "streams.ledger.tables", "streams.ledger.outbox_tables"
    allowed = "streams/ledger/", "streams/delivery/outbox/"
    users = {
        path
        for layer in LAYERS
        for path, name in imports(layer)
        if name.startswith(sql) and not name.endswith(".lock_outbox.")
    }
    assert [path for path in sorted(users) if not path.startswith(allowed)] == []


def test_stages_do_not_import_each_other():
    pairs = itertools.permutations([name for name in STAGES if name != "delivery"], 2)
    assert [path for one, other in pairs for path in offenders(f"agents/{one}", f"agents.{other}")] == []


def test_only_the_runner_imports_faust():
    assert [path for layer in LAYERS for path in offenders(layer, "faust")] == [
        "streams/runtime/kafka/app.py",
        "streams/runtime/kafka/runner.py",
    ]


def test_help_imports_nothing_slow():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gistline", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"aiohttp", "aiokafka", "av", "faust", "numpy", "onnxruntime", "sqlalchemy"}

"""Times the whole flow, audio file to delivered SMS, against two recognisers alone: on one core and on all.

Gistline is timed from the shell, with its start-up and model loading. The peers are timed without theirs.
"""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click
import numpy as np
import orjson

from agents.chunking.audio import probe
from benchmarks.operations import operations_per_row
from benchmarks.progress import step, watched
from benchmarks.recordings import EXAMPLES
from gistline.engines.shared.graph import writing
from gistline.engines.shared.runtime import load_network, overflows
from gistline.evaluation.words import word_error_rate

Figures = dict[str, Any]

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SCORER = SHARED / "tools" / "score.py"
PEERS = ROOT / ".cache" / "peers"
PEER_COMMAND = [PEERS / "bin" / "python", Path(__file__).with_name("peers.py")]
PEER_PACKAGES = ["torch", "transformers>=5.6", "librosa", "onnx", "onnxruntime", "onnxscript", "faster-whisper"]
GISTLINE = Path(sys.executable).with_name("gistline")
STOCK_FRAMES_A_SECOND = 12.5


class Finished(NamedTuple):
    output: bytes
    cpu: float
    wall: float
    peak_mb: int


def measure(command: list[Any], cores: list[int]) -> Finished:
    environment = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=environment, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{command[0]} failed.")
    return Finished(output, usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss // 1024)


def processor() -> str:
    """Its name, with the family and model that tell generations of one name apart."""
    facts = Path("/proc/cpuinfo").read_text()
    found = [re.search(rf"^{key}\s*: (.*)", facts, re.MULTILINE) for key in ("model name", "cpu family", "model")]
    return "{} (family {}, model {})".format(*(each[1] for each in found)) if all(found) else platform.machine()


def prepare_peers(names: list[str]) -> None:
    uv, installed = Path(sys.executable).with_name("uv"), PEERS / "installed"
    if not installed.exists():
        subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, PEERS], check=True)
        subprocess.run([uv, "pip", "install", "--python", PEER_COMMAND[0], *PEER_PACKAGES], check=True)
        installed.touch()
    for name in names:
        if not (PEERS / name).exists():
            partial = PEERS / f"{name}.partial"
            partial.mkdir(exist_ok=True)
            subprocess.run([*PEER_COMMAND, "prepare", name, partial], check=True, stdout=sys.stderr)
            partial.rename(PEERS / name)


def int8_limit(scratch: Path) -> float:
    """The operations a second that one core reaches on one of the encoder's matrices, held in cache."""
    rows, inputs, outputs = 240, 1024, 4096
    random = np.random.default_rng(0)
    with writing(scratch / "product.onnx") as graph:
        weight = random.standard_normal((outputs, inputs), np.float32)
        graph.output("product", graph.linear(graph.input("values", [rows, inputs]), weight))
    network, values = load_network(scratch / "product.onnx"), random.standard_normal((rows, inputs), np.float32)
    seconds = []
    for _ in range(200):
        start = time.perf_counter()
        network(values=values)
        seconds.append(time.perf_counter() - start)
    return 2 * rows * inputs * outputs / min(seconds)


def write_lines(path: Path, rows: list[Figures]) -> Path:
    path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    return path


def wer_percent(rows: list[Figures], texts: list[str], scratch: Path) -> float:
    """By the evaluation data's own scorer if it is here, so that the figure compares with that data's."""
    if not SCORER.exists():
        return round(100 * (word_error_rate(zip([row["text"] for row in rows], texts, strict=True)) or 0), 2)
    heard = [{"id": row["id"], "transcript": text} for row, text in zip(rows, texts, strict=True)]
    files = write_lines(scratch / "said.jsonl", rows), write_lines(scratch / "heard.jsonl", heard)
    return round(
        100 * float(orjson.loads(subprocess.check_output([sys.executable, SCORER, "speech", *files]))["wer"]), 2
    )


def run_system(name: str, rows: list[Figures], cores: list[int], scratch: Path) -> tuple[Finished, list[str]]:
    threads = str(len(cores))
    step(f"Timing {name} on {len(rows)} voicemails, with {threads} of the cores")
    if name != "gistline":
        done = measure([*PEER_COMMAND, "run", name, PEERS / name, threads, *(row["audio"] for row in rows)], cores)
        said = orjson.loads(done.output)
        return done._replace(cpu=said["cpu"], wall=said["wall"]), said["texts"]
    manifest = write_lines(scratch / "manifest.jsonl", rows)
    done = measure([GISTLINE, "run", manifest, "--json", "--threads", threads], cores)
    results = [orjson.loads(line) for line in done.output.splitlines()]
    delivered = {result["id"]: result["transcript"] for result in results if result["delivery"] == "delivered"}
    return done, [delivered[row["id"]] for row in rows]


def arithmetic(rows: list[Figures], seconds: float, scratch: Path) -> Figures:
    """Billions of operations for each second of audio: all of our models, and the stock export's encoder alone."""
    step("Counting operations")
    command = [sys.executable, "-m", "benchmarks.operations", "run", write_lines(scratch / "manifest.jsonl", rows)]
    counts = orjson.loads(subprocess.check_output([*command, "--json"], cwd=ROOT).splitlines()[-1])
    ours = sum(counts.values()) / seconds / 1e9
    stock = operations_per_row(PEERS / "stock" / "encoder.onnx") * STOCK_FRAMES_A_SECOND / 1e9
    return {
        "gistline": round(ours, 2),
        "stock": round(stock, 2),
        "times_fewer": round(stock / ours, 2),
        "by_model": {model: round(count / seconds / 1e9, 2) for model, count in counts.items()},
    }


def duration(rows: list[Figures]) -> float:
    return sum(probe(Path(row["audio"]).read_bytes(), "") for row in rows)


def compare(manifest: Path, every: int, peers: list[str], whisper_every: int, limit: float, scratch: Path) -> Figures:
    listed = [orjson.loads(line) for line in manifest.read_bytes().splitlines()][::every]
    everything = [row | {"audio": str(manifest.parent.resolve() / row["audio"])} for row in listed]
    cores = sorted(os.sched_getaffinity(0))
    figures: Figures = {}
    for name in ("gistline", *peers):
        rows = everything[::whisper_every] if name == "whisper" else everything
        seconds = duration(rows)
        one, texts = run_system(name, rows, cores[:1], scratch)
        many, _ = run_system(name, rows, cores, scratch)
        figures[name] = {
            "voicemails": len(rows),
            "audio_seconds": round(seconds),
            "per_cpu_second": round(seconds / one.cpu, 1),
            "per_second_one_core": round(seconds / one.wall, 1),
            "per_second_all_cores": round(seconds / many.wall, 1),
            "scaling": round(one.wall / many.wall, 2),
            "peak_mb": max(one.peak_mb, many.peak_mb),
            "wer_percent": wer_percent(rows, texts, scratch),
        }
        if name == "gistline" and whisper_every:
            figures[name]["wer_percent_whisper_subset"] = wer_percent(
                rows[::whisper_every], texts[::whisper_every], scratch
            )
        click.echo(f"{manifest.parent.name} {name}: {figures[name]}", err=True)
    ours = figures["gistline"]["per_cpu_second"]
    ratios = {f"times_{peer}": round(ours / figures[peer]["per_cpu_second"], 2) for peer in peers}
    operations = arithmetic(everything, duration(everything), scratch)
    share = round(ours * operations["gistline"] * 1e9 / limit, 2)
    return figures | ratios | {"gop_per_audio_second": operations, "share_of_int8_limit": share}


@click.command()
@click.argument("manifests", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--every", default=1, help="Use only every Nth voicemail.")
@click.option("--whisper-every", default=12, help="Of those, give faster-whisper every Nth: it is slow. 0 skips it.")
@watched()
def main(manifests: tuple[Path, ...], every: int, whisper_every: int) -> None:
    """MANIFESTS list mono WAV files with their text. By default: the evaluation data, or else the examples."""
    usual = [SHARED / "data" / name / "manifest.jsonl" for name in ("calls-dev", "spoken-dev")]
    chosen = manifests or [path for path in usual if path.exists()] or [EXAMPLES / "manifest.jsonl"]
    peers = ["stock", "whisper"] if whisper_every else ["stock"]
    step("Preparing the peers")
    prepare_peers(peers)
    subprocess.run([GISTLINE, "models"], check=True, stdout=sys.stderr)
    cores = sorted(os.sched_getaffinity(0))
    short = [measure([GISTLINE, "run", EXAMPLES / "lunch.wav", "--json"], cores).wall for _ in range(3)]
    with tempfile.TemporaryDirectory() as folder:
        limit = int8_limit(Path(folder))
        sets = {path.parent.name: compare(path, every, peers, whisper_every, limit, Path(folder)) for path in chosen}
    machine = {
        "processor": processor(),
        "exact_signed_int8": not overflows(),
        "cores": len(cores),
        "int8_gops": round(limit / 1e9),
        "one_voicemail_seconds": round(median(short), 2),
    }
    click.echo(orjson.dumps(machine | sets))


if __name__ == "__main__":
    main()

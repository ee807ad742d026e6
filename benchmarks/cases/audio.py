"""Recordings through each way in, as far as the simulated handset: one long voicemail, and many brief ones."""

import asyncio
import io
import wave
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import sqlalchemy as sa

from benchmarks.cases.meter import Case, Cost, Costs, Meter, all_ended_well, objects_in, require, run
from benchmarks.recordings import RATE, speech, write_manifest, write_wav
from devtools.deployment import Deployment, Process
from devtools.pbx import dial, leave_message, speak, voicemail_mail
from devtools.ports import free_port
from gistline.sources.mail.drop import leave_mail
from streams.ledger.entries import standing_of
from streams.ledger.result_record import result_in_ledger
from streams.ledger.tables import voicemails

Way = Callable[[Deployment, list[Path]], Cost]
SPOKEN_ONE_IN = 20
CLIENTS = 8


def one_long(folder: Path, seconds: int) -> list[Path]:
    return [write_wav(folder / "long.wav", speech(seconds))]


def many_brief(folder: Path, total: int) -> list[Path]:
    """Mostly hang-ups of a second, so that what each voicemail costs besides recognition shows."""
    noise = np.random.default_rng(0)
    return [
        write_wav(folder / f"{n}.wav", noise.normal(0, 0.001, RATE) if n % SPOKEN_ONE_IN else speech(2, start=n * 0.37))
        for n in range(total)
    ]


def write_directory(path: Path, total: int) -> Path:
    path.write_text("mailbox,mobile\n" + "".join(f"{_mailbox(n)},+1202{5_000_000 + n}\n" for n in range(total)))
    return path


def serve(deployment: Deployment) -> Process:
    deployment.values |= {f"intake.{name}": f"127.0.0.1:{free_port()}" for name in ("http", "audiosocket")}
    return deployment.start("serve").wait_for("Serving ")


def session(deployment: Deployment) -> aiohttp.ClientSession:
    url, headers = f"http://{deployment.settings.intake.http}", {"Authorization": f"Bearer {deployment.console_token}"}
    return aiohttp.ClientSession(url, headers=headers, timeout=aiohttp.ClientTimeout())


def by_run(deployment: Deployment, files: list[Path]) -> Cost:
    cost, output = run(deployment, "run", _manifest(deployment, files), "--json")
    _check(objects_in(output), files)
    return cost


def by_http(deployment: Deployment, files: list[Path]) -> Cost:
    async def upload(http: aiohttp.ClientSession, mailbox: str, data: bytes) -> None:
        await _post(http, "/v1/voicemails", data, mailbox=mailbox)

    meter = Meter(_serve_mailboxes(deployment, files))
    asyncio.run(_from_clients(deployment, upload, files))
    return _delivered(deployment, meter, files)


def by_live_call(deployment: Deployment, files: list[Path]) -> Cost:
    """The callers speak as fast as the socket takes it."""

    async def call(http: aiohttp.ClientSession, mailbox: str, data: bytes) -> None:
        reader, writer = await dial(port, await _post(http, "/v1/calls", mailbox=mailbox))
        with wave.open(io.BytesIO(data)) as recording:
            await speak(writer, recording.readframes(recording.getnframes()))
        writer.write_eof()
        await reader.read()
        writer.close()

    meter = Meter(_serve_mailboxes(deployment, files))
    port = int(deployment.settings.intake.audiosocket.rpartition(":")[2])
    asyncio.run(_from_clients(deployment, call, files))
    return _delivered(deployment, meter, files)


def by_spool(deployment: Deployment, files: list[Path]) -> Cost:
    (spool := deployment.folder / "spool").mkdir()
    deployment.values["intake.spool"] = spool
    meter = Meter(_serve_mailboxes(deployment, files))
    for number, file in enumerate(files):
        leave_message(spool / "default" / _mailbox(number) / "INBOX", {"wav": file.read_bytes()})
    return _delivered(deployment, meter, files)


def by_mail(deployment: Deployment, files: list[Path]) -> Cost:
    """The service's side. The command that leaves each mail is among the `answers` and the `limits`."""
    meter, settings = Meter(_serve_mailboxes(deployment, files)), deployment.settings
    for number, file in enumerate(files):
        leave_mail(voicemail_mail(file.read_bytes(), _mailbox(number)), settings)
    return _delivered(deployment, meter, files)


def by_kafka(deployment: Deployment, files: list[Path]) -> Cost:
    """`submit` and one worker of all stages, without the broker's share."""
    deployment.smsc()
    meter = Meter(deployment.worker())
    submitting, _ = run(deployment, "submit", _manifest(deployment, files))
    cost = _delivered(deployment, meter, files)
    return Cost(cost.wall_seconds, round(cost.cpu_seconds + submitting.cpu_seconds, 2), cost.peak_mb)


def by_replay(deployment: Deployment, files: list[Path]) -> Cost:
    run(deployment, "submit", _manifest(deployment, files))
    cost, output = run(deployment, "replay", "--json")
    require(objects_in(output)[-1]["new"] == len(files), "not every voicemail was replayed")
    return cost


def by_console(deployment: Deployment, files: list[Path]) -> Cost:
    results = []

    async def drop(http: aiohttp.ClientSession, _: str, data: bytes) -> None:
        (dropped,) = objects_in(await _post(http, "/console/drop", data))
        while (view := await (await http.get(f"/console/voicemails/{dropped['id']}")).json())["stage"]:  # noqa: ASYNC110
            await asyncio.sleep(0.25)
        require(not view["error"], view["error"])
        results.append(view["result"])

    meter = Meter(_serve_mailboxes(deployment, files))
    asyncio.run(_from_clients(deployment, drop, files))
    _check(results, files)
    return meter.until(lambda: True)


def _mailbox(number: int) -> str:
    return str(100_000 + number)


def _manifest(deployment: Deployment, files: list[Path]) -> Path:
    return write_manifest(deployment.folder / "manifest.jsonl", enumerate(files))


def _serve_mailboxes(deployment: Deployment, files: list[Path]) -> Process:
    deployment.values["intake.directory"] = write_directory(deployment.folder / "directory.csv", len(files))
    deployment.smsc()
    return serve(deployment)


async def _from_clients(
    deployment: Deployment, send: Callable[[aiohttp.ClientSession, str, bytes], Awaitable[None]], files: list[Path]
) -> None:
    waiting = enumerate(map(Path.read_bytes, files))

    async def client() -> None:
        for number, data in waiting:
            await send(http, _mailbox(number), data)

    async with session(deployment) as http:
        await asyncio.gather(*[client() for _ in range(CLIENTS)])


async def _post(http: aiohttp.ClientSession, path: str, data: bytes = b"", **fields: str) -> str:
    while True:
        async with http.post(path, params=fields, data=io.BytesIO(data)) as response:
            answer = await response.text()
        if response.status != 429:
            require(response.ok, f"{path} answered {response.status}: {answer}")
            return answer
        await asyncio.sleep(1)


def _delivered(deployment: Deployment, meter: Meter, files: list[Path]) -> Cost:
    cost = meter.until(lambda: all_ended_well(deployment, "delivered", len(files)))
    require(len(deployment.handsets()) == len(files), "not every subscriber got one SMS")
    rows = deployment.ledger.call(lambda connection: connection.execute(sa.select(voicemails)).all())
    _check((result_in_ledger(standing_of(row)) for row in rows), files)
    return cost


def _check(results: Iterable[dict[str, Any]], files: list[Path]) -> None:
    heard, words = 0, 0
    for result in results:
        require(
            result["status"] != "failed" and result["delivery"] == "delivered", f"one failed: {result.get('error')}"
        )
        heard, words = heard + result["duration"], words + len(result["words"])
    seconds = [file.stat().st_size / 2 / RATE for file in files]
    require(heard > 0.99 * sum(seconds), f"only {heard:.0f} s of {sum(seconds):.0f} were heard")
    require(words >= sum(length for length in seconds if length > 5), f"only {words} words were heard")


def _measure(way: Way, make: Callable[[Path, int], list[Path]], deployment: Deployment, size: int) -> Costs:
    (folder := deployment.folder / "recordings").mkdir()
    return {"": way(deployment, make(folder, size))}


_WAYS = {"run": by_run, "http": by_http, "spool": by_spool, "mail": by_mail, "live": by_live_call, "kafka": by_kafka}
_ON_KAFKA = by_kafka, by_replay
CASES = {
    **{
        f"long-{name}": Case(partial(_measure, way, one_long), "second", (10, 360, 1800), way in _ON_KAFKA)
        for name, way in (_WAYS | {"replay": by_replay, "console": by_console}).items()
    },
    **{
        f"many-{name}": Case(partial(_measure, way, many_brief), "file", (20, 1000, 10_000), way in _ON_KAFKA)
        for name, way in _WAYS.items()
    },
}

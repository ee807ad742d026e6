"""Each stated limit, from just below and just above, under caps on CPU time and memory."""

import asyncio
import io
import itertools
import wave
from pathlib import Path

from agents.chunking.audio import MAX_BYTES, MAX_SECONDS
from agents.shared.gsm import MAX_PARTS
from benchmarks.cases.audio import serve, session
from benchmarks.cases.meter import Case, Cost, Costs, Meter, require, run
from benchmarks.cases.texts import short_messages, write_rows
from benchmarks.replay import corpus_rows
from devtools.deployment import Deployment, Process
from devtools.pbx import voicemail_mail
from gistline.engines.text.flow import MAX_CHARACTERS
from gistline.engines.text.training.category import MAX_CLASSES
from gistline.sources.mail.parsing import MAX_MAIL_BYTES

TO = "--to", "+12025550100"
REFUSING = {"most_cpu_seconds": 2, "most_mb": 500}
WORKING = {"most_cpu_seconds": 30, "most_mb": 1000}
SEPTETS_IN_A_PART = 153


def silence(seconds: float, rate: int) -> bytes:
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(bytes(2 * int(seconds * rate)))
    return buffer.getvalue()


def largest_recording() -> bytes:
    """At the limits of both time and size."""
    return silence(MAX_SECONDS - 1, MAX_BYTES // 2 // MAX_SECONDS)


def _refused(deployment: Deployment, cause: str, *arguments: object, status: int = 1, **caps: float) -> Cost:
    cost, output = run(deployment, *arguments, status=status, **REFUSING | caps)
    require(cause in output, f"`{arguments[0]}` did not say {cause!r}: {output[-300:]}")
    return cost


def _file(deployment: Deployment, name: str, data: bytes) -> Path:
    (path := deployment.folder / name).write_bytes(data)
    return path


def recordings(deployment: Deployment, _: int) -> Costs:
    """The largest is silent, as the `long` cases time speech."""
    over = {"30 minutes": silence(MAX_SECONDS + 1, 8000), "100 MB": silence(MAX_BYTES / 96_000 + 1, 48_000)}
    largest = _file(deployment, "largest.wav", largest_recording())
    costs = {"run, largest": run(deployment, "run", largest, most_cpu_seconds=30)[0]}
    costs["submit, largest"] = run(deployment, "submit", largest, *TO, **WORKING)[0]
    for limit, data in over.items():
        file = _file(deployment, "over.wav", data)
        costs[f"submit, over {limit}"] = _refused(deployment, limit, "submit", file, *TO)
    uploads = {"largest": (largest_recording(), 202), "over 30 minutes": (over["30 minutes"], 422)}
    uploads["over 100 MB"] = over["100 MB"], 413
    for name, (data, status) in uploads.items():
        costs[f"upload, {name}"] = asyncio.run(_upload(deployment, service := serve(deployment), data, status))
        service.stop()
    return costs


async def _upload(deployment: Deployment, service: Process, data: bytes, status: int) -> Cost:
    meter = Meter(service, **WORKING if status == 202 else REFUSING)
    async with session(deployment) as http:
        response = await http.post("/v1/voicemails", params={"to": "+12025550101"}, data=io.BytesIO(data))
    require(response.status == status, f"an upload got {response.status}, not {status}")
    return meter.until(lambda: True)


def mail(deployment: Deployment, _: int) -> Costs:
    largest = voicemail_mail(largest_recording())
    refused = {
        "over 140 MB": largest.ljust(MAX_MAIL_BYTES + 1),
        "over 200 parts": voicemail_mail(b"RIFF").replace(b"------voicemail_1\n", b"------voicemail_1\n\n" * 101),
    }
    costs = {"largest": run(deployment, "mail", _file(deployment, "mail.eml", largest), **WORKING)[0]}
    for name, data in refused.items():
        costs[name] = _refused(deployment, "over the limit", "mail", _file(deployment, "mail.eml", data), status=65)
    return costs


def texts(deployment: Deployment, _: int) -> Costs:
    """The longest transcript, as ordinary speech and as each of the things that the summariser looks closest at."""
    kinds = {
        "speech": " ".join(row["text"] for row in corpus_rows()),
        "no punctuation": " ".join(
            "".join(filter(str.isalpha, w)) for row in corpus_rows() for w in row["text"].split()
        ),
        "digits": "five five oh two ",
        "numbers": "Call me on 202-555-0143 or 312-555-0186 extension 12. ",
        "corrections": "Tuesday at three, no sorry, Wednesday at four, I mean ",
        "names": "Hi, this is Ana Smith from Acme. ",
        "spellings": "It's Marta Kroll, that's K R O L. Again, this is Marta Kral. ",
        "one-letter words": "a ",
    }
    costs = {}

    def file(text: str, length: int) -> Path:
        filled = "".join(itertools.islice(itertools.cycle(text), length))
        return write_rows(deployment.folder / "text.jsonl", [{"text": filled}])

    for kind, text in kinds.items():
        costs[f"summarize, {kind}"] = run(deployment, "summarize", file(text, MAX_CHARACTERS), "--json", **WORKING)[0]
    over = file(kinds["speech"], MAX_CHARACTERS + 1)
    costs["summarize, over 60,000 characters"] = _refused(deployment, "60,000 characters", "summarize", over)

    longest = "a" * MAX_PARTS * SEPTETS_IN_A_PART
    costs["sms, longest"] = run(deployment, "sms", longest, *TO, **REFUSING)[0]
    costs["sms, over 255 parts"] = _refused(deployment, str(MAX_PARTS), "sms", f"{longest}a", *TO, status=2)

    def training(classes: int) -> tuple[object, ...]:
        rows = [row | {"category": f"kind {n % classes}"} for n, row in enumerate(short_messages(20 * classes))]
        return "train", "text", write_rows(deployment.folder / "labelled.jsonl", rows), "--out", deployment.folder

    costs["train, 50 categories"] = run(deployment, *training(MAX_CLASSES), **WORKING)[0]
    costs["train, over 50 categories"] = _refused(deployment, str(MAX_CLASSES), *training(MAX_CLASSES + 1))
    return costs


CASES = {"limits-audio": Case(recordings, kafka=True), "limits-mail": Case(mail), "limits-text": Case(texts)}

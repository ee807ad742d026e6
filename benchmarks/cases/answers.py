"""How soon commands and the console answer: on a new ledger, and on a large one."""

import asyncio
import statistics
from collections.abc import Sequence
from contextlib import closing

from benchmarks.cases.audio import serve, session, write_directory
from benchmarks.cases.meter import Case, Cost, Costs, Meter, require, run
from benchmarks.cases.texts import short_messages, write_rows
from benchmarks.ledgers import BUSY_MAILBOX, FAILED, entry_id, fill
from benchmarks.recordings import EXAMPLES
from devtools.deployment import Deployment, Process
from devtools.pbx import voicemail_mail

REPEATS = 3
SHORT_VOICEMAIL = EXAMPLES / "lunch.wav"


def median_of(deployment: Deployment, *arguments: object) -> Cost:
    costs = [run(deployment, *arguments)[0] for _ in range(REPEATS)]
    return Cost(*map(statistics.median, zip(*(vars(cost).values() for cost in costs), strict=True)))


def _each(deployment: Deployment, commands: dict[str, Sequence[object]]) -> Costs:
    return {name: median_of(deployment, *name.split(), *arguments) for name, arguments in commands.items()}


def _ledger_commands(deployment: Deployment) -> Costs:
    failed = entry_id(1)
    costs = _each(deployment, {"status": [failed], "dead-letters list": [], "dead-letters show": [failed]})
    return costs | {"erase": run(deployment, "erase", f"m{FAILED + 1}")[0]}


def with_no_broker(deployment: Deployment, _: int) -> Costs:
    (mail := deployment.folder / "message.eml").write_bytes(voicemail_mail(SHORT_VOICEMAIL.read_bytes()))
    commands = {
        "--help": [],
        "run --help": [],
        "sms": ["Call me back", "--to", "+12025550100"],
        "mail": [mail],
        "directory": [write_directory(deployment.folder / "directory.csv", 100)],
        "models": [],
        "summarize": [write_rows(deployment.folder / "one.jsonl", short_messages(1))],
        "run": [SHORT_VOICEMAIL],
    }
    deployment.ledger.call(fill, 1000)
    costs = _each(deployment, commands) | _ledger_commands(deployment)
    deployment.smsc()
    serve(deployment)
    return costs | _each(deployment, {"topics": []})


def with_a_broker(deployment: Deployment, _: int) -> Costs:
    deployment.ledger.call(fill, 1000)
    submit = [SHORT_VOICEMAIL, "--to", "+12025550100"]
    run(deployment, "submit", *submit)  # The first makes the topics.
    costs = _each(deployment, {"submit": submit, "topics": [], "topics --tail audio": []})
    return (
        costs | {"record": run(deployment, "record", deployment.folder / "one.rec")[0]} | _ledger_commands(deployment)
    )


def on_a_large_ledger(deployment: Deployment, entries: int) -> Costs:
    # Closing it empties the write-ahead log of this one huge transaction, which `erase` would otherwise be timed on.
    with closing(deployment.ledger) as ledger:
        ledger.call(fill, entries)
    costs = asyncio.run(_requests(deployment, serve(deployment))) | _ledger_commands(deployment)
    return costs | {"erase a tenth": run(deployment, "erase", BUSY_MAILBOX)[0]}


async def _requests(deployment: Deployment, service: Process) -> Costs:
    upload = {"params": {"to": "+12025550100"}, "data": SHORT_VOICEMAIL.read_bytes()}
    requests = {
        "upload": ("POST", "/v1/voicemails", upload),
        "result": ("GET", f"/v1/voicemails/{entry_id(1)}", {}),
        "metrics": ("GET", "/metrics", {}),
        "console pipeline": ("GET", "/console/pipeline", {}),
        "console list": ("POST", "/console/voicemails", {"json": {}}),
        "console search": ("POST", "/console/voicemails", {"json": {"query": "zebra"}}),
        "console search, a number": ("POST", "/console/voicemails", {"json": {"query": "(202) 500-0007"}}),
        "console search, a common word": ("POST", "/console/voicemails", {"json": {"query": "boiler"}}),
        "console dead letters": ("POST", "/console/dead-letters", {"json": {}}),
    }
    costs = {}
    async with session(deployment) as http:
        for name, (method, path, request) in requests.items():
            meter = Meter(service)
            async with http.request(method, path, **request) as response:
                require(await response.read() and response.ok, f"{path} answered {response.status}")
            costs[name] = meter.cost()
    return costs


CASES = {
    "answers": Case(with_no_broker),
    "answers-kafka": Case(with_a_broker, kafka=True),
    "ledger": Case(on_a_large_ledger, "entry", (1000, 100_000, 1_000_000), kafka=True),
}

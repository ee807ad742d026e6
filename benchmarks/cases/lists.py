"""The files that an operator keeps, at a large size: the directory, its import, the contacts and the vocabulary."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.cases.audio import write_directory
from benchmarks.cases.meter import Case, Costs, objects_in, require, run
from benchmarks.cases.texts import write_rows
from benchmarks.ledgers import fill
from benchmarks.recordings import speech, write_wav
from devtools.deployment import Deployment
from gistline.engines.parakeet.vocabulary_file import MOST_LINES

SIZES = 200, 10_000, 100_000
CONTACTS_OF_A_MAILBOX = 50
_SYLLABLES = "an be cor da el fi gu ha is jo ka lu mar ni ol pe ra su ti vo".split()


def name_of(number: int) -> str:
    """A different one for each number under 64 million."""
    syllables = [_SYLLABLES[number // len(_SYLLABLES) ** place % len(_SYLLABLES)] for place in range(6)]
    return f"{''.join(syllables[:3])} {''.join(syllables[3:])}".title()


def _write(path: Path, header: str, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in (header, *lines)))
    return path


def directory(deployment: Deployment, total: int) -> Costs:
    rows = (f"{100_000 + n},{name_of(n)},+1202{5_000_000 + n}" for n in range(total))
    files = {
        "": write_directory(deployment.folder / "directory.csv", total),
        "with names": _write(deployment.folder / "named.csv", "mailbox,name,mobile", rows),
    }
    costs = {}
    for part, file in files.items():
        costs[part], output = run(deployment, "directory", file)
        require(f"Mailboxes: {total:,}." in output, "not every mailbox was read")
    return costs


def directory_import(deployment: Deployment, total: int) -> Costs:
    mailboxes = [(100_000 + n, name_of(n), f"{n}@example.com") for n in range(total)]
    formats = {
        "voicemail.conf": ("[default]", "{} => 1234,{},{},,attach=yes"),
        "extensions.csv": ("extension,name,voicemail,voicemail_email", "{},{},default,{}"),
    }
    costs = {}
    for name, (header, line) in formats.items():
        file = _write(deployment.folder / name, header, (line.format(*mailbox) for mailbox in mailboxes))
        costs[name], output = run(deployment, "directory", "--from", file)
        require(output.count("@example.com") == total, "not every mailbox was written")
    return costs


def contacts(deployment: Deployment, total: int) -> Costs:
    """Half are the site's and half are mailboxes' own, with their numbers as people write them."""
    rows = (
        f"{name_of(n)},({312 + n // 10_000}) 555-{n % 10_000:04},{f'm{n // (2 * CONTACTS_OF_A_MAILBOX)}' * (n % 2)}"
        for n in range(total)
    )
    deployment.values["intake.contacts"] = _write(deployment.folder / "contacts.csv", "name,number,mailbox", rows)
    checking, output = run(deployment, "contacts")
    require(f"Numbers: {total:,}." in output, "not every contact was read")

    message = {"text": "The van is ready.", "from": "+13125550001", "mailbox": "m0"}
    naming, output = run(deployment, "summarize", write_rows(deployment.folder / "one.jsonl", [message]), "--json")
    require(objects_in(output)[0]["caller_name"] == name_of(1), "the caller was not named")

    deployment.ledger.call(fill, 10)
    erasing, output = run(deployment, "erase", "m0")
    require(f"from the contacts: {CONTACTS_OF_A_MAILBOX}." in output, "their contacts were not erased")
    return {"": checking, "summarize one": naming, "erase": erasing}


def vocabulary(deployment: Deployment, lines: int) -> Costs:
    """The shortest voicemail shows what loading costs, and two minutes of speech what favouring does."""
    deployment.values["recognition.vocabulary"] = _write(
        deployment.folder / "names.txt", "", map(name_of, range(lines))
    )
    costs = {}
    for seconds in (2, 120):
        costs[f"{seconds} s"], output = run(
            deployment, "run", write_wav(deployment.folder / "one.wav", speech(seconds)), "--json"
        )
        require(len(objects_in(output)[0]["words"]) >= seconds, "too few words were heard")
    return costs


CASES = {
    "directory": Case(directory, "mailbox", SIZES),
    "directory-import": Case(directory_import, "mailbox", SIZES),
    "contacts": Case(contacts, "contact", SIZES),
    "vocabulary": Case(vocabulary, "line", (10, 1000, MOST_LINES)),
}

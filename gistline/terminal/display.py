"""Shows results to a person. What callers said is plain text here: never markup, and never a terminal's escape."""

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from streams.ledger.result_record import Result, WordResult

_HANDSET_WIDTH = 64


def progress_bar() -> Progress:
    """On standard error, and only in a terminal."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)


def show_result(result: Result, *, transcript: bool = True) -> None:
    console = Console(highlight=False)
    console.print(Text.assemble((plain(result["id"]), "bold"), "  ", (", ".join(_facts(result)), "dim")))
    if "error" in result:
        console.print(Text(f"Failed: {plain(result['error'])}", "red"))
    if transcript and result.get("words"):
        console.print(Text(" ").join(map(_word, result["words"])))
    if sms := result.get("sms"):
        parts = f"{len(sms['pdus'])} SMS" if len(sms["pdus"]) > 1 else "SMS"
        title = Text(", ".join([parts, *_delivery(result)]))
        console.print(
            Panel(Text(plain(sms["text"])), box.ROUNDED, title=title, title_align="left", width=_HANDSET_WIDTH)
        )
    console.print()


def _facts(result: Result) -> list[str]:
    facts: list[str | None] = []
    if seconds := round(result.get("duration", 0)):
        facts.append(f"{seconds // 60}:{seconds % 60:02}")
    if result["status"] == "ok":
        facts += [f"{result['priority']} priority", result["category"], "likely spam" if result["spam"] else None]
    elif result["status"] != "failed":
        facts.append(result["status"].replace("_", " "))
    if result.get("duplicate"):
        facts.append("seen before, so not sent again")
    return [fact for fact in facts if fact]


def _delivery(result: Result) -> list[str]:
    if "delivery" not in result:
        return []
    reason = f" ({result['delivery_reason']})" if "delivery_reason" in result else ""
    return [result["delivery"] + reason, *(["simulated"] if result.get("simulated") else [])]


def _word(word: WordResult) -> Text:
    """The question mark survives a pipe, where colour does not."""
    text = plain(word["text"])
    return Text(f"{text}(?)", "yellow") if word["doubtful"] or word["confidence"] < 0.5 else Text(text)


def plain(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)

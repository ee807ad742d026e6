"""The figures of an evaluation. Each covers the messages that have the labels for it, and is None if none has."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct

from agents.category.categoriser import GENUINE, SPAM
from gistline.engines.text.training.examples import Example
from gistline.engines.text.training.slots import same_number, shows
from gistline.evaluation.outcomes import Outcome, recognised
from gistline.evaluation.words import word_error_rate

UNLABELLED = "(none)"


class SlotErrors(Struct):
    slots: int
    missing: int
    superseded: int
    """Messages whose SMS shows a value that the caller took back."""
    rate: float
    """Missing and superseded, for each slot."""
    kept: dict[str, float]
    """The share of each type of slot that is shown."""


class Accuracy(Struct):
    messages: int
    accuracy: float
    confusion: dict[str, dict[str, int]]
    """For each true label, how often each label was given."""


class Measures(Struct):
    messages: int
    failed: int
    """Messages that failed or have no result."""
    wer: float | None
    slot_error: SlotErrors | None
    phones_exact: float | None
    priority: Accuracy | None
    category: Accuracy | None
    spam: Accuracy | None


def measure(examples: Sequence[Example], outcomes: Sequence[Outcome]) -> Measures:
    pairs = list(zip(examples, outcomes, strict=True))
    wer = word_error_rate((said.text, made.transcript) for said, made in pairs) if recognised(outcomes) else None
    spam_labels = {True: SPAM, False: GENUINE, None: None}
    return Measures(
        messages=len(pairs),
        failed=sum(outcome.status in ("failed", "missing") for outcome in outcomes),
        wer=wer and round(wer, 4),
        slot_error=slot_errors((example, outcome.sms.text if outcome.sms else "") for example, outcome in pairs),
        phones_exact=_share([_phones_exact(said, made) for said, made in pairs if said.phones or said.slots]),
        priority=accuracy((example.priority, outcome.priority) for example, outcome in pairs),
        category=accuracy((example.category, outcome.category) for example, outcome in pairs),
        spam=accuracy((spam_labels[example.spam], spam_labels[outcome.spam]) for example, outcome in pairs),
    )


def slot_errors(texts: Iterable[tuple[Example, str]]) -> SlotErrors | None:
    """The first paper's slot error rate, over examples and their SMS."""
    shown: dict[str, list[bool]] = defaultdict(list)
    superseded = 0
    for example, sms in texts:
        for slot in example.slots:
            shown[slot.type].append(any(shows(sms, form, slot.type) for form in slot.accept))
        superseded += any(shows(sms, value) for value in example.reject)
    if not (slots := sum(map(len, shown.values()))):
        return None
    missing = sum(hits.count(False) for hits in shown.values())
    kept = {kind: round(fmean(hits), 4) for kind, hits in sorted(shown.items())}
    return SlotErrors(slots, missing, superseded, round((missing + superseded) / slots, 4), kept)


def accuracy(labels: Iterable[tuple[str | None, str | None]]) -> Accuracy | None:
    """The second paper's overall accuracy, over true and given labels."""
    counts = Counter((true, given or UNLABELLED) for true, given in labels if true)
    if not counts:
        return None
    names = sorted({name for pair in counts for name in pair})
    confusion = {true: {given: counts[true, given] for given in names} for true in sorted({true for true, _ in counts})}
    return Accuracy(counts.total(), round(sum(counts[name, name] for name in names) / counts.total(), 4), confusion)


def _phones_exact(example: Example, outcome: Outcome) -> bool:
    said, found = set(example.phones), {phone.digits for phone in outcome.phones}
    all_found = all(any(same_number(one, other) for other in found) for one in said)
    return outcome.status == "ok" and all_found and len(found) == len(said)


def _share(hits: list[bool]) -> float | None:
    return round(fmean(hits), 4) if hits else None

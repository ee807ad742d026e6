"""A replay's results for a person. Colour only adds to marks that survive a pipe."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from difflib import SequenceMatcher

import click

from gistline.replay.outcome import Change, ReplayOutcome
from gistline.replay.traffic import Gaps
from gistline.terminal.display import plain

_PROSE = ("transcript", "summary")
_CONTEXT_WORDS = 5


def local_time(moment: float) -> str:
    """In a form that --since and --until take."""
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def one_line(text: str) -> str:
    return plain(text).replace("\n", " ")


def several(total: int, noun: str) -> str:
    return f"{total:,} {noun}{'' if total == 1 else 's'}"


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{total:,} {name.replace('_', ' ')}" for name, total in counts.items())


def word_diff(before: str, after: str) -> str:
    """Marked as `git diff --word-diff` does. Long runs of unchanged words are shortened."""
    old, new = one_line(before).split(), one_line(after).split()
    shown: list[str] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            head, tail = _CONTEXT_WORDS * bool(shown), _CONTEXT_WORDS * ((end, new_end) != (len(old), len(new)))
            long = end - start > head + tail + _CONTEXT_WORDS
            shown += [*old[start : start + head], "…", *old[end - tail : end]] if long else old[start:end]
            continue
        if start < end:
            shown.append(click.style(f"[-{' '.join(old[start:end])}-]", "red"))
        if new_start < new_end:
            shown.append(click.style(f"{{+{' '.join(new[new_start:new_end])}+}}", "green"))
    return " ".join(shown)


def tell_outcome(outcome: ReplayOutcome) -> Iterator[str]:
    voicemail = outcome.voicemail
    facts = [local_time(voicemail.accepted_at), *([f"mailbox {voicemail.mailbox}"] if voicemail.mailbox else [])]
    yield f"{click.style(voicemail.id, bold=True)}  {one_line('  '.join(facts))}"
    if outcome.error:
        again = outcome.original.result and outcome.original.result.speech.status == "failed"
        yield f"  {'failed again' if again else 'failed':<13}{click.style(one_line(outcome.error), 'red')}"
    elif outcome.result and not outcome.original.result:
        yield f"  {'new':<13}{one_line(outcome.result.sms.text)}"
    for name, change in outcome.changes.items():
        if name == "sms":  # Both in full: this is what a subscriber would read.
            yield f"  {'sms before':<13}{one_line(change.before)}"
            yield f"  {'sms after':<13}{one_line(change.after)}"
        else:
            shown = word_diff(change.before, change.after) if name in _PROSE else move(change)
            yield f"  {name.replace('_', ' '):<13}{shown}"
    yield ""


def move(change: Change) -> str:
    return f"{_value(change.before)} -> {_value(change.after)}"


def tell_gaps(gaps: Gaps, topic: str) -> Iterator[str]:
    if gaps.expired_before:
        yield f"Retention has removed all that was accepted before {local_time(gaps.expired_before)}."
    if gaps.removed_before:
        last = local_time(gaps.removed_before)
        yield f"Retention has removed {several(gaps.removed, 'voicemail')} from {topic}, the last accepted at {last}."
    if gaps.absent:
        yield f"Left out: {gaps.absent:,} that never reached {topic} (failed or withheld earlier, or still on the way)."
    if gaps.incomplete:
        yield f"Left out: {gaps.incomplete:,} of which {topic} holds only a part."
    if gaps.erased:
        yield f"Left out: {gaps.erased:,} of erased subscribers."
    if gaps.unreadable:
        yield f"Left out: {several(gaps.unreadable, 'record')} that could not be read. See `gistline dead-letters`."


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return one_line(", ".join(value) if isinstance(value, list) else str(value or "")) or "none"

"""Lists the numbers to ring, once each, with whose they are and whether they are sure.

The numbering plan may cast doubt on a number, but it never removes one.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import fmean

from msgspec import structs

from agents.shared.phones import digits_of, is_complete, is_dialable, same_number, write_number
from agents.summary.amendments import dictated_numbers
from agents.summary.dictation import (
    LOCAL,
    LONGEST,
    LONGEST_EXTENSION,
    NATIONAL,
    Run,
    is_extension,
    is_jumble,
    read_runs,
)
from agents.summary.lexicon import EDITING_TERMS, EXTENSIONS, LINES, words
from agents.summary.tokens import Kind, Token, key_at, merge, phrase, spell, stretches
from agents.summary.values import is_labelled
from schemas.summary import Phone

_NOT_DIALLED = re.compile(
    r"[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?|[0-9]+\.[0-9]+|([0-9]{1,3}\.){3}[0-9]{1,3}|[0-9]{4}-[0-9]{2}-[0-9]{2}"
)
_FAX = re.compile(r"\bfax(?:'s)?(?: [a-z']+){0,3},?$")
_EMERGENCY = words("911 999 112 111 000 101 311")
_POSSESSIVES = words("his her their")
_LONGEST_ALONE = 40
_LEAD = 10
_REMEMBERED = 12
_SHAPED, _OTHER, _LABELLED = 0.12, 0.6, 0.85
"""The least probability at which a run is offered: one of a phone number's length, any other, and one after "order"."""


def _bare_number(tokens: Sequence[Token], region: str) -> list[Run]:
    """The run of a message that is nothing but a number, even if the recogniser took it for a time or an amount."""
    if not 0 < len(tokens) <= _LONGEST_ALONE:
        return []
    plain = [replace(token, text=re.sub("[:/]", "-", token.text.lstrip("$£€")) or token.text) for token in tokens]
    runs = read_runs(plain, 0, len(plain))
    if len(runs) != 1 or runs[0].end - runs[0].start < len(tokens):
        return []
    run, half = runs[0], len(runs[0].digits) // 2
    if run.digits[:half] == run.digits[half:] and is_complete(run.digits[:half], region):
        return [replace(run, groups=(run.digits[:half],))]
    return [run] if (3 if plain == list(tokens) else 5) <= len(run.digits) <= _LONGEST_ALONE else []


def _is_offered(tokens: Sequence[Token], run: Run, region: str) -> bool:
    if len(run.digits) > LONGEST or _NOT_DIALLED.fullmatch(phrase(run.heard)):
        return False
    if run.withdrawn > max(run.dialled, 0.5):
        return run.doubtful  # It was corrected in words that could not be followed.
    if _FAX.search(spell(tokens[max(run.start - 4, 0) : run.start])):
        return False
    if is_extension(tokens, run):
        return run.dialled > _SHAPED or key_at(tokens, run.start - 1) in EXTENSIONS
    labelled = is_labelled(tokens, run.start)
    if is_complete(run.number, region):
        return run.dialled > (_LABELLED if labelled else _SHAPED)
    return not (labelled or run.digits in _EMERGENCY) and len(run.digits) > 2 and run.tags.phone > _OTHER


def _is_replaced(tokens: Sequence[Token], run: Run, later: Run) -> bool:
    """Whether the words between two numbers take the first back: "0120. Sorry, no, that's my desk. 0199"."""
    between = tokens[run.end : later.start]
    alike = abs(len(run.digits) - len(later.digits)) <= NATIONAL - LOCAL
    if not (alike and 1 < len(between) <= 2 * _LEAD):
        return False
    first = {token.key for token in between[:2]}
    return ("no" in first and first <= EDITING_TERMS) or fmean(token.tags.struck for token in between[:4]) > 0.5


def _runs_to_ring(tokens: Sequence[Token], region: str, english: bool) -> list[Run]:
    """The tagger knows little of other languages, so there any run that is long enough counts."""
    if english:
        offered = [run for run in dictated_numbers(tokens, region) if _is_offered(tokens, run, region)]
        replaced = {run.start for run, later in pairwise(offered) if _is_replaced(tokens, run, later)}
        return [run for run in offered if run.start not in replaced]
    runs = (run for run in read_runs(tokens, 0, len(tokens)) if LONGEST_EXTENSION <= len(run.digits) <= LONGEST)
    return [run for run in runs if not _NOT_DIALLED.fullmatch(phrase(run.heard))]


def _label(lead: Sequence[Token]) -> str:
    """The caller's words for which or whose number follows. That it is new, or another's, is always worth saying."""
    if whose := re.search(r"\b(new|his|her|their) (?:\w+ )?number\b", spell(lead)):
        return f"{whose[1]} number"
    for span in stretches([token.tags.label > 0.3 for token in lead])[-1:]:
        said = [replace(t, text=t.key) if t.key in LINES | _POSSESSIVES else t for t in lead[span.start : span.stop]]
        if said[-1].key in _POSSESSIVES:
            return f"{said[-1].key} number"
        return re.sub(r"^(?i:the|my|our)( |$)|(?<=[a-z])['’]s$", "", phrase(said))
    return next((token.key for token in reversed(lead) if token.key in LINES), "")


def _is_second_try(earlier: Phone, later: Phone) -> bool:
    """Whether the caller has swapped two digits, or changed one of an extension's without naming another."""
    if len(earlier.digits) != len(later.digits):
        return False
    changed = sum(map(str.__ne__, earlier.digits, later.digits))
    swapped = changed == 2 and is_jumble(earlier.digits, later.digits)
    return swapped or (changed == 1 and earlier.extension and not later.extension)


def _settle(phones: list[Phone], phone: Phone) -> None:
    """Add a number, or merge it with its last mention. A repeat that differs a little casts doubt."""
    for at in range(max(len(phones) - _REMEMBERED, 0), len(phones)):
        earlier = phones[at]
        if same_number(earlier.digits, phone.digits):
            best = max(earlier, phone, key=lambda p: (len(p.digits), not p.doubtful))
            phones[at] = structs.replace(best, label=earlier.label, extension=earlier.extension or phone.extension)
            return
        if phone.label not in ("", earlier.label):
            continue
        if _is_second_try(earlier, phone):
            phones[at] = structs.replace(phone, doubtful=True, label=earlier.label, extension=earlier.extension)
            return
        if len(phone.digits) >= LOCAL and SequenceMatcher(None, earlier.digits, phone.digits).ratio() >= 0.85:
            surer = max(phone, earlier, key=lambda p: (not p.doubtful, p.confidence))
            phones[at] = structs.replace(surer, doubtful=True, label=earlier.label)
            return
    phones.append(phone)


def find_phones(
    tokens: Sequence[Token], region: str, caller_id: str | None, *, cut_short: bool, english: bool
) -> tuple[list[Token], list[Phone]]:
    """Return the tokens with each call-back number as one token of kind `PHONE`, and those numbers, once each."""
    written: list[Token] = []
    phones: list[Phone] = []
    done = 0
    for run in _bare_number(tokens, region) or _runs_to_ring(tokens, region, english):
        text, extension = write_number(run.number, region), is_extension(tokens, run)
        token, heard = merge(tokens[run.start : run.end], text, Kind.PHONE), merge(run.heard, text, Kind.PHONE)
        odd = not extension and len(run.digits) >= LONGEST_EXTENSION and not is_dialable(run.number, region)
        broken_off = cut_short and run.end == len(tokens) and len(run.digits) < NATIONAL
        confirmed = not extension and caller_id is not None and same_number(run.digits, caller_id)
        phone = Phone(
            digits=run.digits,
            confidence=heard.confidence,
            doubtful=(heard.doubtful or run.doubtful or odd or broken_off) and not confirmed,
            written=text,
            extension=extension,
            label=_label(tokens[max(done, run.start - _LEAD) : run.start]) if english else "",
            start=token.start,
            end=token.end,
        )
        _settle(phones, phone)
        written += [*tokens[done : run.start], token]
        done = run.end
    if sum(not phone.extension for phone in phones) < 2:
        phones = [structs.replace(phone, label="") if phone.label in LINES else phone for phone in phones]
    sure = {phone.digits[-LOCAL:] for phone in phones if not phone.doubtful}
    for token in written:
        if token.kind is Kind.PHONE:
            token.doubtful = digits_of(token.text)[-LOCAL:] not in sure
    return [*written, *tokens[done:]], phones

"""Works a later run of digits into the number before it: the rest after a pause, or a correction of one part."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from statistics import fmean

from agents.shared.phones import is_allotted, is_complete
from agents.shared.tagger import Tags
from agents.summary.dictation import (
    LIKELY,
    LOCAL,
    LONGEST_EXTENSION,
    NATIONAL,
    POSSIBLE,
    Run,
    divided_runs,
    is_extension,
    is_jumble,
)
from agents.summary.lexicon import MEASURES
from agents.summary.tokens import Token, next_key
from agents.summary.values import is_labelled

_SOUND_ALIKES = {"won": "1", "to": "2", "too": "2", "for": "4", "ate": "8"}
_REACH = 14
"""In words: how far from a number its next part, or a correction made at once, may lie."""
_PROMPT = 3
"""Digits this near can hardly be about anything else."""
_VERY_LIKELY = 0.55


def _continued(tokens: Sequence[Token], old: Run, new: Run, region: str) -> Run | None:
    """One run in place of two, when the second completes the first."""
    gap = tokens[old.end : new.start]
    both = Run(old.start, new.end, old.groups + new.groups, old.heard + new.heard, old.plus)
    if len(gap) > _REACH or both.dialled < LIKELY or old.withdrawn > old.dialled or is_extension(tokens, new):
        return None
    area = any(token.key == "area" for token in [*gap, *tokens[new.end : new.end + 1]])
    if area and (len(old.digits), len(new.digits)) == (LOCAL, 3):
        return replace(both, groups=new.groups + old.groups)
    if len(gap) == 1 and not gap[0].mark and not is_complete(old.number, region):
        if gap[0].key in _SOUND_ALIKES and len(both.digits) == len(both.heard):
            groups = (*old.groups, _SOUND_ALIKES[gap[0].key], *new.groups)
            if len(both.digits) == 3 or is_complete("".join(groups), region):
                return replace(both, groups=groups, doubtful=True)
        both = replace(both, doubtful=not tokens[old.end - 1].mark and gap[0].key != "then")  # A misheard word?
    unfinished = not is_complete(old.number, region) or is_allotted(both.number, region)
    improves = len(both.digits) >= NATIONAL or not is_complete(new.number, region)
    joins = unfinished and improves and min(old.dialled, new.dialled) > POSSIBLE and new.tags.amendment < 0.5
    return both if joins and len(old.digits) >= 3 and is_complete(both.number, region) else None


def _place_of(old: Run, new: Run, context: Sequence[Token], quoted: str, region: str) -> tuple[int, bool] | None:
    """Where in the old digits the new ones go, and whether that is sure."""
    size, last = len(new.digits), len(old.digits) - len(new.digits)
    if not is_complete(old.number, region) and len(old.digits) > LONGEST_EXTENSION:
        starts = reversed(list(accumulate(map(len, old.groups[:-1]))))
        return next(((at, True) for at in starts if is_complete(old.digits[:at] + new.digits, region)), None)
    if last <= 0:
        return (0, True) if is_jumble(old.digits, new.digits) else None
    if len(quoted) == size and old.digits.count(quoted) == 1:
        return old.digits.index(quoted), True
    keys = {token.key for token in context}
    if "area" in keys and size == 3 and len(old.digits) >= NATIONAL:
        return len(old.digits) - NATIONAL, True
    if size == 4 or keys & {"last", "end", "ends", "ending"}:
        return last, True

    def likeness(at: int) -> float:
        digits = old.digits[at : at + size]
        return sum(map(str.__eq__, digits, new.digits)) / size + is_jumble(digits, new.digits) + (at == last) / 4

    at = max([last, *(at for at in accumulate(map(len, old.groups), initial=0) if at < last)], key=likeness)
    return at, size <= 3 and likeness(at) > 1


def _names_a_part(lead: Sequence[Token]) -> bool:
    return any(token.key in ("area", "digit", "digits") for token in lead[-6:])


def _amended(tokens: Sequence[Token], old: Run, new: Run, quoted: str, region: str) -> Run | None:
    """The first run with a part of it corrected by the second. A correction that comes late is never sure."""
    gap = tokens[old.end : new.start][-_REACH:]
    at_once = new.start - old.end <= _REACH and all(t.tags.keep < 0.5 or t.tags.struck > 0.5 for t in gap)
    slipped = old.withdrawn > LIKELY or (bool(gap) and fmean(token.tags.struck for token in gap) > LIKELY)
    jumbled = len(new.digits) > 1 and is_jumble(old.digits[-len(new.digits) :], new.digits)
    hinted = new.dialled > LIKELY and ((at_once and (slipped or len(new.digits) == 4)) or jumbled or bool(quoted))
    prompt = len(gap) <= _PROMPT and (jumbled or (slipped and len(new.digits) == 4))
    hinted |= (prompt or (jumbled and slipped) or _names_a_part(gap)) and at_once and not next_key(tokens, new.end)
    if not (new.tags.amendment > (LIKELY if at_once else _VERY_LIKELY) or hinted) or is_extension(tokens, new):
        return None
    unrelated = is_labelled(tokens, new.start) and not _names_a_part(gap)
    if unrelated or len(new.digits) > (LONGEST_EXTENSION if at_once else 4):
        return None
    found = _place_of(old, new, [*gap, *tokens[new.end : new.end + 3]], quoted, region)
    if not found or new.withdrawn > max(new.dialled, LIKELY):
        return None
    at, sure = found
    broken_off = len(old.digits) > LONGEST_EXTENSION and not is_complete(old.number, region)
    rest = "" if broken_off else old.digits[at + len(new.digits) :]
    groups = tuple(filter(None, (old.digits[:at], new.digits, rest)))
    heard = tuple(replace(token, tags=Tags(phone=1)) for token in old.heard + new.heard)
    sure &= at_once and (slipped or jumbled or new.tags.amendment > LIKELY)
    return Run(old.start, new.end if at_once else old.end, groups, heard, old.plus, old.doubtful or not sure)


def _quoted(number: Run, run: Run, neighbours: Sequence[Run]) -> str:
    """The digits that the caller quotes beside their correction: the 312 of "I said 312, it's 773"."""
    near = (
        other.digits for other in neighbours if abs(other.start - run.start) <= _REACH and other.start > number.start
    )
    parts = (digits for digits in near if len(digits) == len(run.digits) > 1 and digits in number.digits)
    return next(parts, "") if run.digits not in number.digits else ""


def dictated_numbers(tokens: Sequence[Token], region: str) -> list[Run]:
    """Each run that may be a phone number, with its later parts and corrections worked in."""
    parts, numbers = list(divided_runs(tokens, region)), list[Run]()
    for at, run in enumerate(parts):
        last = numbers[-1] if numbers else None
        quoted = _quoted(last, run, parts[max(at - 1, 0) : at + 2]) if last else ""
        if last and _echoes(tokens, last, run, region):
            continue
        if last and (joined := _continued(tokens, last, run, region) or _amended(tokens, last, run, quoted, region)):
            numbers[-1] = joined
        elif last and _unsettles(tokens, last, run, quoted, region):
            numbers[-1] = replace(last, doubtful=True)
        elif last and run.start == last.end and len(run.digits) < LOCAL and is_complete(last.number, region):
            continue  # Some other figure: "555-0120, twenty four seven".
        elif is_extension(tokens, run) or (len(run.digits) >= 2 and run.dialled + _slip(run) > POSSIBLE):
            numbers.append(run)
    return numbers


def _echoes(tokens: Sequence[Token], number: Run, run: Run, region: str) -> bool:
    """Whether the run only repeats a part of the number: "555-0189. Again, 0189"."""
    part = len(run.digits) < LOCAL and run.digits in number.digits and run.tags.amendment < LIKELY
    return part and is_complete(number.number, region) and not is_extension(tokens, run)


def _slip(run: Run) -> float:
    """Only a long run that is taken back may be a phone number that the next run mends."""
    return run.withdrawn if len(run.digits) >= LOCAL else 0


def _unsettles(tokens: Sequence[Token], number: Run, run: Run, quoted: str, region: str) -> bool:
    """Whether a short run seems to belong to the number, in a way that could not be followed."""
    if len(run.digits) >= LOCAL or is_extension(tokens, run):
        return False
    if len(run.digits) > 1 and is_jumble(number.digits[-len(run.digits) :], run.digits):
        return not (next_key(tokens, run.end) or is_labelled(tokens, run.start))
    if not is_complete(number.number, region):
        return False
    adjoining = run.start == number.end and run.dialled > 0.8 and next_key(tokens, run.end) not in MEASURES
    named = _names_a_part(tokens[max(run.start - 6, number.end) : run.start])
    return adjoining or named or run.tags.amendment > POSSIBLE or len(quoted) > 2

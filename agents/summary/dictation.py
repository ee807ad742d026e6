"""Mends runs of dictated digits: hesitations, slips, repeats and an area code given last.

The numbering plan helps to choose between readings, but it never adds or removes a digit by itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate

from agents.shared.phones import is_complete, same_number
from agents.shared.spoken_numbers import digit_runs
from agents.summary.cues import Cue, cue_in, retracts
from agents.summary.lexicon import (
    CALL_VERBS,
    DAYS,
    EXTENSIONS,
    FUNCTION_WORDS,
    LINES,
    PREPOSITIONS,
    REFERENCE_NOUNS,
    TIME_LEADS,
    words,
)
from agents.summary.tokens import Token, key_at, next_key

LONGEST, LONGEST_EXTENSION = 15, 6
HESITATIONS = words(
    """hang hold on let me see think check and then it's okay ok so yeah what is it oh a one sec second
    moment wait sorry"""
)
_SOUND_ALIKES = {"won": "1", "to": "2", "too": "2", "for": "4", "ate": "8"}
_AFTER_A_NUMBER = PREPOSITIONS | words(
    "and if or when so but please thanks i i'm not whenever as any anytime now right straight today before"
)
_MEANINGFUL = FUNCTION_WORDS | CALL_VERBS | LINES | EXTENSIONS | HESITATIONS | {"number", "no", "not"}
PARTS = words("area last end ends ending")
_TILL = words("to till til until")
_ECHOES = words("again that's that is it's so yes yeah repeat i'll once more ending ends in with")
_BEFORE_ONE = words("this that the new old other good past after till until before by")
"""After these, "one" is a thing or an hour, and not the start of "1-800"."""
_OTHER_LINE = LINES | {"line", "or", "and"}
_GIVEN_UP = words("sorry instead old wrong fax mean meant")
_LOCAL, _NATIONAL = 7, 10
_REACH = 16


@dataclass(slots=True)
class Run:
    """Dictated digits in `tokens[start:end]`. `heard` are the tokens whose digits count."""

    start: int
    end: int
    groups: list[str]
    heard: list[Token]
    plus: bool = False

    @property
    def digits(self) -> str:
        return "".join(self.groups)

    @property
    def number(self) -> str:
        return "+" * self.plus + self.digits


def is_jumble(one: str, other: str) -> bool:
    """Whether two strings of digits differ only in their order: the commonest slip."""
    return one != other and sorted(one) == sorted(other)


def _once_each(groups: Sequence[str], heard: Sequence[Token]) -> list[str]:
    """Read "0134, uh, 0143", "0178. 78" and "88, 0188" each as one group."""
    broken = any(token.hesitates or token.ends_sentence for token in heard[:-1])
    kept = list(groups[:1])
    for group in groups[1:]:
        last, alone = kept[-1], len(groups) == 2
        if is_jumble(last, group) and broken and (len(group) > 3 or (alone and len(group) == 3)):
            kept[-1] = group
        elif alone and {len(last), len(group)} == {2, 4} and last[-2:] == group[-2:]:
            kept[-1] = max(last, group, key=len)
        else:
            kept.append(group)
    return kept


def read_runs(tokens: Sequence[Token], start: int, end: int) -> Iterator[Run]:
    for run in digit_runs([token.key + token.mark for token in tokens[start:end]]):
        first, last = start + run.start, start + run.end
        said_plus = key_at(tokens, first - 1) == "plus" and len(run.digits) > _NATIONAL
        plus = said_plus or tokens[first].text.startswith("+")
        yield Run(first - said_plus, last, _once_each(run.groups, tokens[first:last]), list(tokens[first:last]), plus)


def reads_as_quantity(tokens: Sequence[Token], run: Run) -> bool:
    """Whether a short run is a time, an address or a count: "after five", "214 Elm Street", "300 boxes"."""
    after = next_key(tokens, run.end)
    return key_at(tokens, run.start - 1) in TIME_LEADS - {"at"} or (bool(after) and after not in _AFTER_A_NUMBER)


def _follows_time_lead(tokens: Sequence[Token], run: Run) -> bool:
    led = key_at(tokens, run.start - 1) in TIME_LEADS - {"at", "from"} or key_at(tokens, run.start - 2) in DAYS
    return led and not tokens[run.start - 1].mark


def _is_reference(tokens: Sequence[Token], run: Run) -> bool:
    """Whether a word such as "job" labels the run, as in "your job number is"."""
    lead = tokens[max(run.start - 3, 0) : run.start]
    return any(token.key.removesuffix("'s") in REFERENCE_NOUNS and not token.ends_sentence for token in lead)


def _parted(tokens: Sequence[Token], left: Run, right: Run, region: str) -> list[Run]:
    """The two halves of a run if they are separate numbers, one of them if the other only echoes it, else nothing."""
    before, after = tokens[left.end - 1], tokens[right.start]
    paused = bool(before.mark) or before.key[-1].isdigit() != after.key[0].isdigit()
    alone = right.end - left.start == len(tokens)
    whole = is_complete(left.number + right.digits, region)
    left_whole, right_whole = is_complete(left.number, region), is_complete(right.number, region)
    if left_whole and right_whole and (same_number(left.digits, right.digits) or (paused and not alone)):
        return [left, right]
    if len(right.digits) >= _NATIONAL and right_whole and len(left.digits) > 2 and right.digits.endswith(left.digits):
        return [replace(right, start=left.start)]
    if alone or not paused:
        return []
    if key_at(tokens, left.start - 1) in EXTENSIONS and len(left.digits) > 2 and next_key(tokens, right.end) in _TILL:
        return [left, right]  # "Extension 4471, eight to five."
    divided = before.ends_sentence or len(after.key) > _LOCAL
    if divided and len(left.heard) <= 2 and len(left.digits) <= 4 and not whole and _follows_time_lead(tokens, left):
        return [left, *untangle(tokens, right, region)]
    if right_whole and not whole and len(right.digits) >= _NATIONAL and _is_reference(tokens, left):
        return [left, right]
    if right_whole and len(left.digits) <= LONGEST_EXTENSION and not left.plus:
        lead = key_at(tokens, left.start - 1)
        if left.digits == "1" and len(right.digits) >= _NATIONAL and (before.ends_sentence or lead in _BEFORE_ONE):
            return [left, right]
        timed = _follows_time_lead(tokens, left) and (not whole or len(left.heard) < len(left.digits))
        labelled = lead.removesuffix("'s") in REFERENCE_NOUNS or lead in EXTENSIONS
        numeral = len(after.key) > _LOCAL and after.key[0].isdigit()
        if timed or (not whole and (before.ends_sentence or numeral or labelled)):
            return [left, right]
        if not whole and len(left.digits) > 1 and left.digits in right.digits:
            return [replace(right, start=left.start)]
    if left_whole and not whole and len(left.digits) > len(right.digits):
        if len(right.digits) >= 4 and left.digits.endswith(right.digits):
            return [replace(left, end=right.end)]
        runs_on, long = bool(next_key(tokens, right.end)), len(left.digits) >= _NATIONAL
        if runs_on + long + (before.ends_sentence or len(before.key) > _LOCAL) >= 2:
            return [left, right]
    return []


def untangle(tokens: Sequence[Token], run: Run, region: str) -> list[Run]:
    """Part a number from its own repeat, or from a neighbour as in "after five, 555-0120. Two things"."""
    if len(run.digits) > 4 and run.end - run.start <= 2 * LONGEST:
        for cut in range(run.start + 1, run.end):
            halves = [*read_runs(tokens, run.start, cut), *read_runs(tokens, cut, run.end)]
            if len(halves) != 2:
                continue
            left, right = halves
            doubled = left.digits == right.digits and len(run.digits) > _LOCAL and len(run.digits) != _NATIONAL
            if doubled and tokens[cut - 1].mark:
                return halves
            if parts := _parted(tokens, left, right, region):
                return parts
    return [run]


def _without_false_start(run: Run, region: str) -> Run:
    """Read "619, 555, 01, 0144" and "660, 6603" as the caller meant them."""
    if len(run.digits) > 2 * LONGEST:
        return run
    if len(run.groups) == 2 and len(run.groups[1]) == 4 and run.groups[1][:3] == run.groups[0]:
        return replace(run, groups=run.groups[1:]) if len(run.heard) > 2 and len(set(run.groups[0])) > 1 else run
    if not is_complete(run.number, region):
        for at in range(len(run.groups) - 1):
            digits = "".join(groups := run.groups[:at] + run.groups[at + 1 :])
            repeated = len(run.groups[at]) > 1 and run.groups[at + 1].startswith(run.groups[at])
            if repeated and len(digits) >= _NATIONAL and is_complete(digits, region):
                return replace(run, groups=groups)
    return run


def _likeness(one: str, other: str) -> float:
    return sum(map(str.__eq__, one, other)) / len(other) + (sorted(one) == sorted(other)) / 2


def _corrected(old: Run, new: Run, between: set[str], region: str) -> list[str]:
    """The groups that result when `new` corrects all or part of `old`."""
    size = len(new.digits)
    if "area" in between and size == 3 and len(old.digits) >= _NATIONAL:
        return [old.digits[:-_NATIONAL], new.digits, old.digits[-_LOCAL:]]
    if is_complete(old.number, region):
        last = len(old.digits) - size
        if last <= 0:
            return new.groups
        starts = [at for at in accumulate(map(len, old.groups), initial=0) if at < last and size >= 3]
        if between & PARTS:
            starts = []
        at = max([last, *starts], key=lambda at: _likeness(old.digits[at : at + size], new.digits) + (at == last) / 4)
        return [old.digits[:at], new.digits, old.digits[at + size :]]
    if len(old.digits) > 3 and size < _NATIONAL and (len(old.digits) > LONGEST_EXTENSION or size != len(old.digits)):
        for keep in [*reversed(list(accumulate(map(len, old.groups[:-1])))), *range(len(old.digits) - 1, 2, -1)]:
            whole = is_complete(old.digits[:keep] + new.digits, region)
            if whole and (len(old.groups) > 1 or len(old.digits) > LONGEST_EXTENSION):
                return [old.digits[:keep], *new.groups]
    return new.groups


def _continued(tokens: Sequence[Token], old: Run, new: Run, region: str) -> Run | None:
    """One run in place of two, when the second completes the first, echoes its end or starts it again."""
    gap = tokens[old.end : new.start]
    between = {token.key for token in gap}
    both = Run(old.start, new.end, old.groups + new.groups, old.heard + new.heard, old.plus)
    old_whole, new_whole = is_complete(old.number, region), is_complete(new.number, region)
    echoed = old_whole and 3 <= len(new.digits) < _LOCAL and old.digits.endswith(new.digits)
    if echoed and between <= _ECHOES and not reads_as_quantity(tokens, new):
        return replace(old, end=new.end)  # "555-0189. Again, 0189."
    if len(gap) == 1 and gap[0].key in _SOUND_ALIKES and not old_whole and len(both.digits) == len(both.heard):
        groups = [*old.groups, _SOUND_ALIKES[gap[0].key], *new.groups]
        short = len(both.digits) == 3 and (key_at(tokens, old.start - 1) in ("on", *EXTENSIONS))
        if short or is_complete("".join(groups), region):
            return replace(both, groups=groups, heard=[*both.heard, replace(gap[0], doubtful=True)])
    misheard = len(gap) == 1 and not (gap[0].mark or tokens[old.end - 1].mark or gap[0].key in _MEANINGFUL)
    if misheard and len(old.digits) in (3, 6) and len(both.digits) == _NATIONAL:
        return replace(both, heard=[*both.heard, replace(gap[0], doubtful=True)])
    if "area" in between and len(gap) <= 6 and len(old.digits) == _LOCAL and len(new.digits) == 3:
        return replace(both, groups=new.groups + old.groups)
    if old_whole and len(both.digits) == _NATIONAL and key_at(tokens, new.end) == "area":
        return replace(both, end=new.end + 1 + (key_at(tokens, new.end + 1) == "code"), groups=new.groups + old.groups)
    unfinished = len(old.digits) >= 3 and (not old_whole or (len(old.digits) == _LOCAL and len(new.digits) == 3))
    if unfinished and is_complete(both.number, region):
        cue, national = cue_in(gap), len(both.digits) >= _NATIONAL
        area_first = key_at(tokens, old.start - 2) == "area" and len(gap) <= 5 and not cue
        pause = between <= HESITATIONS and not (cue and len(old.digits) == len(new.digits))
        well_begun = len(old.digits) >= 6 and not old_whole and bool(tokens[old.end - 1].mark and gap[-1].mark)
        if area_first or (pause and (national or not new_whole)) or (national and well_begun):
            return both
    if new_whole and len(old.digits) >= 3 and not old_whole and new.digits.startswith(old.digits[:6]):
        return replace(new, start=old.start)
    return None


def _past_denial(tokens: Sequence[Token], end: int) -> int:
    """The end of any "not 720" that follows a correction."""
    denied = next(read_runs(tokens, end + 1, end + _REACH), None) if key_at(tokens, end) == "not" else None
    return denied.end if denied and denied.start == end + 1 else end


def _line_given_up(tokens: Sequence[Token], old: Run) -> int:
    """Where "the office at" starts in "call the office at ..., no, call my cell, ...". The new number is not its."""
    verbs = [at for at in range(old.start)[-5:] if tokens[at].key in CALL_VERBS]
    named = verbs and any(token.key in LINES for token in tokens[verbs[-1] : old.start])
    return verbs[-1] + 1 if named else old.start


def _repaired(tokens: Sequence[Token], old: Run, new: Run, region: str) -> Run | None:
    """One run in place of two, when the second corrects the first."""
    gap = tokens[old.end : new.start]
    between, cue = {token.key for token in gap}, cue_in(gap)
    old_whole, new_whole = is_complete(old.number, region), is_complete(new.number, region)
    if not cue or gap[-1].key == "not" or between & {"but", "also"} or (old_whole and between & EXTENSIONS):
        return None
    stray = len(new.digits) < 2 and len(gap) > 3 and not (old_whole and between & {"digit", "ends"})
    if not new_whole and (stray or reads_as_quantity(tokens, new)):
        return None
    if old_whole and not new_whole and (between - {"code"}) & REFERENCE_NOUNS:
        return None  # "Correction on that order, it's 60455."
    if old_whole and new_whole and between & _OTHER_LINE and not (retracts(gap) or between & _GIVEN_UP):
        return None  # It may be a second line. If it is not, `superseded` can tell.
    if old_whole and gap[0].key in ("hold", "hang") and {t.key for t in gap[-3:]} & LINES and not retracts(gap):
        return None  # An interruption, and then another line.
    if gap[-1].key in ("last", "first") and next_key(tokens, new.end):
        return None  # The "two" of "the last two are..." counts digits.
    part_named = old_whole and not new_whole and bool(between & PARTS)
    groups = [group for group in _corrected(old, new, between, region) if group]
    digits = "".join(groups)
    if cue is Cue.WEAK and not part_named:
        alike = SequenceMatcher(None, old.digits, digits).ratio() >= 0.6 and (groups == new.groups or gap[-1].mark)
        if not alike and (len(gap) > 4 or between & LINES or between & {"or", "oh"} == between):
            return None
    if not old_whole and len(old.digits) <= LONGEST_EXTENSION:
        short_again = len(old.digits) >= 2 and len(digits) <= LONGEST_EXTENSION and len(new.digits) >= len(old.digits)
        false_start = len(old.digits) >= 3 and is_complete(digits, region) and len(gap) <= 4
        if not (false_start or (short_again and not reads_as_quantity(tokens, old))):
            return None
    heard = new.heard if groups == new.groups else old.heard + new.heard
    start = _line_given_up(tokens, old) if between & CALL_VERBS and between & LINES else old.start
    return Run(start, _past_denial(tokens, new.end), groups, heard, new.plus or (old.plus and groups != new.groups))


def _joined(tokens: Sequence[Token], old: Run, new: Run, region: str) -> Run | None:
    if not 0 < new.start - old.end <= _REACH or max(len(old.digits), len(new.digits)) > LONGEST:
        return None
    return _continued(tokens, old, new, region) or _repaired(tokens, old, new, region)


def mended_runs(tokens: Sequence[Token], region: str) -> list[Run]:
    """Each number that was dictated, as the caller finally meant it."""
    runs: list[Run] = []
    for found in read_runs(tokens, 0, len(tokens)):
        for part in untangle(tokens, found, region):
            run = _without_false_start(part, region)
            # A stray "one" may lie between a number and its correction: "no, that's the old one, it's ...".
            reach = 2 if len(runs) > 1 and len(runs[-1].digits) == 1 else len(runs[-1:])
            for back in range(1, reach + 1):
                if joined := _joined(tokens, runs[-back], run, region):
                    runs[-back:] = [joined]
                    break
            else:
                runs.append(run)
    return runs

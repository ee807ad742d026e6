"""Reads dictated digits as numbers: where one ends and the next begins.

The tagger says which digits are dialled and which are taken back. The numbering plan helps to choose between readings,
but it never adds or removes a digit by itself.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agents.shared.phones import in_north_america, is_allotted, is_complete
from agents.shared.spoken_numbers import VALUES, digit_runs, is_number_word
from agents.shared.tagger import Tags
from agents.summary.lexicon import EXTENSIONS, MEASURES
from agents.summary.tokens import Kind, Token, key_at, merge, next_key

LONGEST, LONGEST_EXTENSION = 15, 6
LOCAL, NATIONAL = 7, 10
LIKELY, POSSIBLE = 0.4, 0.15

# Ways to divide a run are scored in log odds.
_MOST_EVIDENCE = 2.5
_COMPLETE, _ALLOTTED, _NO_SUCH_EXCHANGE = 2.5, 2, 1.5
_CUT_AT_BREAK, _CUT_AT_COMMA, _CUT_IN_STRIDE = 1, 3, 4.5


@dataclass(frozen=True)
class Run:
    """Dictated digits in `tokens[start:end]`. `heard` are the tokens whose digits count."""

    start: int
    end: int
    groups: tuple[str, ...]
    heard: tuple[Token, ...]
    plus: bool = False
    doubtful: bool = False
    """It is our best reading, and another is possible."""

    @property
    def digits(self) -> str:
        return "".join(self.groups)

    @property
    def number(self) -> str:
        return "+" * self.plus + self.digits

    @cached_property
    def tags(self) -> Tags:
        return merge(self.heard, "", Kind.PHONE).tags

    @property
    def dialled(self) -> float:
        """The probability that these are digits of a number to ring."""
        return min(self.tags.phone + self.tags.amendment, 1)

    @property
    def withdrawn(self) -> float:
        return max(self.tags.struck, self.tags.old)


def is_jumble(one: str, other: str) -> bool:
    """Whether two strings of digits differ only in their order: the commonest slip."""
    return one != other and sorted(one) == sorted(other)


def is_extension(tokens: Sequence[Token], run: Run) -> bool:
    """Whether the caller calls it one: "extension 22", "my extension here is 4471"."""
    lead = tokens[max(run.start - (4 if len(run.digits) > 2 else 1), 0) : run.start]
    return len(run.digits) <= LONGEST_EXTENSION and any(token.key in EXTENSIONS and token.text != "X" for token in lead)


def read_runs(tokens: Sequence[Token], start: int, end: int) -> list[Run]:
    runs = []
    for run in digit_runs([token.key + token.mark for token in tokens[start:end]]):
        first, last = start + run.start, start + run.end
        said_plus = key_at(tokens, first - 1) == "plus" and len(run.digits) > NATIONAL
        plus = said_plus or tokens[first].text.startswith("+")
        runs.append(Run(first - said_plus, last, run.groups, tuple(tokens[first:last]), plus))
    return runs


def _cut_cost(before: Token, after: Token) -> float:
    """Callers keep to one manner within a number: numerals, single digits, or pairs such as "twenty four"."""
    numerals = before.key[-1].isdigit(), after.key[0].isdigit()
    whole_numeral = any(numerals) and max(sum(map(str.isdigit, token.key)) for token in (before, after)) >= LOCAL
    if before.ends_sentence or whole_numeral or numerals[0] != numerals[1]:
        return _CUT_AT_BREAK
    return _CUT_AT_COMMA if before.mark or VALUES.get(after.key.partition("-")[0], 0) >= 10 else _CUT_IN_STRIDE


def _is_quantity(tokens: Sequence[Token], run: Run) -> bool:
    """Whether the words after the run claim its end: "24 hours", "nine to five"."""
    after, last = next_key(tokens, run.end), run.heard[-1].key
    hours = after in ("to", "till", "until") and is_number_word(next_key(tokens, run.end + 1) or "-")
    return len(last) < LOCAL and (after in MEASURES or (hours and VALUES.get(last, 0) >= 6))


def _as_number(tokens: Sequence[Token], run: Run, region: str, top: float) -> float:
    """How much better it is to take the run for a phone number than for some other figure.

    The question is which digits are dialled, not whether any are. So `top`, the surest one's probability, counts as 1.
    """
    if not 3 <= len(run.digits) <= LONGEST or _is_quantity(tokens, run):
        return 0
    odds = (min((t.tags.phone + t.tags.amendment + t.tags.old) / top, 0.99) + 1e-3 for t in run.heard)
    evidence = sum(max(-_MOST_EVIDENCE, min(math.log(p / (1 - p)), _MOST_EVIDENCE)) for p in odds)
    shape = _COMPLETE + _ALLOTTED * is_allotted(run.number, region) if is_complete(run.number, region) else 0
    if len(run.digits) == NATIONAL and in_north_america(region) and run.digits[0] != "0" and run.digits[3] in "01":
        shape = -_NO_SUCH_EXCHANGE
    return max(evidence + shape, 0)


def _divided(tokens: Sequence[Token], run: Run, region: str) -> list[Run]:
    """Part a number from its own repeat, or from a neighbour as in "after five, 555-0120, twenty four seven"."""
    top = max(token.tags.phone for token in run.heard)
    if len(run.digits) <= 4 or len(run.heard) > 3 * LONGEST or top < POSSIBLE:
        return [run]
    first = run.end - len(run.heard)
    if len(run.heard) > 1 and run.heard[-2].mark and _is_quantity(tokens, run):
        return [part for rest in read_runs(tokens, first, run.end - 1) for part in _divided(tokens, rest, region)]
    best: dict[int, tuple[float, list[Run]]] = {first: (0, [])}
    for end in range(first + 1, run.end + 1):
        for start, (score, parts) in list(best.items()):
            found = read_runs(tokens, start, end)
            read = "".join(part.digits for part in [*parts, *found, *read_runs(tokens, end, run.end)])
            if len(found) == 1 and read == run.digits:
                total = score + _as_number(tokens, found[0], region, top)
                total -= _cut_cost(tokens[start - 1], tokens[start]) if parts else 0
                if end not in best or total > best[end][0]:
                    best[end] = total, [*parts, *found]
    return best[run.end][1] if run.end in best else [run]


def _without_false_start(run: Run, region: str) -> Run:
    """Read "619, 555, 01, 0144" and "619, 545, 555, 0144" as the caller meant them."""
    if is_complete(run.number, region) or len(run.digits) > 2 * LONGEST:
        return run
    if len(run.groups) == 2 and len(run.digits) <= 8:
        shorter, longer = sorted(run.groups, key=len)
        if len(shorter) > 2 and is_jumble(shorter, longer):  # "273, uh, 237".
            return replace(run, groups=run.groups[1:], doubtful=run.heard[0].tags.struck < LIKELY)
        if (len(shorter), len(longer)) == (2, 4) and longer.endswith(shorter):  # "0129. Two nine."
            return replace(run, groups=(longer,))
    meant = [token for token in run.heard if token.tags.struck < 0.5]
    readings = [(found.groups, meant) for found in read_runs(meant, 0, len(meant))[:1]]
    for at, group in enumerate(run.groups[:-1]):
        if len(group) > 1 and run.groups[at + 1].startswith(group):
            readings.append((run.groups[:at] + run.groups[at + 1 :], list(run.heard)))
    if len(run.digits) >= NATIONAL + 2 and run.digits[-NATIONAL:].endswith(run.digits[:-NATIONAL]):
        readings.append(((run.digits[-NATIONAL:],), list(run.heard)))  # Its end, and then all of it.
    for groups, heard in readings:
        if len(digits := "".join(groups)) >= NATIONAL and is_complete(digits, region):
            return replace(run, groups=groups, heard=tuple(heard))
    return run


def divided_runs(tokens: Sequence[Token], region: str) -> Iterator[Run]:
    for run in read_runs(tokens, 0, len(tokens)):
        for part in _divided(tokens, _without_false_start(run, region), region):
            yield _without_false_start(part, region)

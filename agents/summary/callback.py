"""Tells call-back numbers and extensions from other numbers, by the words around them.

The numbering plan may cast doubt on a number, but it never removes one.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest

from msgspec import structs

from agents.shared.phones import digits_of, is_complete, is_dialable, same_number, write_number
from agents.summary.dictation import (
    HESITATIONS,
    LONGEST,
    LONGEST_EXTENSION,
    PARTS,
    Run,
    is_jumble,
    mended_runs,
    read_runs,
    reads_as_quantity,
    untangle,
)
from agents.summary.lexicon import CALL_VERBS, EXTENSIONS, FUNCTION_WORDS, LINES, REFERENCE_NOUNS, words
from agents.summary.tokens import Kind, Token, key_at, merge, next_key, phrase, spell
from schemas.summary import Phone

_PHONE_NOUNS = LINES | words("line phone cellphone telephone callback call-back dial-in hotline switchboard")
_PHONE_WORDS = CALL_VERBS | _PHONE_NOUNS
_PHONE_KINDS = _PHONE_WORDS | words(
    "new best main same other personal toll-free free back emergency daytime right good this correct different"
)
_LINKS = words("number number's numbers is it's that's was the of in no. # ends for you your this that it on again be")
_IDLE = _LINKS | HESITATIONS
_ALTERNATIVES = words("or and other also not his her their")
_NOT_A_REPAIR = _ALTERNATIVES | LINES | REFERENCE_NOUNS | words("said says saying has had was lists old")
_ENDING = re.compile(
    r"(?:\b(?:my|the|that|our)(?: \w+)? (?:number|phone|extension) ends (?:in|with)|last digit is)(?: an?)?$"
)
_REPEATS = words("again repeat that's more")
_POSSESSIVES = words("his her their")
_OWN = words("me us my our i'm we're mine mine's")
_FOR_SHORT_NUMBER = re.compile(
    r"\b(?:(?:call|ring|dial|buzz|page|reach|try|get|phone|holler|shout|bell)(?: [\w']+){0,3} (?:at|on)"
    r"|(?:call|dial|ring)(?: (?:me|us|back))*|(?:i'm|we're|they're|he's|she's|i am|we are) (?:at|on)"
    r"|(?:number|line|desk|phone|pager)(?: is|'s))$"
)
_NOT_TO_RING = re.compile(
    r"\b(?:(?:don't|do not|never|stop|quit|not to) (?:\w+ ){0,2}(?:call|ring|us|dial|text|phon|try)\w*(?: [\w']+){0,7}"
    r"|(?:ignore|delete|erase|forget|disregard|scrap|get rid of|throw (?:out|away)|instead of)(?: [\w']+){0,4}"
    r"|not|not (?:on|at|the|to)|used to be"
    r"|old (?:number|one|line|cell)(?: is| was| the)?)$"
)
_TRIED = re.compile(
    r"\b(?:tried|called|rang|phoned|dialed|dialled|answered|left a message|no (?:answer|reply)|been (?:try|ring)ing"
    r"|couldn't (?:reach|get))(?:(?: \w+){0,3} (?:at|on))?(?: (?:the|your|his|her|their)(?: [\w']+){1,2},?)?$"
)
_ANOTHERS = re.compile(r"\b(?:(?:he's|she's|who's) (?:at|on)|(?:his|her|whose) (?:number|cell|mobile)[\w' ]*),?$")
_DEAD = re.compile(
    r"(?:is|has been|that's|which is) (?:dead|disconnected|no longer|cut off|(?:my|the|our) (?:old|fax))"
    r"|(?:is|that's|which is) (?:out of (?:service|order)|broken|not working)"
    r"|(?:which )?(?:doesn't|won't|no longer) work"
)
_WARNED_OFF = re.compile(
    r"(?:(?:but|so|and|please|just) )*(?:don't|do not|never) (?:bother )?(?:call|ring|us|dial|try|phon)(?:e|ing)? "
    r"(?:(?P<person>them|him|her)|it|there|that(?: number| one| line)?)(?: though)?(?:[,.!]|$)"
)
"""After a number. "Don't call it after nine" only sets a limit."""
_NOT_DIALLED = re.compile(
    r"[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?|[0-9]+\.[0-9]+|([0-9]{1,3}\.){3}[0-9]{1,3}|[0-9]{4}-[0-9]{2}-[0-9]{2}"
)
_EMERGENCY = words("911 999 112 111 000 101 311")
_LONGEST_ALONE = 40
_SIGN_OFF = 12


def _noun(token: Token) -> str:
    return token.key.removesuffix("'s")


def _lead_in(tokens: Sequence[Token], run: Run) -> list[Token]:
    """The words before a run, in its own sentence or, where that is only "It's", in the one before."""
    lead: list[Token] = []
    for token in reversed(tokens[max(run.start - 12, 0) : run.start]):
        if token.ends_sentence and (not lead or any(t.key not in _IDLE for t in lead)):
            break
        lead.insert(0, token)
    return lead


def _names_a_reference(lead: Sequence[Token], at: int) -> bool:
    """Whether the word is one such as "order", or any other noun but a phone's before "number"."""
    noun = _noun(lead[at])
    if noun in REFERENCE_NOUNS:
        return key_at(lead, at - 1) != "area"
    plain = noun == lead[at].key and noun not in FUNCTION_WORDS and noun not in _PHONE_KINDS
    return plain and next_key(lead, at + 1) in ("number", "number's") and key_at(lead, at - 1) not in _OWN


def _signs_off(tokens: Sequence[Token], run: Run) -> bool:
    """Whether four digits stand by themselves near the end, as a colleague leaves an extension."""
    if len(run.digits) != 4 or len(tokens) - run.end > _SIGN_OFF or next_key(tokens, run.end) or not run.start:
        return False
    before = tokens[max(run.start - 8, 0) : run.start]
    if any(_noun(token) in REFERENCE_NOUNS or token.kind is not Kind.WORD for token in before):
        return False
    one_by_one = len(run.heard) > 2 and not any(token.key in ("hundred", "thousand") for token in run.heard)
    if one_by_one:
        return bool(before[-1].mark) or (before[-1].key == "it's" and bool(before[-2:][0].mark))
    return before[-1].ends_sentence and run.heard[0].key.isdigit() and not run.digits.startswith(("19", "20"))


def _is_named_extension(tokens: Sequence[Token], run: Run) -> bool:
    lead = [token.key for token in _lead_in(tokens, run)]
    named = next((key for key in reversed(lead) if key not in _LINKS and key not in ("here", "now")), "")
    if len(run.digits) > LONGEST_EXTENSION or named not in EXTENSIONS:
        return False
    return len(run.digits) > 2 or (named == lead[-1] and (named == "extension" or not reads_as_quantity(tokens, run)))


def _is_short_number(tokens: Sequence[Token], run: Run) -> bool:
    """Whether it is an extension, called one or not."""
    if _is_named_extension(tokens, run):
        return True
    if not 3 <= len(run.digits) <= LONGEST_EXTENSION or run.digits in _EMERGENCY or reads_as_quantity(tokens, run):
        return False
    lead = _lead_in(tokens, run)
    keys = [token.key for token in lead]
    clock = re.fullmatch(r"(1[0-2]|[1-9])[0-5][05]", run.digits) and len(run.heard) < len(run.digits)
    if clock and keys[-1:] == ["at"] and keys[-2:-1] not in (["i'm"], ["we're"]):
        return False
    if any(_names_a_reference(lead, at) for at in range(len(lead))[-3:]):
        return False
    return _FOR_SHORT_NUMBER.search(" ".join(keys)) is not None or _signs_off(tokens, run)


def _are_times(run: Run) -> bool:
    """Whether it could be "six fifteen, six forty-five"."""
    clocks = all(re.fullmatch(r"(1[0-2]|[1-9])(15|30|45)?", group) for group in run.groups)
    return clocks and 1 < len(run.groups) < len(run.digits) <= 7 and len(run.heard) < len(run.digits)


def _is_phone(tokens: Sequence[Token], run: Run, region: str) -> bool:
    """Judge a long run by the nearest telling word before it, and failing that by its shape."""
    if not LONGEST_EXTENSION <= len(run.digits) <= LONGEST or _NOT_DIALLED.fullmatch(phrase(run.heard)):
        return False
    whole = is_complete(run.number, region)
    sizes = tuple(map(len, run.groups))
    shaped = whole and (run.plus or sizes[-2:] in ((3, 4), (6, 4)) or run.digits.startswith("0"))
    adjoining = True
    lead = _lead_in(tokens, run)
    if _are_times(run) and not any(_noun(token) in _PHONE_WORDS | _OWN | {"number"} for token in lead):
        return False
    for at in range(len(lead) - 1, -1, -1):
        key = _noun(lead[at])
        if _names_a_reference(lead, at):
            numbered = key_at(lead, at + 1).startswith("number") or lead[at].key != key
            labelled = adjoining and (numbered or not any(token.mark for token in lead[at:]))
            if not shaped or (labelled and key in REFERENCE_NOUNS):
                return False
        elif key in _PHONE_WORDS or (key in ("at", "on") and adjoining and whole):
            return key != "fax" and (whole or len(run.digits) > 7 or not reads_as_quantity(tokens, run))
        elif key == "number" and key_at(lead, at - 1) in ("my", "our", "his", "her", "their", "new", "this"):
            return True
        adjoining &= lead[at].key in _LINKS or lead[at].text.isupper()
    counted = len(run.digits) < 10 and len(run.heard) < 7 and reads_as_quantity(tokens, run)
    if not shaped and (counted or next_key(tokens, run.end) in ("dollars", "pounds", "euros")):
        return False
    if lead and lead[-1].text.isupper() and not lead[-1].mark and not shaped:
        return False
    return whole or (len(run.digits) in (8, 9, 11) and not phrase(run.heard).isdigit())


def _owner(lead: Sequence[Token]) -> str:
    """The caller's words for whose number it is, if another's: "her cell", "the nurses' desk", "call Dr. Lee on"."""
    if len(lead) > 2 and lead[-2].key in ("he's", "she's") and lead[-3].capitalised and lead[-3].mark == ",":
        return lead[-3].text
    for at in range(len(lead) - 1, -1, -1):
        token = lead[at]
        if token.key in _OWN or token.kind is Kind.PHONE:
            break
        owns = token.key in _POSSESSIVES or (token.key.endswith(("'s", "s'")) and token.key not in FUNCTION_WORDS)
        thing = next((i for i in (at + 2, at + 1) if next_key(lead, i) and _is_line(lead[i])), None)
        if owns and thing and not token.mark and not _is_line(token):
            whose = token.key if token.key in _POSSESSIVES else token.text
            return f"{whose} " + re.sub(r"['’]s$", "", phrase(lead[at + 1 : thing + 1]))
        if token.key in ("call", "ring", "phone", "contact", "try") and not token.mark and lead[-1].key in ("at", "on"):
            whom = [t for t in lead[at + 1 :] if t.key not in ("at", "on", "the", "back", "directly", "direct")]
            if 0 < len(whom) <= 3 and not any(t.mark for t in whom):
                named = all(t.capitalised or t.key in ("him", "her", "them") for t in whom)
                if named or (key_at(lead, at + 1) == "the" and not _is_line(whom[-1])):
                    return phrase(whom)
    return ""


def _is_line(token: Token) -> bool:
    return _noun(token) in _PHONE_NOUNS or _noun(token) in ("number", "extension")


def _line(lead: Sequence[Token]) -> str:
    """Which of several lines it is: "cell", "office". That a number is new is worth saying by itself."""
    if re.search(r"\bnew (?:\w+ )?number\b", spell(lead)):
        return "new number"
    return next((_noun(token) for token in reversed(lead) if _noun(token) in LINES), "")


def _is_warned_off(tokens: Sequence[Token], run: Run) -> bool:
    """Whether "don't call them" follows. In "call me at 555-0120, don't call her", it is about someone else."""
    warning = _WARNED_OFF.match(spell(tokens[run.end : run.end + 10]))
    if not warning:
        return False
    return not any(t.key in CALL_VERBS or (warning["person"] and t.key in _OWN) for t in _lead_in(tokens, run))


def _is_unwanted(tokens: Sequence[Token], run: Run) -> bool:
    """Whether the caller says not to use this number."""
    lead = re.sub(r"\b(number|line|one|cell|phone),", r"\1", spell(_lead_in(tokens, run)))
    clause = re.split(r"[,.;!?] (?=.)", lead)[-1].rstrip(",")
    if _DEAD.match(" ".join(token.key for token in tokens[run.end : run.end + 5])) or _is_warned_off(tokens, run):
        return True
    return _NOT_TO_RING.search(clause) is not None and not re.search(r"hesitate|forget to|\bif\b|\bbut\b", clause)


def _is_thing(token: Token) -> bool:
    """Whether a number straight after this word would label it, as in "load 3309471"."""
    ordinary = token.kind is Kind.WORD and not (token.mark or token.capitalised or _is_line(token))
    return ordinary and token.key not in FUNCTION_WORDS and token.key not in _IDLE and token.key not in _REPEATS


def _is_only_mentioned(tokens: Sequence[Token], run: Run) -> bool:
    """Whether the caller tried it, or nobody is asked to ring it and it is another person's or a thing's."""
    lead = _lead_in(tokens, run)
    asked = any(token.key in CALL_VERBS for token in [*lead, *tokens[run.end : run.end + 4]])
    if lead and not asked and LONGEST_EXTENSION < len(run.digits) < 10 and _is_thing(lead[-1]):
        return True
    return bool(_TRIED.search(spell(lead)) or (_ANOTHERS.search(spell(lead)) and not asked))


def _is_transposed(tokens: Sequence[Token], run: Run, later: Run) -> bool:
    """Whether the next number is this one with two digits swapped: a slip, whatever the words between."""
    swapped = sum(map(str.__ne__, run.digits, later.digits)) == 2 and is_jumble(run.digits, later.digits)
    between = tokens[run.end : later.start]
    offered = any(token.key in _ALTERNATIVES for token in between[-6:])
    return swapped and not offered and not any(_noun(token) in LINES - {"fax"} for token in between)


def _with_late_repair(tokens: Sequence[Token], run: Run, later: Sequence[Run]) -> Run:
    """Put right a number's end that is given again, however much later: "it ends seven one".

    The number is doubtful, unless the caller names its end and only changes the order of the digits.
    """
    for other in later:
        size, lead = len(other.digits), _lead_in(tokens, other)[-5:]
        if size > LONGEST_EXTENSION or run.digits.endswith(other.digits) or size > len(run.digits):
            continue
        jumbled = is_jumble(run.digits[-size:], other.digits)
        named = any(token.key in PARTS for token in [*lead, *tokens[other.end : other.end + 3]])
        plain = size > 3 and not reads_as_quantity(tokens, other)
        repairs = (named or plain) if jumbled else (size <= 4 and _ENDING.search(spell(lead)))
        if repairs and not any(_noun(token) in _NOT_A_REPAIR for token in lead[-4:]):
            heard = [replace(token, doubtful=token.doubtful or not (named and jumbled)) for token in other.heard]
            return replace(run, groups=[run.digits[:-size], other.digits], heard=run.heard + heard)
    return run


def _runs_to_ring(tokens: Sequence[Token], region: str) -> list[Run]:
    said, runs = mended_runs(tokens, region), list[Run]()
    for after, run in enumerate(said, 1):
        echo = bool(runs) and len(run.digits) < LONGEST_EXTENSION < len(runs[-1].digits)
        echo = echo and runs[-1].digits.endswith(run.digits) and not _is_named_extension(tokens, run)
        if not echo and (_is_short_number(tokens, run) or _is_phone(tokens, run, region)):
            runs.append(_with_late_repair(tokens, run, said[after : after + _SIGN_OFF]))
    return runs


def _is_repeat(between: Sequence[Token]) -> bool:
    """Whether a number follows the last one directly, or opens a sentence with "again"."""
    ends = [at + 1 for at, token in enumerate(between) if token.ends_sentence]
    if ends and any(token.key in ("again", "repeat") for token in between[ends[-1] :]):
        between = between[ends[-1] :]
    return all(token.key in _REPEATS or token.key in _IDLE or token.key in ("once", "time", "my") for token in between)


def _settle(phones: list[Phone], phone: Phone, repeat: bool) -> None:
    """Add a number, or merge it with its last mention. A repeat that was heard a little differently casts doubt."""
    for at in range(max(len(phones) - _SIGN_OFF, 0), len(phones)):
        earlier = phones[at]
        if same_number(earlier.digits, phone.digits):
            best = max(earlier, phone, key=lambda p: (len(p.digits), not p.doubtful))
            phones[at] = structs.replace(best, label=earlier.label, extension=earlier.extension or phone.extension)
            return
        if repeat and SequenceMatcher(None, earlier.digits, phone.digits).ratio() >= 0.8:
            surer = max(phone, earlier, key=lambda p: (not p.doubtful, p.confidence))
            phones[at] = structs.replace(surer, doubtful=True, label=earlier.label)
            return
    phones.append(phone)


def _bare_number(tokens: Sequence[Token], region: str) -> list[Run]:
    """The run of a message that is nothing but a number, even if the recogniser took it for a time or an amount."""
    if not 0 < len(tokens) <= _LONGEST_ALONE:
        return []
    plain = [replace(token, text=re.sub("[:/]", "-", token.text.lstrip("$£€")) or token.text) for token in tokens]
    runs = list(read_runs(plain, 0, len(plain)))
    if len(runs) != 1 or runs[0].end - runs[0].start < len(tokens):
        return []
    least = 3 if plain == list(tokens) else 5
    return untangle(plain, runs[0], region) if least <= len(runs[0].digits) <= _LONGEST_ALONE else []


def find_phones(
    tokens: Sequence[Token], region: str, caller_id: str | None, cut_short: bool
) -> tuple[list[Token], list[Phone]]:
    """Return the tokens with each call-back number as one token of kind `PHONE`, and those numbers, once each."""
    bare = _bare_number(tokens, region)
    runs = bare or _runs_to_ring(tokens, region)
    offered = [run for run in runs if not _is_only_mentioned(tokens, run)]
    if any(len(run.digits) > LONGEST_EXTENSION and not _is_unwanted(tokens, run) for run in offered):
        runs = offered
    written: list[Token] = []
    phones: list[Phone] = []
    done, owner = 0, ""
    for run, later in zip_longest(runs, runs[1:]):
        text, lead = write_number(run.number, region), _lead_in(tokens, run)
        token, heard = merge(tokens[run.start : run.end], text, Kind.PHONE), merge(run.heard, text, Kind.PHONE)
        short = not bare and _is_short_number(tokens, run)
        odd = not short and len(run.digits) >= LONGEST_EXTENSION and not is_dialable(run.number, region)
        broken_off = cut_short and run.end == len(tokens) and len(run.digits) < 10
        confirmed = not short and caller_id is not None and same_number(run.digits, caller_id)
        token.doubtful = (heard.doubtful or odd or broken_off) and not confirmed
        token.stale = _is_unwanted(tokens, run) or (later is not None and _is_transposed(tokens, run, later))
        if not token.stale:
            phone = Phone(
                digits=run.digits,
                confidence=heard.confidence,
                doubtful=token.doubtful,
                written=text,
                extension=short and _is_named_extension(tokens, run),
                label=_owner(lead) or _line(lead),
                start=token.start,
                end=token.end,
            )
            between = tokens[done : run.start]
            own_now = bool(owner) and any(token.key in _OWN for token in between)
            _settle(phones, phone, _is_repeat(between) and not own_now)
        owner = _owner(lead)
        written += [*tokens[done : run.start], token]
        done = run.end
    if sum(not phone.extension for phone in phones) < 2:
        phones = [structs.replace(phone, label="") if phone.label in LINES else phone for phone in phones]
    sure = {phone.digits[-7:] for phone in phones if not phone.doubtful}
    for token in written:
        if token.kind is Kind.PHONE and not token.stale:
            token.doubtful = digits_of(token.text)[-7:] not in sure
    return [*written, *tokens[done:]], phones

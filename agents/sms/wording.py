"""Words a notification as the text of an SMS that fits the subscriber's limit."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from agents.shared import gsm
from agents.sms import frame
from agents.sms.alphabet import fold, needs_ucs2
from agents.sms.choice import GAP, PhraseChooser, Pick, drop_words, shown, write_phrases
from schemas.notification import Notification
from schemas.sms import Encoding
from schemas.summary import FACT_WORTH, Name, Phone, Term

_AFFILIATION_WORTH = FACT_WORTH // 5
_LISTED_FIRM_WORTH = 2 * FACT_WORTH
"""That of an affiliation which is the contact listed for the caller ID."""
_UNSURE = 0.5
_LEAST_WORDS_TO_JUDGE = 2
_BODY_SHARE = 0.3
"""The part of an SMS that further numbers may not take from the message."""


class Wording(NamedTuple):
    text: str
    summary: str = ""
    """The caller's own words in it."""
    kept: Sequence[Term | Phone | Name] = ()


def _join(*parts: str) -> str:
    """Join the parts of an SMS as sentences. The last gets no stop, which a handset might take into a number."""
    text = ""
    for part in filter(None, parts):
        text += part if not text else f" {part}" if text[-1] in ".?!" else f". {part}"
    return text


class Writer:
    """Words one notification. `write` may be called for several stamps, and shares the work between them."""

    def __init__(self, notification: Notification, compression: float) -> None:
        self._notification = notification
        self._voicemail, self._speech, self._gist = notification.voicemail, notification.speech, notification.gist
        self._encoding: Encoding = "ucs2" if needs_ucs2(self._speech.text) else "gsm7"
        self._measure = partial(gsm.length, encoding=self._encoding)
        self._parts = self._voicemail.profile.max_parts
        self._capacity = gsm.capacity(self._parts, self._encoding) - (self._parts - 1)
        self._longest_body = round(compression * len(self._speech.text)) if compression < 1 else None
        self._origin = frame.origin(notification)
        self._cut_off = frame.CUT_OFF * self._speech.cut_short

    def write(self, stamp: str = "") -> Wording:
        """`stamp` follows the leading marks."""
        lead = frame.marks(self._notification) + stamp
        if self._speech.status == "no_speech":
            who = self._caller_id
            text = f"{who} called, left no message" if who else "Someone called, left no message"
            return self._notice(lead, text[0].upper() + text[1:])
        if self._speech.status == "failed":
            return self._notice(lead, self._announcement("Voicemail"))
        if not self._gist.terms or self._is_unclear():
            return self._unclear(lead)
        return (not self._gist.revised and self._whole(lead)) or self._shortened(lead)

    def _carried(self, text: str) -> str:
        """The text as the encoding carries it, or "" if it cannot."""
        if self._encoding == "ucs2":
            return text
        folded = fold(text)
        return folded if gsm.ALPHABET.issuperset(folded) else ""

    def _fits(self, text: str) -> bool:
        return gsm.parts_needed(text) <= self._parts

    @cached_property
    def _caller_id(self) -> str:
        return frame.caller_id(self._voicemail)

    def _announcement(self, what: str, who: str | None = None) -> str:
        who = self._caller_id if who is None else who
        return ", ".join(
            filter(None, (f"{what} from {who}" if who else what, frame.length_of_call(self._speech.duration)))
        )

    def _notice(self, lead: str, text: str) -> Wording:
        """A name in another script makes a notice UCS-2. If it is then too long, the name goes and the number stays."""
        if not self._fits(lead + text):
            text = text.replace(self._caller_id, frame.caller_id_number(self._voicemail) or "caller", 1)
        return Wording(lead + text)

    def _is_unclear(self) -> bool:
        """Whether most words are doubtful. The digits of a phone number have a mark of their own."""
        digits = {index for phone in self._gist.phones for index in range(phone.start, phone.end)}
        words = [word for index, word in enumerate(self._speech.words) if index not in digits]
        unsure = sum(word.doubtful or word.confidence < _UNSURE for word in words)
        return len(words) >= (_LEAST_WORDS_TO_JUDGE if digits else 1) and 2 * unsure > len(words)

    def _unclear(self, lead: str) -> Wording:
        """Say who it is from, with the facts that are sure. A doubtful number is still shown, as doubtful."""
        caller = self._gist.caller if self._gist.caller and not self._gist.caller.doubtful else None
        number = self._caller_id if self._voicemail.withheld else frame.caller_id_number(self._voicemail)
        name = self._carried(frame.spoken(caller)) if caller else ""
        who = f"{name}, {number}".strip(", ") if name else None
        opening = self._notice(lead, self._announcement("Unclear voicemail", who)).text
        phones: list[Phone] = []
        for phone in self._gist.phones[: 10 * self._parts]:
            if self._fits(_join(opening, self._call_back([*phones, phone]))):
                phones.append(phone)
        facts: list[Term] = []
        call_back = self._call_back(phones)
        for term in sorted((t for t in self._terms if t.standalone), key=lambda t: -(t.worth or 0))[:4]:
            more = sorted([*facts, term], key=lambda t: t.start)
            if self._fits(_join(opening, f"{GAP} ".join(t.text for t in more) + GAP, call_back)):
                facts = more
        summary = " ".join(term.text + GAP for term in facts)
        return Wording(_join(opening, summary, call_back), summary, [*facts, *phones, *filter(None, [caller])])

    def _call_back(self, phones: Sequence[Phone]) -> str:
        return frame.call_back(self._notification, [replace(p, label=self._carried(p.label)) for p in phones])

    @cached_property
    def _network_name(self) -> str:
        name = self._carried(frame.caller_id_name(self._voicemail))
        return f"{name}: " if name and not self._gist.caller else ""

    def _heading_of_all(self, body: str) -> str:
        """What leads the caller's words when none is left out of their start: a name that they do not hold."""
        caller = self._gist.caller
        if caller and self._voicemail.contact and fold(caller.text).lower() not in fold(body).lower():
            return frame.heading(self._carried(frame.spoken(caller)))
        return self._network_name

    def _whole(self, lead: str) -> Wording | None:
        terms = self._gist.terms
        body = " ".join(shown(term) + term.mark for term in terms).rstrip(",;:")
        if terms[-1].text[-1].isdigit() and terms[-1].mark == ".":
            body = body[:-1]
        if self._notification.labels.spam:
            body = re.sub(r"\bCall\b", "call", body)
        if self._longest_body is not None and len(body) > self._longest_body:
            return None
        tail = _join(self._cut_off, self._origin)
        head, caller = self._heading_of_all(body), self._gist.caller
        for heading, summary in product([head, ""] if caller and caller.end else [head], (body, fold(body))):
            text = _join(lead + heading + summary, tail)
            if summary.strip() and self._fits(text):
                return Wording(text, summary, terms)
        return None

    @cached_property
    def _terms(self) -> list[Term]:
        """The terms as the encoding carries them. Spam must not seem to say "Call"."""
        terms = []
        for term in self._gist.terms:
            text, mark = self._carried(term.text), self._carried(term.mark)
            barred = not text or (self._notification.labels.spam and text.lower() == "call")
            if barred or (text, mark) != (term.text, term.mark):
                term = replace(term, text=text, mark=mark[:1], worth=None if barred else term.worth)
                term = replace(term, standalone=term.standalone and not barred)
            terms.append(term)
        return terms

    @cached_property
    def _chooser(self) -> PhraseChooser:
        return PhraseChooser(self._terms, self._capacity + 1, self._measure)

    def _shortened(self, lead: str) -> Wording:
        caller, affiliation = self._gist.caller, self._gist.affiliation
        transcript = self._voicemail.profile.content == "transcript"
        name = self._carried(frame.spoken(caller)) if caller and not (transcript and caller.end) else ""
        phones, tail = self._tail(lead + (frame.heading(name) or self._network_name))
        names = [caller] if caller and name else []

        def room(head: str) -> int:
            free = self._capacity - self._measure(lead + head) - (self._measure(tail) + 1 if tail else 0)
            return free if self._longest_body is None else min(free, self._longest_body)

        head = frame.heading(name) or self._network_name
        if room(head) < 0:
            head, names = "", []
        if transcript or self._gist.method == "words":
            summary, kept = (self._beginning if transcript else self._best_words)(room(head))
        else:
            fuller = self._carried(frame.heading(frame.introduced(name, affiliation))) if names and affiliation else ""
            loss = self._chooser.score(room(head) - 1) - self._chooser.score(room(fuller) - 1)
            if affiliation and fuller and loss < self._affiliation_worth(names[0], affiliation):
                head, names = fuller, [*names, affiliation]
            summary, kept = self._best_phrases(room(head))
            if not summary:
                summary, kept = self._beginning(room(head))
        body = summary or GAP * (room(head) >= len(GAP))
        return Wording(_join(lead + head + body, tail), summary, [*names, *kept, *phones])

    def _affiliation_worth(self, caller: Name, affiliation: Name) -> float:
        """Where a caller is from matters more if it has a name of its own, or if the caller's may be misheard."""
        if self._voicemail.contact and fold(self._voicemail.contact).lower() in fold(affiliation.text).lower():
            return _LISTED_FIRM_WORTH
        confidence = min((word.confidence for word in self._speech.words[caller.start : caller.end]), default=1)
        proper = not affiliation.text.islower()
        return _AFFILIATION_WORTH * (2.5 if proper else 1) + FACT_WORTH * max(1 - confidence, _UNSURE * caller.doubtful)

    def _tail(self, start: str) -> tuple[list[Phone], str]:
        """As many numbers as leave room for a message. The first comes before all else, then the caller ID."""
        phones, origin, cut_off = self._gist.phones[: 10 * self._parts], self._origin, self._cut_off
        free = self._capacity - self._measure(start) - 1
        while True:
            tail = _join(self._call_back(phones), origin)
            tail = f"{cut_off} {tail}".strip()
            if len(phones) > 1 and self._measure(tail) > free - _BODY_SHARE * self._capacity:
                phones = phones[:-1]
            elif self._measure(tail) <= free:
                return phones, tail
            elif cut_off:
                cut_off = ""
            elif phones and phones[0].label:
                phones = [replace(phones[0], label="")]
            elif phones and origin:
                origin = ""
            elif self._measure(tail) > self._capacity // 2:
                phones = []
                origin = self._origin * (tail != self._origin)
            else:
                return phones, tail

    def _picked(self, picks: Sequence[Pick]) -> list[Term]:
        return [self._terms[pick.term] for pick in picks if pick.text]

    def _best_phrases(self, room: int) -> tuple[str, list[Term]]:
        """The chooser counts a stop and a space at the end, where the text has a stop, "..." or "?..."."""
        for budget in range(room + 1, -1, -1):
            picks = self._chooser.choose(budget)
            summary = write_phrases(self._terms, picks)
            if self._measure(summary) <= room:
                return summary, self._picked(picks)
        return "", []

    def _best_words(self, room: int) -> tuple[str, list[Term]]:
        picks = drop_words(self._terms, room - len(GAP), self._measure)
        summary = " ".join(shown(self._terms[pick.term], pick.text) for pick in picks)
        return summary + GAP * bool(picks), self._picked(picks)

    def _beginning(self, room: int) -> tuple[str, list[Term]]:
        """The message from its start, as far as fits and may end a phrase. An old value's retraction might not fit."""
        terms = [term for term in self._terms[: max(room, 0)] if term.text]
        terms = [replace(term, text=GAP, mark="", doubtful=False) if term.superseded else term for term in terms]
        used, end = len(GAP), 0
        for at, term in enumerate(terms):
            used += self._measure(shown(term))
            if used > room:
                break
            end = at + 1 if term.closing is not None and not term.superseded else end
            used += self._measure(term.mark) + 1
        kept = terms[:end]
        if not kept and terms and terms[0].text.isalpha() and room > 2 * len(GAP):  # A script with no spaces.
            return terms[0].text[: (room - len(GAP)) // max(map(self._measure, terms[0].text))] + GAP, terms[:1]
        return " ".join(shown(t) + (GAP if t is kept[-1] else t.mark) for t in kept), kept

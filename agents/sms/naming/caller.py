"""Each of these may improve on the name that the one before gives:

1. a second, surer mention of it;
2. the caller ID's name, for a word that sounds the same;
3. the caller's own spelling;
4. the contact that is listed for the caller ID, unless the caller is plainly someone else.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from agents.shared.names import ALIKE, RELATIONS, likeness, name_words
from agents.sms.naming.caller_id import contact_name, network_name
from agents.sms.naming.contact import take_listed_name
from agents.sms.naming.parts import Part, parts_of, proper_parts, respell, rewritten
from agents.sms.naming.repetition import take_surer_mention
from agents.sms.naming.spelling import find_spellings, take_spelling, without_letters
from schemas.speech import Word
from schemas.summary import Gist, Name
from schemas.voicemail import Voicemail

_BEFORE_A_ROLE = ("your", "the", "my", "a")
_TITLES_OF_A_SPOUSE = ("mr", "mrs", "ms", "miss")


def name_caller(gist: Gist, words: Sequence[Word], voicemail: Voicemail) -> Gist:
    contact, network = contact_name(voicemail), name_words(network_name(voicemail))
    if gist.affiliation:
        parts = parts_of(gist.affiliation, gist, words)
        respell(parts, [*name_words(contact), *network])
        gist, affiliation = rewritten(gist, gist.affiliation, parts)
        gist = replace(gist, affiliation=affiliation)
    # A forward may begin with the forwarder's own comment.
    unsaid = Name(contact, 0, 0) if contact and not voicemail.forwarded else None
    if not (heard := gist.caller):
        return replace(gist, caller=unsaid)
    parts = without_letters(parts_of(heard, gist, words))
    if unsaid and _is_role(parts):
        return _with_role(gist, heard, unsaid)
    if unsaid and heard.text.islower() and not all(word.text.islower() for word in words):
        return replace(gist, caller=unsaid)  # An ordinary word was heard in place of a name.
    for part in proper_parts(parts):
        take_surer_mention(part, words, heard.end)
    respell(parts, network)
    gist = _use_spellings(gist, parts, words)
    is_contact = take_listed_name(parts, name_words(contact))
    gist, caller = rewritten(gist, heard, parts)
    # "Mrs. Smith" may be calling from John Smith's phone.
    if is_contact and not (len(parts) == 2 and parts[0].text.lower().rstrip(".") in _TITLES_OF_A_SPOUSE):
        caller = replace(caller, text=contact, doubtful=False)
    return replace(gist, caller=caller)


def _is_role(parts: Sequence[Part]) -> bool:
    """As "Mom" and "your dentist" are."""
    return not (proper := proper_parts(parts)) or proper[0].text.lower() in _BEFORE_A_ROLE


def _with_role(gist: Gist, role: Name, contact: Name) -> Gist:
    """A role follows the contact's name, as an affiliation does. But Mom is not the contact "Dad"."""
    if contact.text.lower() not in RELATIONS:
        return replace(gist, caller=contact, affiliation=gist.affiliation or role)
    return replace(gist, caller=contact) if likeness(contact.text, role.text) >= ALIKE else gist


def _use_spellings(gist: Gist, parts: Sequence[Part], words: Sequence[Word]) -> Gist:
    """The gist that is returned keeps the letters themselves out of a shortened SMS."""
    proper, letters = proper_parts(parts), set[int]()
    for spelling in find_spellings(words, [part.text for part in proper], parts[-1].term.end) if proper else ():
        take_spelling(proper, spelling, words)
        letters.update(spelling.said)
    left_out = {"worth": None, "doubtful": False, "standalone": False}
    return replace(gist, terms=[replace(term, **left_out) if term.start in letters else term for term in gist.terms])

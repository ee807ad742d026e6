"""The `summary` stage: finds a transcript's facts and ranks its terms. The `sms` stage makes the cut."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from msgspec.structs import replace

from agents.agent import Stateless
from agents.shared.cards import mask_cards
from agents.shared.tagger import Tagging
from agents.summary.abbreviations import READABLE, TEXT_SPEAK
from agents.summary.caller import Introduction, find_caller
from agents.summary.cuts import english_cuts, punctuation_cuts
from agents.summary.foreign import foreign_caller, foreign_worths
from agents.summary.reading import read_speech
from agents.summary.slips import chance_of_old
from agents.summary.tokens import Kind, Token, is_proper, negated, phrase
from agents.summary.weights import Collection
from schemas.settings.summary import SummarySettings
from schemas.speech import Speech, Transcript
from schemas.summary import FACT_WORTH, Gist, Name, Summary, Term
from schemas.voicemail import Voicemail

_FACT_CHARACTERS = 30
"""So many characters that must be kept are worth one key fact."""
_USEFUL_SHARE = 0.4
"""How much of a word's worth comes from being useful, and not from being needed."""
_RARITY_SHARE = 0.7
_RARE_WORD_CHARACTERS = 16
"""The rarest word tells as much as so many characters of ordinary speech."""
_CHATTER = 0.08
"""A word that matters less than this is worth less than the room that it takes."""
_KEY_WORTH, _TOPIC_WORTH = 1.4, 0.8
"""What each word of a key term adds, in key facts, and what it adds again if that term is the topic."""
_MISLEADING = 3.0
"""Showing a value that no longer holds costs as much as leaving out so many key facts."""
_LEAST_BEST = 0.7
"""Every message has a point. Where the tagger sees none, its best guess is scaled up to this."""
_STANDALONE = (Kind.DAY, Kind.TIME, Kind.AMOUNT)


def _scaled(value: float | None) -> int | None:
    return None if value is None else round(value * FACT_WORTH)


def _name(tokens: Sequence[Token], span: range) -> Name | None:
    if not span:
        return None
    said = tokens[span.start : span.stop]
    return Name(phrase(said), said[0].start, said[-1].end, any(token.doubtful for token in said))


def _phrase_worths(tokens: Sequence[Token], collection: Collection) -> list[float]:
    """A word is worth its chance of being needed, times what it tells: more if it is long, rare and new."""
    chances = [(1 - _USEFUL_SHARE) * token.tags.keep + _USEFUL_SHARE * token.tags.useful for token in tokens]
    scale = max(1, _LEAST_BEST / (max(chances) + 1e-6))
    worths = []
    for token, chance in zip(tokens, chances, strict=True):
        needed = scale * chance * (1 - token.tags.skip) * (1 + token.confidence) / 2
        size = len(token.text) + 1
        told = (1 - _RARITY_SHARE) * size + _RARITY_SHARE * _RARE_WORD_CHARACTERS * collection.rarity(token)
        worths.append((needed * told - _CHATTER * size) / _FACT_CHARACTERS - _MISLEADING * chance_of_old(token))
    for at in _best_mentions(tokens):
        worths[at] += _key_worth(tokens[at])
    return worths


def _key_worth(token: Token) -> float:
    return _KEY_WORTH * token.tags.key + _TOPIC_WORTH * token.tags.topic


def _leads_to_number(tokens: Sequence[Token], at: int) -> bool:
    """As in "give me a call back on 555-0120". The SMS has its own word for that."""
    return tokens[at].tags.keep < 0.5 and any(token.kind is Kind.PHONE for token in tokens[at : at + 4])


def _best_mentions(tokens: Sequence[Token]) -> Iterable[int]:
    """A key term is worth having once, where it is likeliest to be in a good phrase."""
    places = (at for at in range(len(tokens)) if not _leads_to_number(tokens, at))
    ranked = sorted(places, key=lambda at: _key_worth(tokens[at]) * (1 + tokens[at].tags.useful))
    return {tokens[at].key: at for at in ranked}.values()


class SummaryAgent(Stateless[Transcript]):
    def __init__(
        self, settings: SummarySettings, tagger: Callable[[Sequence[str]], Tagging], collection: Collection
    ) -> None:
        self._settings = settings
        self._tagger = tagger
        self._collection = collection

    def process(self, record: Transcript) -> list[Summary]:
        # Recognition has masked card numbers already, but not in a written or an old transcript.
        speech, voicemail = replace(record.speech, words=mask_cards(record.speech.words)), record.voicemail
        if not speech.words:
            return [Summary(voicemail=voicemail, speech=speech, gist=Gist())]
        tagging = self._tagger([word.text for word in speech.words])
        gist = self._gist(speech, tagging, voicemail)
        return [Summary(voicemail=voicemail, speech=speech, gist=gist, assessment=tagging.assessment)]

    def _gist(self, speech: Speech, tagging: Tagging, voicemail: Voicemail) -> Gist:
        caller_id = None if voicemail.withheld else voicemail.caller_number
        tokens, phones, english = read_speech(speech, tagging.words, voicemail.profile.region, caller_id)
        if not tokens:
            return Gist()
        greeted = voicemail.subscriber_name
        introduction = find_caller(tokens, greeted) if english else Introduction(foreign_caller(tokens), range(0))
        return Gist(
            caller=_name(tokens, introduction.name),
            affiliation=_name(tokens, introduction.affiliation),
            phones=phones,
            wants_call=tagging.wants_call,
            terms=self._terms(tokens, introduction, english),
            method=self._settings.method,
        )

    def _term_weights(self, tokens: Sequence[Token]) -> list[float]:
        """The first paper's score: a weighted sum of its three factors."""
        settings, collection = self._settings, self._collection
        return [
            settings.confidence_weight * token.confidence
            + settings.frequency_weight * collection.rarity(token)
            + settings.entity_weight * collection.is_entity(tokens, at)
            for at, token in enumerate(tokens)
        ]

    def _terms(self, tokens: Sequence[Token], introduction: Introduction, english: bool) -> list[Term]:
        by_words = self._settings.method == "words"
        if by_words:
            worths = self._term_weights(tokens)
        else:
            worths = _phrase_worths(tokens, self._collection) if english else foreign_worths(tokens)
        cuts = english_cuts(tokens) if english else punctuation_cuts(tokens)
        abbreviations = {} if not english else TEXT_SPEAK if by_words else READABLE
        introduced, negation = set(chain(*introduction)), negated(tokens)
        doubts = _doubt_marks(tokens, introduction, english)
        terms: list[Term] = []
        for at, (token, worth, cut) in enumerate(zip(tokens, worths, cuts, strict=True)):
            apart = token.kind is Kind.PHONE or token.superseded or at in introduced
            terms.append(
                Term(
                    token.text,
                    token.mark,
                    token.start,
                    token.end,
                    worth=None if apart else _scaled(worth),
                    onset=cut.onset,
                    opening=_scaled(cut.opening),
                    closing=_scaled(cut.closing),
                    short=abbreviations.get(token.key),
                    doubtful=doubts[at],
                    standalone=token.kind in _STANDALONE and not (apart or token.doubtful or negation[at]),
                    skip=cut.skip,
                    superseded=token.superseded,
                )
            )
        return terms


def _doubt_marks(tokens: Sequence[Token], introduction: Introduction, english: bool) -> list[bool]:
    """Which tokens get "(?)": doubtful values, and the last word of a name that has a doubtful one."""
    named = [at in introduction.name or (english and is_proper(tokens, at)) for at in range(len(tokens))]
    marks, doubt = [], False
    for at, token in enumerate(tokens):
        doubt |= token.doubtful and (named[at] or token.kind is not Kind.WORD)
        name_goes_on = named[at] and not token.mark and at + 1 < len(tokens) and named[at + 1]
        marks.append(doubt and not name_goes_on)
        doubt &= name_goes_on
    return marks

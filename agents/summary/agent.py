"""The `summary` stage: finds a transcript's facts and ranks its terms. The `sms` stage makes the cut."""

import re
from collections.abc import Sequence
from itertools import chain

from agents.agent import Stateless
from agents.shared.encoder import Encoder
from agents.summary.abbreviations import READABLE, TEXT_SPEAK
from agents.summary.caller import Introduction, find_caller, find_foreign_caller, greeted, respell
from agents.summary.cuts import Cut, english_cuts, punctuation_cuts
from agents.summary.features import token_features
from agents.summary.foreign import foreign_worths
from agents.summary.lexicon import ALARMS, CALL_VERBS, INTERJECTIONS, words
from agents.summary.model import SummaryModel
from agents.summary.reading import mend, read_values
from agents.summary.rivals import clause_end
from agents.summary.scorer import Scores, score
from agents.summary.superseded import find_superseded
from agents.summary.tokens import Kind, Token, is_proper, key_at, negated, phrase, sentence_numbers, spell
from agents.summary.weights import Collection
from schemas.settings.summary import SummarySettings
from schemas.speech import Speech, Transcript
from schemas.summary import FACT_WORTH, Gist, Name, Onset, Summary, Term
from schemas.voicemail import Voicemail

_CONTEXT_WORTH = 0.07
"""What a word is worth for being in the clause of a key fact, so that spare room goes to whole statements."""
_CHATTER = 0.05
"""A word less likely than this to be in such a clause is worth less than the room that it takes."""
_LEAST_FACTS = 2
"""Every message has a point. Where the scorer sees little, its guesses are scaled up to about this many facts."""
_RARITY_WORTH = 0.08
"""What the rarest word is worth by the first paper's weight alone, in case the scorer overlooks it."""
_VALUE_WORTH = 0.1
"""What a value is worth by itself: it is what a reader would otherwise have to listen for and write down."""
_WARNING_WORTH = 0.4
"""The same for a word such as "ambulance", and for a "don't" that forbids something: the worst things to lose."""
_REVISION_WORTH = 0.6
"""The same for a value that replaces another. With the old one left out, the SMS must not lose this one too."""
_REASSURING = words("worry panic hesitate be know think mind ask judge laugh feel get miss rush")
_ANNOUNCING = CALL_VERBS | {"me", "us"}
_LEAD = 10
"""The first words get up to half as much again: what follows them rarely makes sense alone."""
_PLEASANTRY = re.compile(
    r"(?:(?:and|so|well|i|i'm|we|it was|it's|really|just) )*"
    r"(?:(?:hope|hoping|trust) (?!to |you can|you could|you'll|we can|that you)"
    r"|how(?:'s| is| are| was| have| about this)"
    r"|(?:sorry|apologies) (?:to (?:bother|call|ring|wake|disturb|trouble)|for the|about the)|know you're busy"
    r"|thanks? (?:you )?(?:so much|again|a lot|kindly)|(?:nice|lovely|great|good) (?:to )?(?:see|meet|chat|talk|speak)"
    r"|have a (?:good|great|nice|lovely)|take care|talk soon|love you|bye\b)"
)
"""How a clause begins that is only good manners."""
_PRECISE = (Kind.TIME, Kind.AMOUNT, Kind.REFERENCE)
_STANDALONE = (Kind.DAY, Kind.TIME, Kind.AMOUNT)


def _scaled(value: float | None) -> int | None:
    return None if value is None else round(value * FACT_WORTH)


def _name(tokens: Sequence[Token], span: range) -> Name | None:
    if not span:
        return None
    said = tokens[span.start : span.stop]
    return Name(phrase(said), said[0].start, said[-1].end, any(token.doubtful for token in said))


def _wants_call(tokens: Sequence[Token]) -> bool:
    """False if the caller speaks of calling only to say not to: "no need to call back"."""
    negation = negated(tokens)
    mentions = [
        negation[at] and not any(token.key in ("hesitate", "forget") for token in tokens[max(at - 3, 0) : at])
        for at, token in enumerate(tokens)
        if token.key in ("call", "ring")
    ]
    return not mentions or not all(mentions)


class SummaryAgent(Stateless[Transcript]):
    def __init__(self, settings: SummarySettings, model: SummaryModel, encoder: Encoder) -> None:
        self._settings = settings
        self._model = model
        self._encoder = encoder

    def process(self, record: Transcript) -> list[Summary]:
        return [
            Summary(voicemail=record.voicemail, speech=record.speech, gist=self.gist(record.speech, record.voicemail))
        ]

    def gist(self, speech: Speech, voicemail: Voicemail) -> Gist:
        known = not voicemail.withheld
        reading = read_values(speech, voicemail.profile.region, voicemail.caller_number if known else None)
        tokens, phones, english = reading
        if not tokens:
            return Gist()
        if english:
            layers = self._encoder.layers([word.text for word in speech.words])
            tokens, phones, _ = mend(reading, find_superseded(tokens, layers, self._model.judges))
            if not tokens:
                return Gist()
            features = token_features(tokens, layers, self._model.collection)
            scores = score(self._model.layers, features, sentence_numbers(tokens))
            introduction, cuts = find_caller(tokens, scores), english_cuts(tokens)
        else:
            scores, introduction, cuts = None, find_foreign_caller(tokens), punctuation_cuts(tokens)
        introduction = introduction or Introduction(range(0), range(0))
        for at in chain(*introduction) if known and voicemail.caller_name else ():
            tokens[at] = respell(tokens[at], voicemail.caller_name or "")
        if self._settings.method == "words":
            worths = self._term_weights(tokens)
        else:
            worths = _fact_worths(tokens, scores, self._model.collection) if scores else foreign_worths(tokens)
        return Gist(
            caller=_name(tokens, introduction.name),
            affiliation=_name(tokens, introduction.affiliation),
            phones=phones,
            wants_call=_wants_call(tokens),
            terms=self._terms(tokens, worths, cuts, introduction, english),
            revised=any(token.stale for token in tokens),
            method=self._settings.method,
        )

    def _term_weights(self, tokens: Sequence[Token]) -> list[float]:
        """The first paper's score: a weighted sum of its three factors."""
        settings, collection = self._settings, self._model.collection
        return [
            settings.confidence_weight * token.confidence
            + settings.frequency_weight * collection.rarity(token)
            + settings.entity_weight * collection.is_entity(tokens, at)
            for at, token in enumerate(tokens)
        ]

    def _terms(
        self, tokens: Sequence[Token], worths: list[float], cuts: list[Cut], introduction: Introduction, english: bool
    ) -> list[Term]:
        abbreviations = {} if not english else TEXT_SPEAK if self._settings.method == "words" else READABLE
        introduced, negation = set(chain(*introduction, greeted(tokens))), negated(tokens)
        named = [at in introduction.name or (english and is_proper(tokens, at)) for at in range(len(tokens))]
        terms: list[Term] = []
        doubt = False
        for at, (token, worth, cut) in enumerate(zip(tokens, worths, cuts, strict=True)):
            apart = token.kind is Kind.PHONE or token.stale or at in introduced
            doubt |= token.doubtful and (named[at] or token.kind is not Kind.WORD)
            name_goes_on = named[at] and not token.mark and at + 1 < len(tokens) and named[at + 1]
            topic = at - 1 in introduced and token.key in ("about", "regarding")
            optional = cut.optional and not apart and self._settings.method == "phrases"
            terms.append(
                Term(
                    token.text,
                    token.mark,
                    token.start,
                    token.end,
                    worth=None if apart else _scaled(worth),
                    onset=max(cut.onset, Onset.CLAUSE) if topic else cut.onset,
                    opening=_scaled(_CONTEXT_WORTH if topic else cut.opening),
                    closing=_scaled(cut.closing),
                    short="" if optional else abbreviations.get(token.key),
                    doubtful=doubt and not name_goes_on,
                    standalone=token.kind in _STANDALONE and not (apart or token.doubtful or negation[at]),
                )
            )
            doubt &= name_goes_on
        return terms


def _forbids(tokens: Sequence[Token], at: int) -> bool:
    """Whether this is the verb of a "don't" that tells the subscriber what not to do."""
    start = at - 1 - (key_at(tokens, at - 1) == "not")
    if spell(tokens[max(start, 0) : at]) not in ("don't", "do not") or tokens[at].key in _REASSURING:
        return False
    return start == 0 or bool(tokens[start - 1].mark) or tokens[start - 1].key in ("please", "so", "and", "but", "just")


def _pleasantries(tokens: Sequence[Token]) -> set[int]:
    """The tokens of clauses such as "hope the kids are well", unless they hold a value or go on with "but"."""
    found: set[int] = set()
    start = 0
    while start < len(tokens):
        end = clause_end(tokens, start)
        clause = tokens[start:end]
        if _PLEASANTRY.match(spell(clause)) and all(t.kind not in _PRECISE and t.key != "but" for t in clause):
            found.update(range(start, end))
        start = end
    return found


def _fact_worths(tokens: Sequence[Token], scores: Scores, collection: Collection) -> list[float]:
    """The share of a key fact that each token is expected to be. A few priors add to it; doubt takes away."""
    worths: list[float] = (
        scores.fact * max(1, _LEAST_FACTS / (scores.fact.sum() + 0.1)) + _CONTEXT_WORTH * (scores.context - _CHATTER)
    ).tolist()
    for at, token in enumerate(tokens):
        exclaimed = bool(token.mark) and (at == 0 or bool(tokens[at - 1].mark))
        worths[at] += 0 if exclaimed else _RARITY_WORTH * collection.rarity(token) ** 2
        worths[at] += _VALUE_WORTH * (token.kind in _PRECISE) + _REVISION_WORTH * token.revised
        worths[at] += _WARNING_WORTH * (token.key in ALARMS or _forbids(tokens, at))
        worths[at] *= (1 + token.confidence) / 2 * (1 + _LEAD / (2 * _LEAD + at))
        if token.key in _ANNOUNCING and any(later.kind is Kind.PHONE for later in tokens[at : at + 5]):
            worths[at] = -4 * _CONTEXT_WORTH  # The SMS has a "Call" of its own.
        elif token.key in INTERJECTIONS and worths[at] < _CONTEXT_WORTH:
            worths[at] = -_CONTEXT_WORTH / 5
    for at in _pleasantries(tokens):
        worths[at] = float(scores.fact[at]) / 2 - _CONTEXT_WORTH / 5
    return worths

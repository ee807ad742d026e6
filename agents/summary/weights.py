"""The first paper's term weights (its section 4): confidence, collection frequency and named entities."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from agents.shared.names import RELATIONS, TITLES
from agents.shared.tagger import Tags
from agents.summary.lexicon import DAY_PARTS, NUMBERED_PLACES, STREETS
from agents.summary.reading import read_speech
from agents.summary.tokens import Kind, Token, is_proper
from schemas.speech import Speech

_LISTED = RELATIONS | TITLES | DAY_PARTS | NUMBERED_PLACES | STREETS - {"way", "close", "place"}


@dataclass(frozen=True)
class Collection:
    """What a collection of messages says about its terms."""

    messages: int
    counts: Mapping[str, int]
    """In how many messages each term occurs. A term that occurs in only one is left out, as an unseen one is."""
    entities: frozenset[str]
    """Terms that are mostly written as proper names. The list finds them in text that has no capitals."""

    @classmethod
    def count(cls, messages: Iterable[Speech]) -> Self:
        counts: Counter[str] = Counter()
        proper: Counter[str] = Counter()
        total = 0
        for speech in messages:
            tokens = read_speech(speech, [Tags()] * len(speech.words), "US").tokens
            total += 1
            counts.update({token.key for token in tokens if token.kind is Kind.WORD})
            proper.update({token.key for at, token in enumerate(tokens) if is_proper(tokens, at)})
        entities = frozenset(key for key, count in proper.items() if 2 * count > counts[key])
        return cls(total, {key: count for key, count in counts.items() if count > 1}, entities)

    def rarity(self, token: Token) -> float:
        """Equation 2, log(N / n), divided by log N so that it lies between 0 and 1."""
        return 1 - math.log(self.counts.get(token.key, 1)) / math.log(max(self.messages, 2))

    def is_entity(self, tokens: Sequence[Token], at: int) -> bool:
        token = tokens[at]
        listed = token.key in _LISTED or token.key in self.entities
        return listed or token.kind is not Kind.WORD or is_proper(tokens, at)

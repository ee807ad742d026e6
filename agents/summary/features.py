"""What the scorer sees of each token: the encoder's view of it in context, the paper's weights, and its place."""

from collections.abc import Sequence

import numpy as np

from agents.shared.encoder import Vectors
from agents.summary import lexicon
from agents.summary.tokens import Kind, Token, is_proper, key_at, negated, sentence_numbers, starts_sentence
from agents.summary.weights import Collection

_CLASSES = (
    lexicon.FUNCTION_WORDS,
    lexicon.PREPOSITIONS,
    lexicon.NEGATORS,
    lexicon.RELATIONS,
    lexicon.GREETINGS,
    lexicon.words("it's is name's i'm only"),
    lexicon.words("here speaking calling again"),
    lexicon.words("from at with in"),
    lexicon.words("my your our"),
    lexicon.words("please need needs can could would kindly"),
)


def token_features(tokens: Sequence[Token], layers: Vectors, collection: Collection) -> Vectors:
    """One row a token. `layers` is the encoder's (layer, word, width) for the words that the tokens came from."""
    sentences, negation = sentence_numbers(tokens), negated(tokens)
    questions = {number for number, token in zip(sentences, tokens, strict=True) if token.mark == "?"}
    seen: set[str] = set()
    kinds: set[Kind] = set()
    rows = []
    for at, token in enumerate(tokens):
        rows.append(
            [
                collection.rarity(token),
                collection.is_entity(tokens, at),
                is_proper(tokens, at),
                token.capitalised,
                starts_sentence(tokens, at),
                token.mark == ",",
                token.ends_sentence,
                sentences[at] in questions,
                negation[at],
                token.key in seen,
                token.kind in kinds,
                token.key.endswith("'s"),
                key_at(tokens, at - 1) == "is" and key_at(tokens, at - 2) in ("this", "name", "it"),
                at / len(tokens),
                8 / (8 + at),
                8 / (7 + len(tokens) - at),
                1 / (1 + sentences[at]),
                40 / (40 + len(tokens)),
                *(token.kind is kind for kind in Kind),
                *(token.key in members for members in _CLASSES),
            ]
        )
        seen.add(token.key)
        kinds.add(token.kind)
    encoded = layers[:, [token.start for token in tokens]]
    return np.hstack([*encoded, 3 * np.array(rows, np.float32)])  # Scaled up, as they are few beside the encoder's.

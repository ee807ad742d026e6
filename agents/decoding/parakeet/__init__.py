"""The default recogniser: a transducer for the wording, checked by a CTC model where transducers tend to fail.

Start at `recogniser`. It runs `transducer` greedily, with `language` barring other alphabets, and `evidence` turns the
steps into scored words. Gaps and dictated `numbers` are then decoded again by `rescoring`, with `ctc` and, in a
dispute, `beam`. `pieces` is the SentencePiece spelling that both models use.
"""

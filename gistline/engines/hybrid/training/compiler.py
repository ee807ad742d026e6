"""Compiles a language model and its words' pronunciations into the graph that the search walks."""

from typing import NamedTuple

import numpy as np

from agents.decoding.hybrid.phones import PHONES, SILENCE, Ints
from agents.decoding.hybrid.recogniser import LexiconEntry
from agents.decoding.hybrid.search import Graph
from agents.shared.ngrams import END, START, UNKNOWN, Floats, NgramModel
from gistline.engines.hybrid.training.language import grams, places
from gistline.engines.hybrid.training.lexicon import JOINER, entry_pronunciations

_PAUSE = LexiconEntry((), ((SILENCE,),))
"""Both a pause inside a sentence, which keeps its context, and the end of one, after which another may start."""
_PAUSE_LOG_PROB = np.log(0.3)


class _Arcs(NamedTuple):
    """From a context, by a symbol, to a context."""

    sources: Ints
    symbols: Ints
    log_probs: Floats
    targets: Ints


def _lexicon(model: NgramModel) -> tuple[list[LexiconEntry], Ints]:
    """The entries in the order of the vocabulary, and where each symbol's begin."""
    entries, firsts = [], [0]
    for symbol in model.vocabulary.symbols:
        if symbol == END:
            entries.append(_PAUSE)
        elif symbol not in (START, UNKNOWN):
            entries += [LexiconEntry(tuple(symbol.split(JOINER)), phones) for phones in entry_pronunciations(symbol)]
        firsts.append(len(entries))
    return entries, np.array(firsts)


def _contexts(model: NgramModel) -> tuple[_Arcs, Ints, Floats, int]:
    """The model as an automaton: its arcs, each context's shorter one and back-off weight, and the first context.

    The contexts are the empty one, and then the n-grams of each level but the last.
    """
    levels, size = grams(model), len(model.vocabulary)
    firsts = np.cumsum([0, 1, *map(len, levels[:-1])])
    start_id, end_id = model.vocabulary.ids([START, END])

    def context(rows: Ints) -> Ints:
        rows = rows[:, max(rows.shape[1] - model.order + 1, 0) :]
        return np.asarray(firsts[rows.shape[1]] + places(model, rows))

    start, every = int(context(np.array([[start_id]]))[0]), np.arange(firsts[-1])
    arcs = [_Arcs(every, np.full(len(every), end_id), np.full(len(every), _PAUSE_LOG_PROB), every)]
    for first, level, rows in zip(firsts, model.levels, levels, strict=False):
        targets = np.where(rows[:, -1] == end_id, start, context(rows))
        arcs.append(_Arcs(first + level.keys // size, rows[:, -1], level.log_probs, targets))
    shorter = np.concatenate([[-1], *(context(rows[:, 1:]) for rows in levels[:-1])])
    log_backoffs = np.concatenate([level.log_backoffs for level in model.levels])
    return _Arcs(*map(np.concatenate, zip(*arcs, strict=True))), shorter, log_backoffs, start


def compile_graph(model: NgramModel) -> tuple[list[LexiconEntry], Graph]:
    lexicon, firsts = _lexicon(model)
    arcs, shorter, log_backoffs, start = _contexts(model)
    flat = [[phone for word in entry.phones for phone in word] for entry in lexicon]
    spellings = np.full((len(flat), max(map(len, flat))), -1, np.int8)
    for row, phones in zip(spellings, flat, strict=True):
        row[: len(phones)] = phones

    # Each arc becomes an ending for each pronunciation of its symbol.
    variants = np.diff(firsts)[arcs.symbols]
    arc = np.repeat(np.arange(len(variants)), variants)
    entries = firsts[arcs.symbols[arc]] + np.arange(len(arc)) - (np.cumsum(variants) - variants)[arc]
    log_probs, nodes = arcs.log_probs[arc], arcs.sources[arc]

    # All the trees grow together, a phone at a time, and each ending moves down to its node.
    count = len(shorter)
    parents, phones_at, outlooks = [], [np.full(count, SILENCE)], [np.zeros(count)]
    for column in spellings.T:
        going = np.flatnonzero(column[entries] >= 0)
        keys, below = np.unique(nodes[going] * len(PHONES) + column[entries[going]], return_inverse=True)
        best = np.full(len(keys), -np.inf)
        np.maximum.at(best, below, log_probs[going])
        parents.append(keys // len(PHONES))
        phones_at.append(keys % len(PHONES))
        outlooks.append(best)
        nodes[going], count = count + below, count + len(keys)

    order, every = np.lexsort((-log_probs, nodes)), np.arange(count + 1)
    return lexicon, Graph(
        phones=np.concatenate(phones_at),
        outlooks=np.concatenate(outlooks).astype(np.float32),
        children=len(shorter) + np.searchsorted(np.concatenate(parents), every),
        endings=np.searchsorted(nodes[order], every),
        entries=entries[order],
        log_probs=log_probs[order].astype(np.float32),
        successors=arcs.targets[arc][order],
        shorter=shorter,
        log_backoffs=log_backoffs.astype(np.float32),
        start=start,
    )

"""Time-synchronous Viterbi beam search, by token passing over a graph of phones.

The graph has a tree of pronunciations for each context of the language model, holding the words seen in that context,
and a back-off arc from its root to the tree of the next shorter context. Each node knows the probability of the best
word below it, so a token pays for its word as early as can be known. A token is in one state of a node's phone HMM
(see `alignment`), and points into a trace of the words that it has finished.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from agents.decoding.hybrid.phones import SILENCE, Ints
from agents.shared.signals import Floats

Doubles = NDArray[np.float64]


class Graph(NamedTuple):
    """Nodes are numbered so that a node's children are a run. Roots come first; they take no frames."""

    phones: Ints
    """By node."""
    outlooks: Floats
    """By node: the language model look-ahead, which is the log probability of the likeliest word below it."""
    children: Ints
    """By node, and one more: its first child."""
    endings: Ints
    """By node, and one more: the first of the word endings at it, which is the likeliest."""
    entries: Ints
    """By ending: its lexicon entry."""
    log_probs: Floats
    """By ending."""
    successors: Ints
    """By ending: the root of the context that it leads to."""
    shorter: Ints
    """By root: the root that it backs off to, or -1."""
    log_backoffs: Floats
    """By root."""
    start: int
    """The root for the start of a sentence."""


class Weights(NamedTuple):
    language: float
    """Scales the language model's log probabilities."""
    word_penalty: float
    beam: float
    """Tokens further than this below a frame's best are dropped."""
    most_tokens: int


class Ending(NamedTuple):
    """A finished word. It began where the one before it ended."""

    entry: int
    end: int
    """The frame after its last."""


_NODE, _STATE, _TRACE = range(3)
"""A token's columns. Its trace is the row of its last finished word, or -1."""
_BEFORE, _ENTRY, _END = range(3)
"""A trace's columns."""
_BLOCK = 64
"""The trace is rid of dead ends after this many frames."""

_Move = tuple[int, int, int, float]
"""A token's columns, then its score."""


@njit(cache=True, nogil=True)
def _recombine(moves: list[_Move], weights: Weights) -> tuple[Ints, Doubles]:
    """Keep the best move into each state, and of those the best few. Scores come out relative to the very best."""
    best = -np.inf
    for move in moves:
        best = max(best, move[3])
    tokens, scores, count = np.empty((len(moves), 3), np.int64), np.empty(len(moves)), 0
    mask = 2 ** int(np.log2(len(moves)) + 2) - 1
    table = np.full(mask + 1, -1, np.int32)
    for node, state, trace, score in moves:
        if score < best - weights.beam:
            continue
        slot = ((node * 16 + state) * 2654435761 >> 15) & mask
        while table[slot] >= 0 and (tokens[table[slot], _NODE] != node or tokens[table[slot], _STATE] != state):
            slot = (slot + 1) & mask
        if table[slot] < 0:
            table[slot], count = count, count + 1
        elif scores[table[slot]] >= score - best:
            continue
        at = table[slot]
        tokens[at, _NODE], tokens[at, _STATE], tokens[at, _TRACE], scores[at] = node, state, trace, score - best
    return tokens[:count], scores[:count]


@njit(cache=True, nogil=True)
def _floor(scores: Doubles, weights: Weights) -> float:
    """Histogram pruning: the beam, narrowed until about `most_tokens` are within it."""
    counts = np.zeros(101, np.int64)
    for score in scores:
        counts[int(-score / weights.beam * 100)] += 1
    step, total = 0, 0
    while step < 100 and total < weights.most_tokens:
        step, total = step + 1, total + counts[step]
    return -weights.beam * step / 100


@njit(cache=True, nogil=True)
def _advance(
    graph: Graph,
    durations: Ints,
    weights: Weights,
    tokens: Ints,
    scores: Doubles,
    emissions: Floats,
    frame: int,
    row: int,
) -> tuple[Ints, Doubles, Ints]:
    """Consume emissions from `frame` on. Gives the tokens after them, and the trace's rows from `row` on.

    It is the search's inner loop, so its three steps stay in one compiled function.
    """
    phones, outlooks, children, endings = graph.phones, graph.outlooks, graph.children, graph.endings
    roots, scale = len(graph.shorter), weights.language
    rows = [(0, 0, 0) for _ in range(0)]  # Empty lists, whose types Numba can see.
    forks = [(0, 0, 0.0) for _ in range(0)]
    moves = [(0, 0, 0, 0.0) for _ in range(0)]
    for emitted in emissions:
        floor, leader = _floor(scores, weights), tokens[scores.argmax(), _NODE]
        next_floor = emitted[phones[leader]] + floor if leader >= roots else -np.inf
        # 1. Each token moves on within its phone. One that has reached the last state may also leave: it becomes a
        # fork at its own node, and at the next context's root for each word that ends there.
        for token in range(len(tokens)):
            node, state, trace = tokens[token, _NODE], tokens[token, _STATE], tokens[token, _TRACE]
            if scores[token] < floor:
                continue
            last = durations[phones[node]] - 1 if node >= roots else 0
            if node >= roots:
                moves.append((node, min(state + 1, last), trace, scores[token] + emitted[phones[node]]))
            if state == last:
                unweighted = scores[token] - scale * outlooks[node]
                forks.append((node, trace, unweighted))
                for ending in range(endings[node], endings[node + 1]):
                    score = (
                        unweighted + scale * graph.log_probs[ending] - weights.word_penalty * (phones[node] != SILENCE)
                    )
                    if score >= floor:
                        forks.append((graph.successors[ending], row + len(rows), score))
                        rows.append((trace, graph.entries[ending], frame))
        # 2. Each fork enters the first state of its node's children. A root also backs off to the shorter context.
        while forks:
            node, trace, unweighted = forks.pop()
            for child in range(children[node], children[node + 1]):
                score = unweighted + scale * outlooks[child] + emitted[phones[child]]
                if score >= next_floor:
                    moves.append((child, 0, trace, score))
            if node < roots and graph.shorter[node] >= 0:
                forks.append((graph.shorter[node], trace, unweighted + scale * graph.log_backoffs[node]))
        # 3. Of the moves into the same state, the best survives.
        tokens, scores = _recombine(moves, weights)
        moves.clear()
        frame += 1
    added = np.empty((len(rows), 3), np.int64)
    for at, (before, entry, end) in enumerate(rows):
        added[at, _BEFORE], added[at, _ENTRY], added[at, _END] = before, entry, end
    return tokens, scores, added


@njit(cache=True, nogil=True)
def _reachable(trace: Ints, tokens: Ints) -> NDArray[np.bool_]:
    reached = np.zeros(len(trace), np.bool_)
    for row in tokens[:, _TRACE]:
        while row >= 0 and not reached[row]:
            reached[row], row = True, trace[row, _BEFORE]
    return reached


class Search(NamedTuple):
    """A search that has heard some frames. It never changes, so one can look ahead from it and come back."""

    graph: Graph
    durations: Ints
    """Each phone's minimum, in frames."""
    weights: Weights
    tokens: Ints
    scores: Doubles
    trace: Ints
    frames: int

    @classmethod
    def begin(cls, graph: Graph, durations: Ints, weights: Weights) -> "Search":
        return cls(
            graph, durations, weights, np.array([[graph.start, 0, -1]]), np.zeros(1), np.zeros((0, 3), np.int64), 0
        )

    def advance(self, log_likelihoods: Floats) -> "Search":
        tokens, scores, trace = self.tokens, self.scores, self.trace
        for at in range(0, len(log_likelihoods), _BLOCK):
            block, frame = log_likelihoods[at : at + _BLOCK], self.frames + at
            tokens, scores, added = _advance(
                self.graph, self.durations, self.weights, tokens, scores, block, frame, len(trace)
            )
            trace = np.vstack([trace, added])
            kept = _reachable(trace, tokens)
            renumbered = np.append(np.cumsum(kept) - 1, -1)
            trace = trace[kept]
            trace[:, _BEFORE], tokens[:, _TRACE] = renumbered[trace[:, _BEFORE]], renumbered[tokens[:, _TRACE]]
        return self._replace(tokens=tokens, scores=scores, trace=trace, frames=self.frames + len(log_likelihoods))

    def best(self) -> list[Ending]:
        """The likeliest words if the speech ends here. If no word can end here, the one under way is left out."""
        graph, (nodes, states, rows) = self.graph, self.tokens.T
        leader, path = self.scores.argmax(), []
        ending_tokens = np.flatnonzero(
            (states == self.durations[graph.phones[nodes]] - 1) & (graph.endings[nodes] < graph.endings[nodes + 1])
        )
        if len(ending_tokens):
            ends = nodes[ending_tokens]
            endings = graph.endings[ends]
            finished = self.scores[ending_tokens] + self.weights.language * (
                graph.log_probs[endings] - graph.outlooks[ends]
            )
            leader = ending_tokens[finished.argmax()]
            path.append(Ending(int(graph.entries[endings[finished.argmax()]]), self.frames))
        row, trace = rows[leader], self.trace.tolist()
        while row >= 0:
            row, entry, end = trace[row]
            path.append(Ending(entry, end))
        return path[::-1]

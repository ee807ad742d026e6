"""Fine-tunes the tagger. A run that is stopped carries on from its last checkpoint, to the same result."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from agents.shared.tagger import ANSWERS, ATTENTION, Tags, windows, word_pieces
from gistline.engines.shared.graph import writing
from gistline.engines.shared.runtime import load_network
from gistline.engines.text import roberta
from gistline.engines.text.tagger import load_tokenizer, save_adapter
from gistline.engines.text.training.examples import Example
from gistline.engines.text.training.network import TunedLayers
from gistline.engines.text.training.targets import Targets, targets_of
from gistline.terminal.progress import Progress
from schemas.errors import BadInputError

_BATCH = 10
_RATE = 1e-3
"""At twice this, the encoder can collapse and give every word the same output."""
_RATE_FROM_ADAPTER = 6e-4
_WARM_UP_STEPS = 40
_REPORTS = 20
_CHECKPOINT_SECONDS = 120
_TAG_WEIGHTS = Tags(
    keep=1,
    useful=0.5,
    opens=1.5,
    closes=1.5,
    skip=1,
    caller=2,
    struck=2,
    old=3,
    phone=1.5,
    amendment=3,
    label=2,
    key=2,
    topic=3,
)
"""Rare tags weigh more, or the encoder would spend little on them."""
_ANSWER_WEIGHTS = {"priority": 16, "category": 10, "spam": 10, "no_call": 4}
"""Each answer counts as this many words."""

Say = Callable[[str], None]


class TrainingExample(NamedTuple):
    targets: Targets
    sizes: list[int]
    """The pieces in each word."""
    windows: list[tuple[list[int], slice]]


def train_tagger(
    examples: Sequence[Example], start: roberta.Adapter | None, epochs: float, folder: Path, work: Path, say: Say
) -> int:
    """Carry on from the adapter `start`, or else begin with the base model. `work` holds what a rerun can use.

    This writes the new adapter to `folder`, and returns how many messages taught it.
    """
    taught = _prepare(examples)
    if not taught:
        raise BadInputError("None of the messages has a label that the tagger can learn from.")
    folder.mkdir(parents=True, exist_ok=True)
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    torch.set_num_threads(1)  # The int8 products keep to one core, and idle threads would only spin.
    torch.manual_seed(0)
    with roberta.base_weights() as base:
        _store_frozen_states(taught, base, work)
        model = TunedLayers(base, work, _prior_logits(taught))
    if start:
        model.load_state_dict({name: torch.from_numpy(array) for name, array in start.items()})
    _fit(model, taught, epochs, _RATE_FROM_ADAPTER if start else _RATE, work, say)
    save_adapter({name: value.numpy() for name, value in model.state_dict().items()}, folder)
    return len(taught)


def _prepare(examples: Sequence[Example]) -> list[TrainingExample]:
    tokenizer, taught = load_tokenizer(roberta.tokenizer_file()), []
    for targets in map(targets_of, examples):
        if targets.answers or not np.isnan(targets.tags).all():
            pieces = word_pieces(tokenizer, targets.words)
            taught.append(TrainingExample(targets, list(map(len, pieces)), list(windows(pieces))))
    return taught


def _prior_logits(taught: Sequence[TrainingExample]) -> Tensor:
    """The log odds of each tag. Starting from them, the encoder need not bend to learn how rare most tags are."""
    tags = torch.from_numpy(np.concatenate([example.targets.tags for example in taught]))
    return tags.nanmean(0).nan_to_num().logit(1e-3)


def _states_file(work: Path, ids: list[int]) -> Path:
    return work / f"{hashlib.sha256(repr((roberta.FROZEN_LAYERS, ids)).encode()).hexdigest()[:24]}.npy"


def _store_frozen_states(taught: Sequence[TrainingExample], base: roberta.BaseWeights, work: Path) -> None:
    """The lower layers give the same output in every epoch, so each window passes through them once."""
    missing = [ids for example in taught for ids, _ in example.windows if not _states_file(work, ids).exists()]
    with TemporaryDirectory(dir=work) as scratch, Progress("Reading messages", len(missing)) as progress:
        path, partial = Path(scratch, "frozen.onnx"), Path(scratch, "states.npy")
        with writing(path) as graph:
            graph.output("states", roberta.encode(graph, base, roberta.embed(graph, base), roberta.FROZEN_LAYERS, {}))
        network = load_network(path)
        for ids in missing:
            np.save(partial, network(ids=np.array(ids, np.int64))[0][0].astype(np.float16))
            partial.replace(_states_file(work, ids))
            progress.advance()


def _fit(
    model: TunedLayers, taught: Sequence[TrainingExample], epochs: float, rate: float, work: Path, say: Say
) -> None:
    """AdamW, at a rate that rises briefly and then falls to zero."""
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(taught)) for _ in range(math.ceil(epochs))])
    batches = np.array_split(order[: math.ceil(epochs * len(taught))], math.ceil(epochs * len(taught) / _BATCH))
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    checkpoint, done = work / f"{_fingerprint(model, taught, epochs)}.checkpoint", 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        model.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    saved_at, losses = time.monotonic(), list[float]()
    with Progress("Fine-tuning", len(batches) - done) as progress:
        for step, batch in enumerate(batches[done:], done + 1):
            optimiser.param_groups[0]["lr"] = rate * min(step / _WARM_UP_STEPS, 1 - step / (len(batches) + 1))
            loss = _loss(model, [taught[at] for at in batch], work)
            torch.autograd.backward(loss)
            losses.append(loss.item())
            if len(losses) >= len(batches) / _REPORTS:
                say(f"Step {step:,} of {len(batches):,}: loss {np.mean(losses):.3f}")
                losses.clear()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            optimiser.zero_grad()
            if time.monotonic() - saved_at >= _CHECKPOINT_SECONDS:
                torch.save((step, model.state_dict(), optimiser.state_dict()), work / "partial")
                (work / "partial").replace(checkpoint)
                saved_at = time.monotonic()
            progress.advance()


def _fingerprint(model: TunedLayers, taught: Sequence[TrainingExample], epochs: float) -> str:
    """A checkpoint serves only the run that wrote it."""
    digest = hashlib.sha256(repr((epochs, _BATCH, _RATE, _TAG_WEIGHTS, _ANSWER_WEIGHTS)).encode())
    digest.update(model.output.weight.detach().numpy().tobytes())
    for example in taught:
        digest.update(repr((example.windows, example.targets.answers)).encode() + example.targets.tags.tobytes())
    return digest.hexdigest()[:24]


def _loss(model: TunedLayers, batch: Sequence[TrainingExample], work: Path) -> Tensor:
    states = [torch.from_numpy(np.load(_states_file(work, ids))) for example in batch for ids, _ in example.windows]
    outputs, total = iter(model(states)), torch.zeros(())
    for example in batch:
        by_piece = torch.cat([next(outputs)[own] for _, own in example.windows])
        total = total + _message_loss(by_piece, example)
    return total / (64 * len(batch))  # About the words in a batch.


def _message_loss(by_piece: Tensor, example: TrainingExample) -> Tensor:
    """Cross-entropy of the tags and the answers, pooled as `Tagger` pools them."""
    logits = torch.segment_reduce(by_piece, "mean", lengths=torch.tensor(example.sizes))
    tags = torch.from_numpy(example.targets.tags)
    weights = torch.tensor(_TAG_WEIGHTS) * ~tags.isnan()
    loss = functional.binary_cross_entropy_with_logits(
        logits[:, :ATTENTION], tags.nan_to_num(), weights, reduction="sum"
    )
    pooled = logits[:, ATTENTION].softmax(0) @ logits
    for question, answer in example.targets.answers.items():
        loss = loss - _ANSWER_WEIGHTS[question] * pooled[ANSWERS[question]].log_softmax(0)[answer]
    return loss

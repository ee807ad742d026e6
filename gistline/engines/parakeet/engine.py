"""The default engine: Silero VAD, log-mel features, and the two Parakeet models."""

import json
from dataclasses import replace
from pathlib import Path

from agents.agent import Agent
from gistline.engines.shared.cache import ensure
from gistline.parallel import in_order
from gistline.settings import thread_count
from schemas.settings import Settings


def _build_detector(folder: Path) -> None:
    from gistline.engines.shared.detector import build_detector

    build_detector(folder)


def _build_pruned(folder: Path) -> None:
    from gistline.engines.parakeet.build import build_transducer
    from gistline.engines.parakeet.pruning import shipped

    build_transducer(folder, shipped())


def _build_transducer(folder: Path) -> None:
    from gistline.engines.parakeet.build import build_transducer

    build_transducer(folder, {})


def _build_ctc(folder: Path) -> None:
    from gistline.engines.parakeet.build import build_ctc

    build_ctc(folder)


def _folders(settings: Settings) -> tuple[Path, Path, Path]:
    """The number after each name is the version of what is built."""
    from gistline.engines.parakeet.pruning import version

    return (
        ensure(settings, f"parakeet-tdt-0.6b-v3.2-pruned-{version()}", _build_pruned),
        ensure(settings, "parakeet-tdt-0.6b-v3.2", _build_transducer),
        ensure(settings, "parakeet-ctc-0.6b.2", _build_ctc),
    )


def _detector_folder(settings: Settings) -> Path:
    return ensure(settings, "silero-vad.1", _build_detector)


def prepare(settings: Settings) -> None:
    _detector_folder(settings)
    _folders(settings)


def chunking(settings: Settings) -> Agent:
    from agents.chunking.agent import ChunkingAgent
    from agents.chunking.detector import Silero
    from gistline.engines.shared.runtime import load_network

    folder = _detector_folder(settings)
    return ChunkingAgent(Silero(*(load_network(folder / f"{name}.onnx") for name in Silero._fields)))


def features(settings: Settings) -> Agent:
    from agents.features.agent import FeaturesAgent
    from agents.features.logmel import parakeet_arrays

    return FeaturesAgent(parakeet_arrays)


def decoding(settings: Settings) -> Agent:
    from agents.confidence.overlap_merge import join
    from agents.decoding.agent import DecodingAgent
    from agents.decoding.card_filter import CardFilter
    from agents.decoding.parakeet.ctc import Ctc
    from agents.decoding.parakeet.pieces import Pieces
    from agents.decoding.parakeet.recogniser import Parakeet
    from agents.decoding.parakeet.transducer import Transducer
    from gistline.engines.parakeet.vocabulary_file import VocabularyFile
    from gistline.engines.shared.runtime import load_network, load_on_first_call

    vocabulary = VocabularyFile(settings.recognition.vocabulary)
    tdt, full_tdt, ctc = _folders(settings)
    tdt_pieces, ctc_pieces = (Pieces(json.loads((folder / "pieces.json").read_bytes())) for folder in (tdt, ctc))
    graphs = [ctc / "encoder.onnx", *(tdt / f"{name}.onnx" for name in ("encoder", "predictor", "joint"))]
    ctc_encoder, encoder, predictor, joint = in_order(load_network, graphs, thread_count(settings))
    pruned = Transducer(encoder, predictor, joint, tdt_pieces)
    full = replace(pruned, encoder=load_on_first_call(full_tdt / "encoder.onnx"))
    return DecodingAgent(
        Parakeet(pruned, full, Ctc(ctc_encoder, ctc_pieces), vocabulary.current), lambda: CardFilter(join)
    )


def confidence(settings: Settings) -> Agent:
    from agents.confidence.agent import ConfidenceAgent
    from gistline.engines.parakeet.calibration import CALIBRATION

    return ConfidenceAgent(CALIBRATION)

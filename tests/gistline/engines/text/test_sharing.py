"""Stages in one process run the encoder once for each text."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np

from agents.shared.encoder import LAYERS, WIDTH, Encoder
from gistline.engines.text import encoder as loading
from gistline.settings import load_settings


def test_stages_that_load_side_by_side_get_one_encoder():
    settings, together = load_settings(), threading.Barrier(2)

    def load(_):
        together.wait()
        return loading.load_encoder(settings)

    loading._load.cache_clear()
    with ThreadPoolExecutor(2) as threads:
        one, other = threads.map(load, range(2))
    assert one is other


def test_a_stage_that_lags_in_a_backlog_does_not_encode_again():
    calls = []

    def network(input_ids, **_):
        calls.append(input_ids)
        return [np.ones((1, input_ids.shape[1], WIDTH), np.float32) for _ in LAYERS]

    encoder = Encoder(network, SimpleNamespace(encode=lambda word, **_: SimpleNamespace(ids=[int(word)])))
    for number in 2 * list(range(50)):
        encoder.layers([str(number), "7"])
    assert len(calls) == 50

"""The tagger runs once for a voicemail, wherever the stages are."""

import threading
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from gistline.engines.text import stages
from gistline.engines.text import tagger as loading
from gistline.settings import load_settings
from schemas.speech import Transcript
from streams.runtime.codec import decode, encode
from streams.runtime.topics import TOPICS
from tests.agents.summary.support import speech_of, voicemail_of


def test_stages_that_load_side_by_side_get_one_tagger():
    settings, together = load_settings(), threading.Barrier(2)

    def load(_):
        together.wait()
        return loading.load_tagger(settings)

    loading._load.cache_clear()
    with ThreadPoolExecutor(2) as threads:
        one, other = threads.map(load, range(2))
    assert one is other


def test_a_category_worker_loads_the_tagger_only_for_a_record_with_no_assessment(monkeypatch):
    settings, loads = load_settings(), []
    transcript = Transcript(voicemail=voicemail_of(), speech=speech_of("It's Jo. The basement is flooding, come now."))
    (summary,) = stages.summary(settings).process(transcript)
    monkeypatch.setattr(stages, "load_tagger", lambda settings: loads.append(1) or loading.load_tagger(settings))

    category = stages.category(settings)
    (carried,) = category.process(decode(TOPICS["summaries"], encode(summary)))
    assert (carried.labels.priority, loads) == ("high", [])
    (redone,) = category.process(replace(summary, assessment=None))
    assert (redone.labels, loads) == (carried.labels, [1])

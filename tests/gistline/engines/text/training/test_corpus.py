import re
from collections import Counter, defaultdict

from gistline.engines.text.training.examples import read_examples
from tests.support.needs import ROOT


def test_the_corpus_is_large_labelled_and_free_of_copies(corpus):
    assert len({one.id for one in corpus}) == len({one.text for one in corpus}) == len(corpus) >= 10_000
    assert all(one.priority or one.spans or one.reject for one in corpus)
    categories = Counter(one.category for one in corpus if one.category and not one.spam)
    assert sorted(categories) == ["business", "family", "friends", "office", "private", "technical"]
    assert min(categories.values()) > 200


def test_every_key_fact_was_said(corpus):
    unsaid = [
        (one.id, slot)
        for one in corpus
        for slot in one.slots
        if slot.type != "phone" and not any(form.lower() in one.text.lower() for form in slot.accept)
    ]
    assert unsaid == []


def test_the_recognised_sample_keeps_its_messages_labels(corpus):
    labels = {one.id: (one.priority, one.category) for one in corpus}
    assert all(labels[one.id] == (one.priority, one.category) for one in read_examples([ROOT / "corpus/recognised"]))


def test_no_message_retells_one_of_the_evaluation_data(corpus, shared_data):
    def phrases(text):
        words = re.findall(r"[a-z']+", text.lower())
        return set(zip(*(words[start:] for start in range(5)), strict=False))

    taught = defaultdict(list)
    for one in corpus:
        for phrase in phrases(one.text):
            taught[phrase].append(one.id)
    blind = ROOT / "benchmarks/graded/voicemails.jsonl"
    for message in read_examples([blind, *shared_data.glob("*[nl]-dev/manifest.jsonl")]):
        own = phrases(message.text)
        shared = Counter(name for phrase in own for name in taught[phrase])
        assert max(shared.values(), default=0) <= len(own) / 2, message.id

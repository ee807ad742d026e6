import re
from collections import Counter

from gistline.engines.text.training.examples import read_examples
from tests.support.needs import ROOT


def test_the_corpus_is_large_labelled_and_free_of_copies(corpus):
    assert len({one.id for one in corpus}) == len({one.text for one in corpus}) == len(corpus) >= 1500
    assert all(one.priority and one.spam is not None for one in corpus)
    categories = Counter(one.category for one in corpus if not one.spam)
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

    taught = [phrases(one.text) for one in [*corpus, *read_examples([ROOT / "corpus/revisions"])]]
    for message in read_examples([shared_data / "written-dev/manifest.jsonl"]):
        own = phrases(message.text)
        assert max(len(own & other) for other in taught) <= len(own) / 2, message.id

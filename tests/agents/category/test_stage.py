"""The category stage with the shipped model. No message here is in the corpus."""

import gzip
import json

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.category.categoriser import choose_priority
from agents.category.encoder import LAYERS, WIDTH
from agents.shared.language import is_english
from gistline.engines.text.categoriser import FILE_NAME, SHIPPED, load_categoriser
from schemas.errors import SettingsError
from schemas.notification import Labels

FALL = "It's your sister. Mama fell on the back steps and we're at the emergency room. Come right now."
SCAM = "Final notice. Your vehicle's warranty is expiring. To speak to a specialist press one, to opt out press two."


@pytest.mark.parametrize(
    ("text", "priority", "category"),
    [
        (FALL, "high", "family"),
        ("Hi, it's Ola. The deploy broke the database and the API is down. I need you on it now.", "high", "technical"),
        ("Hi, it's Bill in the mailroom. There's a parcel here, pick it up sometime this week.", "medium", "office"),
        ("This is Ann Roy at Corvid. Could we meet next week to go over the contract pricing?", "medium", "business"),
        ("Hey dude, it's Rob. That gig last night was amazing. That's all, no need to call.", "low", "friends"),
        ("This is Elm Dental, about your cleaning next Monday. Please call us to confirm.", "medium", "private"),
    ],
)
def test_plain_cases(label, text, priority, category):
    labels = label(text)
    assert (labels.priority, labels.category, labels.spam) == (priority, category, False)


@pytest.mark.parametrize(
    "text",
    [
        "Hi, it's Odile. Mama fell on the back steps. We're at Mercy emergency. Bring her medicines.",
        "Hi, it's Tom. I think I'm having a heart attack.",
        "It's Anne. The baby's having trouble breathing.",
        "Hi, it's Kim. Dad's in intensive care. The doctors say it doesn't look good.",
        "It's me. The basement is flooding.",
        "Hey, it's Jim. Your house is on fire.",
        "Hey, it's Raj. We've been hacked, customer data is leaking.",
    ],
)
def test_an_emergency_is_urgent_though_it_asks_for_no_hurry(label, text):
    assert label(text).priority == "high"


@pytest.mark.parametrize(
    "text", ["It's Bob. The fire drill went fine.", "Hi, it's Sue. I fell in love with that house."]
)
def test_an_alarming_word_is_not_an_emergency(label, text):
    assert label(text).priority == "low"


def test_a_scam_is_spam_and_never_urgent(label):
    labels = label(f"This is urgent, act immediately. {SCAM}")
    assert (labels.spam, labels.priority) == (True, "low")


@pytest.mark.parametrize(
    "text",
    [
        "This is the paging system. You have an open incident, checkout service unreachable. Press one to acknowledge.",
        "This is an automated call from Birch Pharmacy. Your prescription is ready. To hear our hours, press one.",
        "This is Officer Lane with the city police, about the bike you reported stolen. We have it at the station.",
        "This is Grant Elementary. School will close at noon today because of snow. Press one to repeat this message.",
        "Your shoes are ready.",
    ],
)
def test_a_genuine_machine_or_official_is_not_spam(label, text):
    assert not label(text).spam


def test_the_urgent_flag_wins_even_with_no_words(label):
    assert label("Just saying hi, nothing important.").priority == "low"
    assert label("Just saying hi, nothing important.", urgent=True).priority == "high"
    assert label("", status="failed", urgent=True).priority == "high"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", "no_speech"),
        ("", "failed"),
        ("", "ok"),
        ("555 0100", "ok"),
    ],
)
def test_nothing_is_guessed_without_words(label, text, status):
    assert label(text, status) == Labels()


@pytest.mark.parametrize(
    ("text", "priority"),
    [
        ("Soy Rosa. Papá no respira bien y viene la ambulancia, ven ahora mismo por favor.", "high"),
        ("C'est moi. Il y a le feu dans la cuisine, les pompiers arrivent, viens vite.", "high"),
        ("Hier ist Jan. Mama ist gestürzt und wir sind in der Notaufnahme, bitte komm sofort.", "high"),
        ("Hola, soy tu hermana. Llámame cuando puedas, por favor.", "medium"),
    ],
)
def test_in_another_language_only_urgency_is_judged(label, text, priority):
    labels = label(text)
    assert (labels.priority, labels.category, labels.spam) == (priority, None, False)


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Maria de la Cruz, 555-0100.", True),
        ("Hola mija, it's your tía, call me back when you can.", True),
        ("Server down, rack nine, bring spare drives.", True),
        ("Bonjour, c'est Luc, rappelle-moi.", False),
        ("Hallo, hier ist Jan, bitte ruf mich zurück.", False),
        ("habari yako rafiki tafadhali nipigie simu kesho asubuhi asante sana", False),
        ("你好，请给我回电话", False),
    ],
)
def test_language(text, english):
    assert is_english(text) is english


@given(st.text(max_size=60))
def test_any_text_gets_ranked_probabilities_or_none(label, text):
    labels = label(text)
    if labels.category is None:
        assert (labels.categories, labels.spam, labels.priority == "low") == ({}, False, False)
        return
    for ranked in (labels.priorities, labels.categories):
        assert list(ranked.values()) == sorted(ranked.values(), reverse=True)
        assert sum(ranked.values()) == pytest.approx(1, abs=0.001)
    assert labels.category == next(iter(labels.categories))


def test_low_needs_a_clear_lead_over_high():
    assert choose_priority({"low": 0.55, "high": 0.3, "medium": 0.15}) == "high"
    assert choose_priority({"low": 0.55, "medium": 0.43, "high": 0.02}) == "low"


def test_the_papers_method_works_without_the_encoder(labeller, label):
    alone = labeller(method="ngram")
    assert (alone(FALL).priority, alone(SCAM).spam) == ("high", True)
    assert alone(FALL).categories != label(FALL).categories


def test_the_encoder_reads_past_its_window(encoder):
    words = ["well"] * 700 + ["ambulance"]
    vectors = encoder.layers(words)
    assert vectors.shape == (len(LAYERS), 701, WIDTH)
    assert not np.allclose(vectors[:, -1], encoder.layers([*words[:-1], "sandwich"])[:, -1], atol=0.1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no category.model"),
        (b"not a model", "not a readable categoriser"),
        ((SHIPPED / FILE_NAME).read_bytes()[:5000], "not a readable categoriser"),
        (gzip.compress(msgspec.msgpack.encode((99, {}))), "has format 99"),
    ],
    ids=["missing", "other", "cut", "newer"],
)
def test_a_bad_model_names_its_fault(tmp_path, content, message):
    if content:
        (tmp_path / FILE_NAME).write_bytes(content)
    with pytest.raises(SettingsError, match=message):
        load_categoriser(tmp_path)


def manifest(folder):
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text("utf-8").splitlines()]


def test_targets_on_written_voicemails(label, shared_data):
    pairs = [(message, label(message["text"])) for message in manifest(shared_data / "written-dev")]
    assert np.mean([message["priority"] == labels.priority for message, labels in pairs]) >= 0.85
    assert np.mean([message["category"] == labels.category for message, labels in pairs]) >= 0.88
    assert sum((message["priority"], labels.priority) == ("high", "low") for message, labels in pairs) <= 1
    assert np.mean([labels.spam for _, labels in pairs]) <= 0.02


def test_target_on_real_robocalls(label, shared_data):
    assert np.mean([label(message["text"]).spam for message in manifest(shared_data / "robocalls")[::2]]) >= 0.9

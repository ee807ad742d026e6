"""Who called, and what a shortened message keeps together."""

import json
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from gistline.engines.text.flow import TextFlow
from schemas.settings import Settings
from schemas.settings.summary import SummarySettings
from tests.agents.summary.support import PADDING, finish, sms

FIELD = [json.loads(line) for line in Path(__file__).with_name("field.jsonl").read_text("utf-8").splitlines()]
FALL = (
    "Hi, it's Odile. Um, Mama fell on the back steps and I couldn't get her up, so the neighbor helped and now we're at"
    " Mercy emergency. They think it's her hip. Please bring her medicines tomorrow. Call me at five oh four, five five"
    " five, oh one two oh."
)


@pytest.mark.parametrize(
    ("text", "caller"),
    [
        ("Hi Martin, it's Priya from the lab. The results are in.", "Priya"),
        ("Oh, hello, is that Graham? It's Moira, in the print room. Your copies are done.", "Moira"),
        ("Hi, this is Dr. Okafor calling for Sam Reed. Your scan was fine.", "Dr. Okafor"),
        ("Hello, this is Elmwood Pharmacy. Your prescription is ready.", "Elmwood Pharmacy"),
        ("You don't know me, but I found your dog. My name's Jess.", "Jess"),
        ("Hi, Nadia gave me your name. I need a plumber.", None),
        ("Hey Tom, it's me. Greg left and I'm locked out.", None),
        ("Dad, I missed the bus. Can you come get me?", None),
    ],
)
def test_the_caller_is_not_the_person_greeted_or_mentioned(text, caller):
    assert finish(text).gist.caller_name == caller


@pytest.mark.parametrize(
    ("heard", "network", "caller"),
    [("Katherine", "CATHERINE DOYLE", "Catherine"), ("Jon", "Smith, John", "John"), ("John", "JANE SMITH", "John")],
)
def test_the_caller_id_spells_a_name_that_sounds_the_same(heard, network, caller):
    assert finish(f"Hi, it's {heard}. The van is ready.", caller_name=network).gist.caller_name == caller


def test_a_summary_has_the_caller_the_facts_and_the_number():
    pdus = finish(FALL + PADDING)
    assert pdus.sms.text.startswith("Odile: ")
    assert pdus.sms.text.endswith("Call 504-555-0120")
    for fact in ("Mama fell", "Mercy emergency", "medicines", "..."):
        assert fact in pdus.summary
    assert "weather" not in pdus.summary
    assert "fell" in {pdus.speech.words[index].text for index in pdus.kept}


@pytest.mark.parametrize(
    ("sentence", "fact", "qualifier"),
    [
        ("The claim for the roof was not denied.", "denied", "not denied"),
        ("Don't give her the blood thinner tonight.", "thinner", "Don't give"),
        ("If it rains on Friday, the match is cancelled.", "cancelled", "If it rains"),
        ("The doctor says it might be a stroke.", "stroke", "might be"),
        ("Your bags are at gate 14 in terminal 2.", "14", "gate 14"),
    ],
)
def test_a_fact_is_never_shown_without_what_qualifies_it(sentence, fact, qualifier):
    levels = [SummarySettings(compression=share / 100) for share in range(8, 60, 4)]
    summaries = [finish(f"It's Ana. {sentence}{PADDING}", settings=level).summary for level in levels]
    with_fact = [summary for summary in summaries if fact in summary]
    assert with_fact
    assert all(qualifier in summary for summary in with_fact)


def test_nothing_is_abbreviated_when_there_is_room():
    assert "appointment is on Wednesday" in sms(f"Hi, it's Ana. Your appointment is on Wednesday.{PADDING}")


def test_the_first_papers_method_abbreviates_and_drops_words_by_weight():
    text = f"Speak to you later about the ~xylophone invoice for Tuesday. {PADDING}"
    by_confidence = SummarySettings(method="words", frequency_weight=0, entity_weight=0)
    by_rarity = SummarySettings(method="words", confidence_weight=0, entity_weight=0, compression=0.1)
    by_entity = SummarySettings(method="words", confidence_weight=0, frequency_weight=0, compression=0.03)
    assert finish(text, settings=by_confidence).summary.startswith("spk 2 u l8r abt the invoice 4 Tue")
    assert "xylophone" in finish(text, settings=by_rarity).summary
    assert finish(text, settings=by_entity).summary == "Tue..."


@pytest.mark.parametrize("method", ["phrases", "words"])
@pytest.mark.parametrize("compression", [0.2, 0.4])
def test_compression_limits_the_summary(method, compression):
    summary = finish(FALL, settings=SummarySettings(method=method, compression=compression)).summary
    assert compression * len(FALL) / 2 < len(summary) <= round(compression * len(FALL))


@pytest.mark.parametrize(("name", "slot_error", "complete"), [("written-dev", 0.04, 0.88), ("natural-dev", 0.08, 0.7)])
def test_targets_on_an_evaluation_set(shared_data, tmp_path, name, slot_error, complete):
    manifest, results = shared_data / name / "manifest.jsonl", tmp_path / "results.jsonl"
    summarize = [sys.executable, "-m", "gistline", "summarize", manifest, "--json"]
    results.write_bytes(subprocess.run(summarize, capture_output=True, check=True).stdout)
    score = [sys.executable, shared_data.parent / "tools" / "score.py", "text", manifest, results]
    figures = json.loads(subprocess.run(score, capture_output=True, check=True).stdout)
    assert figures["slot_error"] <= slot_error
    assert figures["complete"] >= complete
    assert figures["phones_exact"] >= 0.98
    assert figures["adjacent"] >= 0.8
    assert figures["wrong_caller"] <= 1
    assert figures["high_found"] >= 0.94
    assert figures["high_is_right"] >= 0.85
    assert [figures[name] for name in ("one_sms", "misleading", "invented")] == [1, 0, 0]
    # The scorer pairs words across sentences: it takes "you never call" for a negation of the SMS's own "Call".
    assert figures["negation_dropped"] <= 1


@pytest.mark.parametrize(
    ("said", "wanted", "unwanted"),
    [
        ("Hello sir, this is Rajesh. Invoice 4471 is still pending.", "4471 is still pending", "Sir"),
        ("It's Sam, the piano teacher. Hope everybody's over that cold. The lesson is off.", "lesson is off", "cold"),
        ("It's Gus. Sorry to bother you at work. Your smoke alarm's going off.", "smoke alarm's going off", "bother"),
        ("This is Wei from the help desk about your laptop. We couldn't recover the drive.", "your laptop", "nice"),
        ("It's Hank. Been a while, hasn't it? We're moving to Florida.", "moving to Florida", "Hasn't it"),
    ],
)
def test_where_room_is_short_the_news_comes_before_good_manners(said, wanted, unwanted):
    text = sms(said + PADDING, settings=SummarySettings(compression=0.2))
    assert wanted.lower() in text.lower()
    assert unwanted not in text


def test_decomposed_accents_change_nothing():
    flow, text = TextFlow(Settings()), "Hola, soy Inés. Mamá se cayó y está en urgencias, llámame al número de papá."
    composed, decomposed = (flow(unicodedata.normalize(form, text)) for form in ("NFC", "NFD"))
    assert (decomposed.sms, decomposed.labels) == (composed.sms, composed.labels)


@pytest.mark.parametrize("case", FIELD, ids=lambda case: case["id"])
def test_faults_from_the_field(case):
    pdus = TextFlow(Settings())(case["text"])
    assert any(text in pdus.sms.text for text in case["right"]), pdus.sms.text
    assert not any(text in pdus.sms.text for text in case["wrong"]), pdus.sms.text
    assert pdus.labels.priority in case.get("priority", ["high", "medium", "low"])

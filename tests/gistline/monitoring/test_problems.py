"""What is judged to be wrong, from given readings."""

import re
from collections import Counter

import pytest
import yaml

from gistline.monitoring.ledger import Totals
from gistline.monitoring.problems import KINDS, Readings, judge, sentence
from gistline.monitoring.reports import Report
from gistline.monitoring.status import TopicStatus, reader_of
from streams.runtime.topics import TOPICS
from tests.support.needs import ROOT


def status(name, seconds, consumers=1):
    topic, _, lane = name.partition(".")
    figures = {"records": 9, "rate": 1, "lag": int(seconds > 0), "oldest_seconds": seconds, "consumers": consumers}
    return TopicStatus(topic=topic, lane=lane or None, stage=reader_of(TOPICS[topic]), **figures)


def judged(topics=(), reports=(), engine="parakeet", lately=(), **changes):
    figures = dict.fromkeys(Totals.__annotations__, 0) | {"counters": Counter(), "lately": Counter(dict(lately))}
    return judge(Readings(list(topics), Totals(**figures | changes), list(reports), [], engine, on_kafka=True))


def kinds(**readings):
    return [problem.kind for problem in judged(**readings).problems]


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        pytest.param([status("features.short", 1)], None, id="work in flight"),
        pytest.param([status("audio.live", 90), status("hypotheses", 85)], None, id="a long call"),
        pytest.param([status("audio.live", 90), status("features.live", 9)], "decoding", id="slow on live calls"),
        pytest.param([status("audio.bulk", 14), status("features.bulk", 7)], "decoding", id="back-pressure"),
        pytest.param([status("features.bulk", 600), status("transcripts", 4)], "decoding", id="a blip further on"),
        pytest.param([status("features.short", 60), status("hypotheses", 1, 0)], "confidence", id="stopped"),
        pytest.param([status("transcripts", 0, 0)], None, id="stopped with nothing to do"),
    ],
)
def test_the_bottleneck_is_the_stage_to_look_at(statuses, expected):
    assert judged(statuses).bottleneck == expected


def test_a_queue_is_blamed_on_a_busier_stage_only_if_that_shares_its_process():
    queue = [status("chunks.bulk", 200), status("features.bulk", 2)]
    assert judged(queue, [Report(load={"features": 0.1, "decoding": 1.9})]).bottleneck == "decoding"
    assert judged(queue, [Report(load={"features": 1}), Report(load={"decoding": 15})]).bottleneck == "features"


def test_a_live_call_that_the_hybrid_engine_follows_is_no_bottleneck():
    assert judged([status("chunks.live", 90), status("features.live", 90)], engine="hybrid").problems == []


def test_a_long_wait_is_an_alarm_outside_the_bulk_lane_even_if_no_topic_shows_it():
    assert kinds(topics=[status("features.bulk", 900)]) == ["busy"]
    assert kinds(topics=[status("features.short", 130)]) == ["stage_behind"]
    assert kinds(topics=[status("hypotheses", 4000)]) == ["record_stuck"]
    lost = judged(in_stages=10, waited_seconds=240, pressing_seconds=240)
    assert sentence(lost.problems) == "The stages have 10 voicemails waiting for up to 4 min."


def test_a_route_is_down_when_no_sender_can_use_it():
    down = Report(routes={"smsc": "It is down.", "smtp": None}, sends_sms=False)
    assert kinds(reports=[Report(), down, down]) == ["delivery", "route_down"]
    assert kinds(reports=[down, Report(routes={"smsc": None}, sends_sms=True)]) == []
    with_fallback = Report(routes={"smsc": "It is down.", "fallback_smsc": None}, sends_sms=True)
    assert kinds(reports=[with_fallback]) == ["route_down"]


def test_what_happened_lately():
    assert kinds(lately={"failed": 3}) == kinds(lately={"failed": 15, "delivered": 300}) == ["sms_failed"]
    assert kinds(lately={"failed": 3, "expired": 2, "delivered": 30}) == ["sms_failing"]
    others = {"expired_unfinished": 1, "withheld_unknown_mailbox": 1, "outcome_unknown": 1}
    assert kinds(lately=others) == ["voicemail_expired", "unknown_mailbox", "possible_duplicate"]
    assert [kinds(outbox_oldest_seconds=seconds) for seconds in (1, 9, 130)] == [[], ["busy"], ["outbox_behind"]]


def test_each_problem_but_a_notice_has_an_alert_of_its_severity():
    (group,) = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"]
    found = [(re.search(r'problem="(\w+)"', rule["expr"]), rule["labels"]["severity"]) for rule in group["rules"]]
    alerted = {name: kind.severity for name, kind in KINDS.items() if kind.severity != "notice"}
    assert {match[1]: severity for match, severity in found if match} == alerted

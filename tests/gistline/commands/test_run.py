"""The commands that need no broker, as a user calls them."""

import json
import shutil
import signal

import pytest

from devtools.deployment import Deployment
from devtools.ports import free_port
from tests.support.needs import ROOT
from tests.support.smsc import SmscProcess

EXAMPLES = ROOT / "examples"


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One run over good and bad files."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "notes.wav").write_text("not audio")
    shutil.copy(EXAMPLES / "lunch.wav", folder / "again.WAV")
    paths = [folder / "notes.wav", EXAMPLES / "manifest.jsonl", folder / "absent.wav", folder / "again.WAV"]
    with Deployment(folder) as deployment:
        return deployment.run("run", *paths, "--json"), folder


def test_examples_become_delivered_sms_with_the_right_numbers(mixed):
    results = {result["id"]: result for result in lines(mixed[0])}
    for name, caller, phones in [
        ("boiler", "Martin", ["3125550186"]),
        ("school", "Parker", ["6175550134"]),
        ("lunch", "Helen", []),
    ]:
        result = results[name]
        assert (result["status"], result["delivery"], result["simulated"]) == ("ok", "delivered", True)
        assert [phone["digits"] for phone in result["phones"]] == phones
        assert caller in result["caller_name"]
        assert result["transcript"] == " ".join(word["text"] for word in result["words"])
        assert (result["sms"]["encoding"], len(result["sms"]["pdus"])) == ("gsm7", 1)
    assert results["school"]["sms"]["text"].startswith("! ")
    assert "Wed" in results["boiler"]["sms"]["text"]
    assert "Tue" not in results["boiler"]["sms"]["text"]


def test_bad_files_name_their_cause_and_the_others_finish_in_order(mixed):
    result, folder = mixed
    results = {each["id"]: each for each in lines(result)}
    assert list(results) == ["notes", "boiler", "school", "lunch", "absent", "again"]
    assert "not audio" in results["notes"]["error"]
    assert "No such file" in results["absent"]["error"]
    assert results["again"]["transcript"] == results["lunch"]["transcript"]
    assert result.returncode == 1
    assert not (folder / "state").exists()


def test_person_sees_the_transcript_the_labels_and_that_the_sms_was_simulated(embedded_deployment):
    result = embedded_deployment.run("run", EXAMPLES / "lunch.wav", "--threads", 1)
    assert result.returncode == 0
    for expected in ("lunch  0:07", "priority", "Lunch on Friday", "SMS, delivered, simulated"):
        assert expected in result.stdout


def test_real_destination_gets_each_voicemail_once(embedded_deployment):
    embedded_deployment.smsc()
    assert embedded_deployment.run("run", EXAMPLES / "lunch.wav").returncode == 1
    call = "run", EXAMPLES / "lunch.wav", "--to", "+1 (202) 555-0143", "--json"
    (first,), (second,) = lines(embedded_deployment.run(*call)), lines(embedded_deployment.run(*call))
    assert (first["simulated"], first["delivery"], second["duplicate"]) == (False, "delivered", True)
    assert [(sms["to"], sms["text"]) for sms in embedded_deployment.handsets()] == [
        ("+12025550143", first["sms"]["text"])
    ]

    (history,) = lines(embedded_deployment.run("status", first["voicemail_id"], "--json"))
    assert [event["event"] for event in history["events"]] == [
        "accepted",
        "transcribed",
        "queued",
        "submitted",
        "delivered",
    ]
    told = embedded_deployment.run("status", first["voicemail_id"][:6]).stdout
    assert told.startswith(f"{first['voicemail_id']}: delivered")
    assert "Friday" not in told
    assert "no voicemail ffffffff" in embedded_deployment.run("status", "ffffffff").stderr


def test_wrong_smsc_password_is_one_sentence_and_the_sms_is_kept(embedded_deployment, tmp_path):
    with SmscProcess(tmp_path / "got.jsonl", "--account", "ana:right") as smsc:
        call = "run", EXAMPLES / "lunch.wav", "--to", "2025550143", "--json", "--smsc"
        refused = embedded_deployment.run(*call, f"smpp://ana:wrong@127.0.0.1:{smsc.port}")
        assert (refused.returncode, lines(refused)[0]["delivery"]) == (1, "queued")
        assert "password" in refused.stderr
        assert "wrong@" not in refused.stderr
        assert embedded_deployment.run(*call, f"smpp://ana:right@127.0.0.1:{smsc.port}").returncode == 0
        assert len(smsc.received()) == 1


def test_ctrl_c_ends_a_long_run_without_a_traceback(embedded_deployment):
    process = embedded_deployment.start("run", *[EXAMPLES / "lunch.wav"] * 2000, "--json").wait_for('"delivered"')
    assert process.stop(signal.SIGINT) == 1
    assert "Traceback" not in process.log
    assert process.log.count("\n") < 1000


def test_no_network_at_first_start_says_what_to_do(embedded_deployment, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    result = embedded_deployment.run("run", EXAMPLES / "lunch.wav", "--set", f"models_dir={tmp_path}/models")
    assert result.returncode == 1
    assert "GISTLINE_MODELS_DIR" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "call",
    [
        ["run"],
        ["run", "a.wav", "--to", "mum"],
        ["run", "a.wav", "--threads", "x"],
        ["worker", "--stages", "x"],
        ["nope"],
    ],
)
def test_wrong_call_exits_with_2(embedded_deployment, call):
    result = embedded_deployment.run(*call)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Error: " in result.stderr


def test_summarize_reads_standard_input_and_carries_on_past_bad_rows(embedded_deployment):
    rows = [
        {"id": 7, "text": "Hi, it's Ana. Call me on five oh four, five five five, oh one two oh.", "other": 1},
        {"id": "none"},
        {"id": "huge", "text": "word " * 20_000},
        {"id": "empty", "text": ""},
    ]
    result = embedded_deployment.run("summarize", "-", "--json", stdin="\n".join(map(json.dumps, rows)))
    assert [(each["id"], each["status"]) for each in lines(result)] == [
        ("7", "ok"),
        ("none", "failed"),
        ("huge", "failed"),
        ("empty", "no_speech"),
    ]
    assert "504-555-0120" in lines(result)[0]["sms"]["text"]
    assert result.returncode == 1


def test_callers_text_cannot_steer_the_terminal(embedded_deployment):
    row = {"id": "\x1b[2J[bold]", "text": "Hi it's [red]Ana[/] \x1b]0;title\x07 call me."}
    shown = embedded_deployment.run("summarize", "-", stdin=json.dumps(row)).stdout
    assert "[bold]" in shown
    assert "\x1b" not in shown


def test_a_mail_with_only_a_link_is_not_called_an_empty_file(embedded_deployment, tmp_path):
    (tmp_path / "empty.wav").touch()
    paths = ROOT / "tests/gistline/sources/other_systems/linkonly.eml", tmp_path / "empty.wav"
    mail, empty = lines(embedded_deployment.run("run", *paths, "--json"))
    assert (mail["error"], empty["error"]) == ("the voicemail came without its recording", "the file is empty")
    assert mail["sms"]["text"].startswith("Voicemail from Omar Diaz")


def test_summarize_says_so_when_a_file_has_no_rows(embedded_deployment):
    result = embedded_deployment.run("summarize", "-", stdin="id,text\n")
    assert (result.returncode, "has no rows" in result.stderr) == (1, True)

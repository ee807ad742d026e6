"""What an unknown gateway's body is taken to mean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams.delivery.outbox.message import Verdict
from streams.delivery.routes.gateway.answers import read_body

TEXT = "Error in your account: no credit left. Call 312-555-0186"


def read(body):
    return read_body(body, TEXT, frozenset({"hush"}))


@pytest.mark.parametrize(
    "body",
    [
        "",
        "OK",
        "0: Accepted for delivery",
        "ID: 4f2a",
        "ERROR: 0",
        "Error code 0",
        "error=0&id=7",
        '{"error": null, "errors": [], "error_code": 0, "error_message": "No error", "failed": 0}',
        '{"success": true, "error": false, "balance": "0.00"}',
        '{"error": {"code": "000", "description": "Sent fine"}}',
        '{"errorCode": 0, "errorMessage": "Done"}',
        '{"status": "ok", "error": "Message accepted"}',
        f'{{"status": "queued", "message": "{TEXT}"}}',
        TEXT,
        "<response><error>0</error></response>",
    ],
)
def test_a_good_answer_is_never_taken_for_an_error(body):
    assert not read(body).is_error


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("ERR: 301, Out of credit", Verdict.BARRED),
        ("Insufficient balance", Verdict.BARRED),
        ('{"message": "Not enough credits"}', Verdict.BARRED),
        ('{"status": "invalid_credentials"}', Verdict.BARRED),
        ('{"messages": [{"status": "9", "error-text": "Quota Exceeded - rejected"}]}', Verdict.BARRED),
        ('{"errors": [{"code": 3, "title": "Invalid sender number"}]}', Verdict.BARRED),
        ('{"success": false, "message": "Invalid phone number"}', Verdict.REJECTED),
        ("<r><status>failed</status><reason>Message too long</reason></r>", Verdict.REJECTED),
        ("error=104", None),
        (f'{{"error": "could not send {TEXT}"}}', None),
    ],
)
def test_the_usual_errors_and_whom_they_are_about(body, cause):
    assert (read(body).is_error, read(body).cause) == (True, cause)


def test_the_remark_keeps_the_code_and_nothing_private():
    reading = read('{"error": "21 to +1 202-555-0100, key hush: Call 312-555-0186 your account", "to": "Ana"}')
    assert ("21" in reading.codes, reading.remark.startswith("error: 21 to *, key *")) == (True, True)
    assert not any(private in reading.remark for private in ("555", "hush", "account", "Ana"))


@given(st.text() | st.text('{}[]":,<>/=&error 01'))
def test_any_body_gives_one_short_printable_line(body):
    remark = read(body).remark
    assert remark.isprintable()
    assert len(remark) <= 200

"""E-mail, from the delivery stage to a real SMTP server."""

import ssl
import time

import numpy as np
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.signal import correlate

from agents.chunking.audio import SAMPLE_RATE, decode
from devtools.receivers import LOSE_ANSWER, MailReceiver
from gistline.sources.mail.parsing import read_mail
from schemas.audio import Audio
from schemas.channel import Channel
from schemas.errors import BadInputError, SettingsError
from schemas.profile import Profile
from streams.delivery.outbox.message import Message, Verdict
from streams.delivery.routes.mail.compose import compose, sender_of
from streams.delivery.routes.mail.server import Refusal, mail_server
from streams.delivery.wording import mail_subject
from streams.ledger.arrivals import store_voicemail
from streams.ledger.erasure import erase
from streams.ledger.outbox_tables import messages
from streams.ledger.replies import set_opt_out
from streams.ledger.retention import expire_all
from streams.runtime.codec import encode
from tests.support.channels import ADDRESS, MOBILE, RECORDING, result
from tests.support.waiting import until


def text_of(mail):
    return mail.get_body().get_content()


def sound_of(data):
    return np.concatenate(list(decode(data, "")))


def recordings_of(mail):
    return [sound_of(part.get_content()) for part in mail.iter_attachments()]


async def test_a_mail_has_the_summary_the_transcript_and_the_recording_which_is_kept_until_then(
    channels_on_each_ledger,
):
    site = channels_on_each_ledger
    record = result(MOBILE, ADDRESS, caller_number="+15045550120", mailbox="1001")
    await site.record(record)
    assert site.has_audio()
    site.send()
    assert await site.outcomes(record) == ["sent"]
    await site.record(record)
    assert (site.texted(), site.mailed(), site.state(record)) == ([MOBILE], [ADDRESS], "sent")
    (mail,) = site.mail.mails
    assert mail["Subject"] == "Odile: call me."
    assert text_of(mail).splitlines()[:4] == ["It is Zoë(?) here.", "", "Caller: 504-555-0120", "Mailbox: 1001"]
    (heard,), spoken = recordings_of(mail), sound_of(RECORDING)
    assert correlate(heard, spoken).max() / np.linalg.norm(heard) / np.linalg.norm(spoken) > 0.95  # MP3 adds a delay.
    assert not site.has_audio()
    assert site.rows(sa.select(messages.c.body).distinct()) == [(None,)]
    assert [site.counter(name) for name in ("delivered", "sent", "email_sent", "parts_submitted")] == [1, 0, 1, 1]
    with pytest.raises(BadInputError, match="Gistline itself"):  # Or it would go round for ever.
        read_mail(mail.as_bytes())


@pytest.mark.parametrize(
    ("recipients", "send_by", "reached"),
    [
        ((MOBILE, ADDRESS), "email", [ADDRESS]),
        ((MOBILE, ADDRESS), "sms", [MOBILE]),
        ((MOBILE,), "email", [MOBILE]),
        ((ADDRESS, "bo@example.com"), "both", [ADDRESS, "bo@example.com"]),
    ],
)
async def test_the_profile_chooses_where_there_is_a_choice(channels, recipients, send_by, reached):
    channels.send()
    await channels.record(record := result(*recipients, profile=Profile(send_by=send_by)))
    await channels.outcomes(record)
    assert (channels.texted() + channels.mailed(), channels.has_audio()) == (reached, False)


async def test_with_no_mail_server_a_mobile_is_texted_and_an_address_alone_is_counted(channels):
    del channels.values["smtp"]
    channels.send()
    records = [result(MOBILE, ADDRESS, profile=Profile(send_by="email")), result(ADDRESS)]
    await channels.record(*records)
    assert await channels.outcomes(*records) == ["delivered", "withheld"]
    assert (channels.standing(records[1])[1], channels.counter("email_withheld")) == ("no_mail_server", 2)


async def test_a_mail_server_that_is_down_holds_up_no_sms_and_loses_no_mail(channels):
    late = MailReceiver()
    channels.values |= late.settings | {"window": 2}
    sender, records = channels.send(), [result(MOBILE, ADDRESS) for _ in range(5)]
    await channels.record(*records, audio=b"")
    await until(lambda: len(channels.texted()) == 5 and sender.problems["smtp"])
    assert "connection refused" in sender.problems["smtp"]
    assert (sender.problem, channels.state(records[0])) == (None, "queued")
    async with late:
        assert await channels.outcomes(*records) == ["sent"] * 5
    assert len({mail["Message-ID"] for mail in late.mails}) == len(late.mails) == 5
    assert "could not be attached" in text_of(late.mails[0])


async def test_a_refusal_touches_only_its_own_address_and_its_words_are_not_kept(channels):
    channels.mail.refusals = {"gone@example.com": "550 5.1.1 gone@example.com unknown", ADDRESS: "451 4.7.1 Greylisted"}
    gone, greylisted, other = records = [result(to) for to in ("gone@example.com", ADDRESS, "bo@example.com")]
    channels.send()
    await channels.record(*records)
    assert await channels.outcomes(gone, other) == ["failed", "sent"]
    await until(lambda: "email_refused" in channels.history(greylisted))
    channels.mail.refusals.clear()
    assert await channels.outcomes(greylisted) == ["sent"]
    assert (channels.parts(gone)[0].error, channels.has_audio()) == ("SMTP 550 5.1.1", False)


async def test_a_mail_that_is_too_large_goes_without_its_recording(channels):
    channels.mail.script.append("552 5.3.4 Too big")
    channels.send()
    await channels.record(record := result(ADDRESS))
    assert await channels.outcomes(record) == ["sent"]
    assert (recordings_of(mail := channels.mail.mails[0]), "could not be attached" in text_of(mail)) == ([], True)


async def test_a_lost_answer_makes_one_counted_repeat_even_while_the_smsc_is_down(channels):
    channels.smsc.go_down()
    channels.mail.script.append(LOSE_ANSWER)
    channels.send()
    await channels.record(record := result(ADDRESS))
    assert await channels.outcomes(record) == ["sent"]
    first, second = channels.mail.mails
    assert (first["Message-ID"], channels.counter("email_outcome_unknown")) == (second["Message-ID"], 1)


async def test_a_plain_notice_carries_the_recording_and_the_text_follows_with_it(channels):
    channels.send()
    await channels.record(notice := result(ADDRESS, text="Voicemail from Ana.", notice=True))
    await channels.outcomes(notice)
    await channels.record(replace(result(), voicemail=notice.voicemail), audio=b"")
    await channels.outcomes(notice)
    found = [(mail["Subject"], len(recordings_of(mail))) for mail in channels.mail.mails]
    assert (found, channels.has_audio()) == ([("Voicemail from Ana.", 1), ("Odile: call me.", 1)], False)


async def test_audio_that_does_not_decode_is_left_out(channels):
    channels.send()
    await channels.record(notice := result(ADDRESS, notice=True), audio=b"no audio")
    assert (await channels.outcomes(notice), recordings_of(channels.mail.mails[0])) == (["sent"], [])


@pytest.mark.parametrize("whole", [True, False])
async def test_a_live_calls_samples_are_attached(channels, whole):
    of = (record := result(ADDRESS)).voicemail
    second = (np.sin(np.arange(8000) / 3) * 9000).astype("<i2").tobytes()
    pieces = [Audio(voicemail=of, index=n, data=second, last=whole and n == 1, encoding="pcm16") for n in range(2)]
    channels.database.call(store_voicemail, of, list(map(encode, pieces)), 2, 3600)
    channels.send()
    await channels.record(record, audio=b"")
    await channels.outcomes(record)
    (mail,) = channels.mail.mails
    assert len(recordings_of(mail)[0]) == pytest.approx(2 * SAMPLE_RATE, rel=0.05)
    assert ("may lack its end" not in text_of(mail)) == whole


async def test_stop_ends_only_the_sms(channels):
    channels.database.call(set_opt_out, MOBILE, opted_out=True)
    channels.send()
    await channels.record(record := result(MOBILE, ADDRESS))
    assert (await channels.outcomes(record), channels.texted(), channels.mailed()) == (["sent"], [], [ADDRESS])


async def test_a_flood_is_capped_and_its_notice_is_a_mail(channels):
    channels.values["hourly_cap"] = 1
    await channels.record(*(records := [result(ADDRESS), result(ADDRESS)]))
    assert channels.standing(records[1]) == ("withheld", "hourly_cap")
    (notice,) = channels.parts(records[1])
    assert (notice.channel, notice.text[:27]) == ("email", "1 voicemail was not mailed ")


@pytest.mark.parametrize("end", ["erasure", "retention", "validity"])
async def test_a_mail_that_never_leaves_takes_its_audio_and_text_with_it(channels_on_each_ledger, end):
    site = channels_on_each_ledger
    site.values["validity_hours"] = 1e-9
    await site.record(record := result(MOBILE, ADDRESS))
    assert site.has_audio()
    if end == "erasure":
        assert site.database.call(erase, ADDRESS) == 1
    elif end == "retention":
        await expire_all(site.database, -10)
    else:
        site.send()
        assert await site.outcomes(record) == ["expired"]
    assert (site.has_audio(), site.rows(sa.select(messages).where(messages.c.body.is_not(None)))) == (False, [])


@pytest.fixture
def tls(certificate):
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
    return context


@pytest.mark.parametrize("implicit", [False, True])
async def test_tls_and_login(channels, tls, certificate, implicit):
    async with MailReceiver(tls, implicit=implicit) as server:
        channels.values |= server.settings | {"ca_file": str(certificate)}
        channels.send()
        await channels.record(record := result(ADDRESS))
        assert (await channels.outcomes(record), len(server.mails), server.logins) == (["sent"], 1, 1)


@pytest.mark.parametrize(("fault", "told"), [("password", "SMTP 535"), ("ca", "not trusted"), ("plain", "STARTTLS")])
async def test_a_wrong_password_or_an_unsafe_server_gets_no_mail_and_is_named(channels, tls, certificate, fault, told):
    async with MailReceiver(None if fault == "plain" else tls) as server:
        url = f"smtp://ana:hush@127.0.0.1:{server.port}?starttls=yes"
        channels.values |= {"smtp": url, "ca_file": "" if fault == "ca" else str(certificate)}
        sender = channels.send()
        await channels.record(record := result(ADDRESS))
        assert told in await until(lambda: sender.problems["smtp"])
        assert (channels.state(record), server.mails, bool(server.logins)) == ("queued", [], fault == "password")


def test_only_loopback_goes_without_tls_by_default():
    assert [mail_server(f"smtp://{host}").starttls for host in ("mail.example", "localhost:25")] == [True, False]
    assert not mail_server("smtp://mail.example:25?starttls=no").starttls


@pytest.mark.parametrize("url", ["mail.example", "smtp://a:hush#x@h", "smtp://a:hush/x@h", "smtp://h?tls", "smtp://"])
def test_a_wrong_url_is_refused_without_quoting_it(url):
    with pytest.raises(SettingsError, match=r"^(?!.*hush)delivery.smtp must be"):
        mail_server(url)


@pytest.mark.parametrize(
    ("code", "text", "verdict"),
    [
        (
            550,
            "5.1.1 <a@b.example>: Recipient address rejected: User unknown in relay recipient table",
            Verdict.REJECTED,
        ),
        (550, "No such user here", Verdict.REJECTED),
        (554, "5.7.1 <a@b.example>: Relay access denied", Verdict.BARRED),
        (550, "relay not permitted", Verdict.BARRED),
        (553, "5.1.8 Domain not found", Verdict.BARRED),
        (552, "5.2.2 Mailbox full", Verdict.DEFERRED),
        (450, "4.1.1 User unknown", Verdict.DEFERRED),
    ],
)
def test_only_a_refusal_about_the_mail_fails_it(code, text, verdict):
    assert Refusal(code, text).verdict is verdict


@given(st.lists(st.sampled_from(["\r\nBcc: x@y.example", "=?utf-8?q?=0ABcc:_x?=", "\u2028", "é", " ", "Ab" * 60])))
def test_a_callers_words_stay_in_the_subject(pieces):
    record = result()
    record.sms = replace(record.sms, text="Ana: " + "".join(pieces))
    message = Message(voicemail="v", kind="text", channel=Channel.EMAIL, recipient=ADDRESS, not_before=0, expires_at=0)
    message.cut(mail_subject(record), 0, "gsm", time.time())
    head = compose(message, sender_of("vm@example.com"), []).partition(b"\r\n\r\n")[0].decode("ascii").splitlines()
    assert [line.partition(":")[0] for line in head if line[0] != " "][:5] == "From To Subject Date Message-ID".split()

"""The caller in mail that is not Asterisk's. The files in `other_systems/` are model-written, in each system's form."""

import subprocess
from email.header import Header
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.deployment import GISTLINE, wait_until
from devtools.pbx import voicemail_mail
from devtools.ports import free_port
from gistline.sources.caller_id import CallerId, read_caller_id
from gistline.sources.mail.drop import leave_mail
from gistline.sources.mail.parsing import read_mail
from gistline.sources.mail.pickup import MailPickup
from gistline.sources.mail.subject import caller_in
from schemas.errors import BadInputError
from tests.support.sounds import LUNCH

SAMPLES = Path(__file__).parent / "other_systems"
OMAR, NOBODY, WITHHELD = CallerId("3125550147", "Omar Diaz"), CallerId(), CallerId(withheld=True)
NUMBER_ONLY, NAME_ONLY = CallerId("3125550147"), CallerId(name="Omar Diaz")
SUBJECTS = {
    "FreeSWITCH": 'Voicemail from "Omar Diaz" <3125550147> 00:00:06',
    "FreeSWITCH with no template": "Voicemail from Omar Diaz 3125550147",
    "FusionPBX": "Voicemail from Omar Diaz <3125550147> 00:00:06",
    "FusionPBX with no template": "Voicemail Omar Diaz <3125550147> 00:00:06",
    "FusionPBX in French": "Messagerie vocale à partir de Omar Diaz <3125550147> 00:00:06",
    "FusionPBX in German": "Sprachnachricht von Omar Diaz <3125550147> 00:00:06",
    "Kazoo": "New voicemail from Omar Diaz (3125550147)",
    "RingCentral": "New Voice Message from Omar Diaz (312) 555-0147 on 01/04/2027 9:15 AM",
    "Cisco Unity": "Message from Omar Diaz (3125550147)",
    "3CX": "New Voicemail from 3125550147 - Omar Diaz",
}


def mail(subject="Voice message", headers=None, recording=LUNCH[:90]):
    plain = dict.fromkeys(["Message-ID", "X-Asterisk-CallerID", "X-Asterisk-CallerIDName"], "")
    plain |= {"From": "Phones <no-reply@pbx.example>", "Subject": Header(subject, "utf-8").encode()}
    return voicemail_mail(recording, headers=plain | (headers or {}))


def link(subject, headers=None):
    return mail(subject, headers, None) + b"https://pbx.example/play?id=1\n"


def caller_of(raw):
    arrival = read_mail(raw).arrival
    return read_caller_id(arrival.caller, arrival.caller_name)


@pytest.mark.parametrize("system", SUBJECTS)
def test_each_systems_subject(system):
    assert caller_of(mail(SUBJECTS[system])) == OMAR


@pytest.mark.parametrize(
    ("text", "caller"),
    [
        ("3125550147 3125550147", NUMBER_ONLY),
        ("3125550147 - 3125550147", NUMBER_ONLY),
        ("(312) 555-0147 on 01/04/2027 9:15 AM", NUMBER_ONLY),
        ("Unknown sender (3125550147)", NUMBER_ONLY),
        ("3125550147 (Omar Diaz) for 1001", OMAR),
        ("Omar Diaz at 312.555.0147 2027-01-04 09:15", OMAR),
        ("Omar Diaz 3125550147 32 seconds", OMAR),
        ("1 (312) 555-0147", CallerId("13125550147")),
        ("+44 (0)20 7946 0958 04.01.2027", CallerId("+442079460958")),
        ("Omar 07700 900147", CallerId("07700900147", "Omar")),
        ("01 99 00 12 34", CallerId("0199001234")),
        ("Studio 54 3125550147", CallerId("3125550147", "Studio 54")),
        ("Room 101 1002", CallerId("1002", "Room 101")),
        ("1002 - Room 101", CallerId("1002", "Room 101")),
        ("1002 1002", CallerId("1002")),
        ("Front Desk (20)", CallerId("20", "Front Desk")),
        ("extension 1002 to Pat 2025550100", CallerId("1002")),
        ("Center for Health (3125550147)", CallerId("3125550147", "Center for Health")),
        ("Doctor on Call <1002> 00:00:06", CallerId("1002", "Doctor on Call")),
        ("Fresh from Farm <3125550147>", CallerId("3125550147", "Fresh from Farm")),
        ("360 Dental", CallerId(name="360 Dental")),
        ("Omar Diaz in mailbox 1001", NAME_ONLY),
        ("Omar Diaz for Pat <1001>", NAME_ONLY),
        ("Omar Diaz to (202) 555-0100", NAME_ONLY),
        ("Omar Diaz on Jan 4, 2027", NAME_ONLY),
        ("Omar Diaz on Monday, January 4, 2027", NAME_ONLY),
        ("Unknown to Pat (2025550100)", NOBODY),
        ("Unknown sender (Unknown caller ID)", NOBODY),
        ("Omar Diaz 0000000000", NOBODY),
        ("Anonymous anonymous", WITHHELD),
        ("Anonymous for Pat (2025550100)", WITHHELD),
        ("Omar Diaz (restricted)", WITHHELD),
        ("Omar Diaz <anonymous> 00:00:06", WITHHELD),
        ("Anonymous (3125550147)", WITHHELD),
    ],
)
def test_what_follows_from(text, caller):
    assert caller_of(mail(f"New voicemail from {text}")) == caller


@pytest.mark.parametrize("subject", ["New message 3 in mailbox 1001", "Voicemail for Pat <1001>", "Voicemail 20270104"])
def test_other_numbers_are_not_the_caller(subject):
    assert caller_of(mail(subject)) == NOBODY


@given(
    st.sampled_from(["Omar Diaz", "Zoë O'Neil", "Smith, J.", "3M", "Jack in the Box", "May"]),
    st.from_regex(r"(\+1)?[3-6][0-9]{2}55501[0-9]{2}", fullmatch=True),
    st.sampled_from(["{0} {1}", "{0} ({1})", '"{0}" <{1}>', "{0} - {1}", "{1} - {0}", "{1} ({0})"]),
    st.sampled_from(["", " 00:01:06", " for 1001", " to 2025550100", " on 1/4/27", " in mailbox 1001", " (0:32)"]),
)
def test_any_order_and_ending(name, number, form, ending):
    assert read_caller_id(caller_in(f"Voicemail from {form.format(name, number)}{ending}")) == CallerId(number, name)


@pytest.mark.parametrize(
    ("subject", "headers", "caller"),
    [
        ("Voice message", {"Caller-ID": "3125550147", "Caller-Name": "Omar Diaz"}, OMAR),
        ("Voice message", {"X-CallingTelephoneNumber": "3125550147", "X-VoiceMessageSenderName": "Omar Diaz"}, OMAR),
        ("Voice message", {"X-Acme-Caller-ID": '"Omar Diaz" <sip:3125550147@pbx.example>'}, OMAR),
        ("Voice message", {"X-Called": "2025550100", "X-Caller-ID": "5c0f-77ab"}, NOBODY),
        (SUBJECTS["Kazoo"], {"X-Caller": "3125550147"}, OMAR),
        (SUBJECTS["Kazoo"], {"X-Caller": "unknown"}, OMAR),
        (SUBJECTS["Kazoo"], {"X-Caller": "anonymous"}, WITHHELD),
        (SUBJECTS["Kazoo"], {"From": "1001@pbx.example"}, OMAR),
        ("Voice message", {"From": "Omar Diaz <3125550147@vm.example>"}, OMAR),
        ("Voice message from Omar Diaz", {"From": "3125550147@vm.example"}, OMAR),
        ("Voice message from Omar Diaz", {"From": "Pat <1001@pbx.example>"}, NAME_ONLY),
        ("Voicemail from unknown unknown", {"From": "FreeSWITCH mod_voicemail <1001@pbx.example>"}, NOBODY),
        ("Voicemail from Anonymous", {"From": "1001@pbx.example"}, WITHHELD),
        ("New message in mailbox 1001", {"From": "1001@pbx.example"}, NOBODY),
    ],
)
def test_headers_then_the_subject_then_the_sender(subject, headers, caller):
    assert caller_of(mail(subject, headers)) == caller


@pytest.mark.parametrize(
    ("to", "sender", "number"),
    [("pat@office.example", "1001", None), ("1001@vm.example", "1001", None), ("pat@office.example", "1002", "1002")],
)
async def test_the_sender_is_not_the_caller_if_it_is_the_mailbox(open_site, directory_file, to, sender, number):
    directory_file.write_text("mailbox,mobile,email\n1001,+12025550101,pat@office.example 1001@vm.example\n")
    async with open_site(listening=False) as site:
        leave_mail(mail(headers={"From": f"{sender}@pbx.example", "To": to}, recording=LUNCH), site.settings)
        await MailPickup(site.reception).scan()
        assert [(one.voicemail.mailbox, one.voicemail.caller_number) for one in site.entries()] == [("1001", number)]


@pytest.mark.parametrize(
    "raw",
    [
        link(SUBJECTS["FusionPBX"]),
        link(SUBJECTS["FusionPBX in German"]),
        link(SUBJECTS["RingCentral"]),
        link("You have a new voicemail"),
        mail(SUBJECTS["FreeSWITCH"], {"X-Voicemail-Length": "6"}, None),
        mail(SUBJECTS["Cisco Unity"], {"Message-Context": "voice-message"}, None),
    ],
    ids=range(6),
)
def test_a_notification_needs_no_recording(raw):
    assert read_mail(raw).data == b""


@pytest.mark.parametrize(
    "raw",
    [
        link("Missed Call from Omar Diaz <3125550147>", {"X-FusionPBX-Email-Type": "missed"}),
        link("New Fax Message from Voicemail Ltd (312) 555-0147"),
        link("Your voicemail box is full"),
        link("Your new voicemail PIN from Acme"),
        link(f"Re: {SUBJECTS['Kazoo']}"),
        link(f"Returned: {SUBJECTS['Kazoo']}", {"Content-Type": "multipart/report", "X-Voicemail-Length": "6"}),
        mail(SUBJECTS["Kazoo"], recording=None),
    ],
    ids=["missed call", "fax", "full", "PIN", "reply", "bounce", "page"],
)
def test_other_mail_is_refused(raw):
    with pytest.raises(BadInputError, match="no recording"):
        read_mail(raw)


def test_two_links_from_one_caller_are_two_voicemails():
    raw = (SAMPLES / "linkonly.eml").read_bytes()
    keys = [read_mail(one).arrival.key for one in (raw, b"Received: again\n" + raw, raw.replace(b"id=1", b"id=2"))]
    assert keys[0] == keys[1] != keys[2]


def test_from_the_mail_server_to_the_handset(embedded_deployment, directory_file):
    deployment = embedded_deployment
    mails = {path.stem: path.read_bytes() for path in SAMPLES.glob("*.eml")}
    mails |= {name: mail(SUBJECTS[name], recording=LUNCH) for name in ("RingCentral", "Cisco Unity", "3CX")}
    mobiles = {name: f"120255501{n:02}" for n, name in enumerate(mails)}
    rows = (f"{1001 + n},+{mobile},{mobile}x@office.example\n" for n, mobile in enumerate(mobiles.values()))
    directory_file.write_text("mailbox,mobile,email\n" + "".join(rows))
    deployment.values |= {"intake.directory": directory_file, "intake.http": f"127.0.0.1:{free_port()}"}
    deployment.smsc()
    deployment.start("serve").wait_for("Serving ")
    for name, raw in mails.items():
        addressed = f"To: {mobiles[name]}x@office.example\n".encode() + raw.replace(b"To: ", b"X-Was-To: ", 1)
        subprocess.run([*GISTLINE, "mail"], env=deployment.environ(), input=addressed, check=True)
    wait_until(lambda: len(deployment.handsets()) == 7, 300, "an SMS for each mail")
    by_mobile = {one["to"].lstrip("+"): one["text"] for one in deployment.handsets()}
    texts = {name: by_mobile[mobile] for name, mobile in mobiles.items()}
    assert all("312-555-0147" in text for text in texts.values()), texts
    assert texts.pop("linkonly").startswith("Voicemail from Omar Diaz 312-555-0147")
    assert all(("Lunch" if name in SUBJECTS else "van is ready") in text for name, text in texts.items()), texts

"""The recipes in docs/intake.md, on a real Asterisk, as far as a simulated handset.

Only their paths and ports are changed. Each test has mailboxes of its own; from 1022 on, they go by mail alone.
"""

import re
import shlex
import signal
import sys
import time

import pytest

from devtools.asterisk import Asterisk
from devtools.deployment import Deployment, wait_until
from tests.support.needs import ROOT
from tests.support.pbx import Pbx
from tests.support.sounds import pcm

pytestmark = pytest.mark.asterisk

RECIPES = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/intake.md").read_text(), re.DOTALL)
HIDE, MAIL, LIVE = (next(one for one in RECIPES if word in one) for word in ("prohib", "mailcmd", "Gosub"))
SPEAK = ["Wait(2.5)", "Playback(lunch)"]
NAMELESS = ["Wait(2.5)", "Playback(nameless)"]
MAILBOXES = "".join(
    f"{box} => 1,User,u{box}@example.com,,{'delete=yes' * (box > 1022)}\n" for box in range(1000, 1030)
).replace("u1003@example.com,,", "u1003@example.com,,review=yes")


def steps(recipe):
    return [line.partition("n,")[2].encode() for line in recipe.splitlines()]


class Site(Pbx):
    def __init__(self, deployment):
        folder = deployment.folder
        super().__init__(deployment, folder / "watched")
        (program := folder / "gistline").write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m gistline "$@" --sendmail="dd of={folder}/sent-$$" '
            f"--set intake.voicemail_conf={folder}/pbx/etc/voicemail.conf\n"
        )
        program.chmod(0o755)
        general = MAIL.replace("/opt/gistline/bin", str(folder)).replace("/var/spool/gistline", f"{folder}/m")
        general += "emailsubject=For you\nenvelope=no\n"
        general += "format=wav49|gsm|wav\nminsecs=3\nmaxsilence=4\nmaxsecs=16\noperator=yes\n"
        dialplan = (ROOT / "examples/asterisk/extensions.conf").read_text()
        dialplan = dialplan.replace("http://127.0.0.1:8470", self.url).replace("8471", str(self.call_port))
        self.asterisk = Asterisk(
            folder / "pbx",
            f"{general}[default]\n{MAILBOXES}[sales]\n1023 => 1,Sales,sales@example.com,,delete=yes\n",
            f"{dialplan}[site]\nexten => o,1,Wait(30)\n",
        )
        deployment.values |= {"intake.mail_folder": folder / "m", "audio_timeout_seconds": 60}
        for box in range(1000, 1022):
            (self.spool / "default").mkdir(exist_ok=True)
            (real := self.asterisk.spool / f"default/{box}").mkdir(parents=True)
            (self.spool / f"default/{box}").symlink_to(real)
        for name in ("lunch", "boiler"):
            self.asterisk.add_sound(name, pcm(name))
        self.asterisk.add_sound("nameless", pcm()[26_000:])
        self.asterisk.add_sound("comment", pcm("boiler")[:64_000])

    def leave(self, mailbox, caller_does=SPEAK, *, live=False, name=b"Helen Ward", first=(), options="u"):
        box = str(mailbox) if "@" in str(mailbox) else f"{mailbox}@default"
        recipe = LIVE if live else f"{HIDE} same => n,VoiceMail(1001@default,u)"
        caller_id = [b"Set(CALLERID(num)=4155550169)", b"Set(CALLERID(name)=%b)" % name]
        self.asterisk.call(
            [*caller_id, *first, *steps(recipe.replace("1001@default", box).replace(",u)", f",{options})"))],
            caller_does,
        )

    def forward(self, mailbox, to, *, comment):
        """Listen to the first message, and press 8. Then, with a comment, 1 and # around it; or else 2."""
        keys = [step for key in ("1", "8", f"{to}#") for step in ("Wait(1.5)", f"SendDTMF({key})")]
        ending = ["SendDTMF(1)", "Wait(0.5)", "Playback(comment)", "SendDTMF(#)", "Wait(1.5)", "SendDTMF(*)"]
        caller_does = [*keys, "Wait(2)", *(ending if comment else ["SendDTMF(2)"]), "Wait(3)"]
        self.asterisk.call(
            [b"Set(CALLERID(all)=Pat <%d>)" % mailbox, b"VoiceMailMain(%d@default,s)" % mailbox], caller_does
        )

    def settle(self):
        """Wait until all that the calls left has been texted, so that a second SMS would show."""
        self.asterisk.wait_until_idle()
        time.sleep(3)
        wait_until(lambda: not any(self.deployment.folder.glob("m/*.eml")))
        wait_until(lambda: not {"accepted", "queued"} & set(self.deployment.states()))

    def mail_to(self, mailbox):
        mails = (path.read_bytes() for path in self.deployment.folder.glob("sent-*"))
        return [mail for mail in mails if b"<u%d@example.com>" % mailbox in mail]

    def counter(self, name):
        return self.deployment.counters()[name]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("a")) as deployment:
        made = Site(deployment)
        made.service = made.serve()
        with made.asterisk:
            yield made


def test_names_flags_and_restricted_callers_by_spool_and_by_mail(site):
    for offset in (0, 24):
        site.leave(1000 + offset, NAMELESS, name="José Müller".encode("latin-1"))
        site.leave(1001 + offset, NAMELESS, name='Zoë "Mac" O\'Brien'.encode(), options="uU")
        site.leave(1002 + offset, NAMELESS, name=b"Dr Quill", first=[b"Set(CALLERID(pres)=prohib)"])
    site.leave("1023@sales")
    wait_until(lambda: all(site.texts(box + offset) for box in (1000, 1001, 1002) for offset in (0, 24)))
    wait_until(lambda: site.counter("withheld_unknown_mailbox") and site.counter("copy_ignored") == 3)
    site.settle()
    for offset in (0, 24):
        assert "José Müller: " in site.text(1000 + offset)
        assert re.match("""! Zo[eë] "Mac" O'Brien: """, site.text(1001 + offset))
        assert "withheld" in site.text(1002 + offset)
        assert not re.search("Quill|555", site.text(1002 + offset))
    assert not site.texts(1023)


def test_live_calls_leave_voicemail_as_it_is(site):
    site.asterisk.add_sound(str(site.asterisk.spool / "default/1004/unavail"), bytes(8000))
    site.leave(1004, [*SPEAK, "SendDTMF(#)", "Wait(60)"], live=True)
    site.leave(1005, [*SPEAK, "Wait(60)"], live=True)
    site.leave(1006, ["Wait(2.5)", "Playback(boiler)", "Wait(60)"], live=True)
    site.leave(1007, ["Wait(2.5)", "SendDTMF(#)", "Wait(60)"], live=True)
    site.leave(1027, live=True)
    again = ["Wait(2.5)", "Playback(comment)", "SendDTMF(#)", "Wait(1.5)", "SendDTMF(3)", "Wait(1)", "Playback(lunch)"]
    site.leave(
        1003, [*again, "SendDTMF(#)", "Wait(1.5)", "SendDTMF(4)", "Wait(1.5)", "SendDTMF(1)", "Wait(60)"], live=True
    )
    began = time.monotonic()
    site.asterisk.wait_until_idle()
    assert time.monotonic() - began < 55, "#, maxsilence and maxsecs each end a call before its caller does"
    wait_until(lambda: all(map(site.mail_to, (1003, 1004, 1005, 1006, 1027))) and site.texts(1027))
    site.settle()
    assert "1004/unavail" in site.asterisk.process.log
    assert all("Friday" in site.text(box) for box in (1003, 1004, 1005, 1027))
    assert re.match("! (?!.*boiler)", site.text(1003))
    assert "312-555-0186" not in site.text(1006), "that is said after maxsecs"
    assert not site.texts(1007)
    assert site.counter("draft_used")


def test_listening_stops_when_the_caller_asks_for_the_operator(site):
    site.leave(1008, ["Wait(0.5)", "SendDTMF(0)", "Wait(3)", "Playback(lunch)"], live=True)
    site.asterisk.process.wait_for("Executing [o@")
    wait_until(
        lambda: "AudioSocket" not in (channels := site.asterisk.command("core show channels concise")) and channels
    )
    site.settle()
    assert not site.texts(1008)


def test_forwards(site):
    for mailbox in (1009, 1010, 1022):
        site.leave(mailbox)
    site.leave("1013@default&1014@default")
    wait_until(lambda: all(map(site.texts, (1009, 1010, 1022, 1013, 1014))))
    site.forward(1009, 1011, comment=True)
    site.forward(1010, 1012, comment=False)
    site.forward(1022, 1028, comment=False)
    wait_until(lambda: all(map(site.texts, (1011, 1012, 1028))))
    site.settle()
    for mailbox in (1011, 1012, 1028):
        assert re.match("(! )?Forwarded: ", site.text(mailbox))
        assert "415-555-0169" in site.text(mailbox)
    assert not [box for box in (1009, 1010, 1022, 1013, 1014) if "Forwarded" in site.text(box)]


@pytest.mark.parametrize(("how", "mailbox"), [(signal.SIGKILL, 1015), (signal.SIGTERM, 1017)])
def test_the_spool_is_the_safety_net(site, how, mailbox):
    greetings = site.asterisk.process.log.count("vm-intro")
    site.leave(mailbox, ["Wait(2.5)", "Playback(comment)", "Playback(lunch)"], live=True)
    wait_until(lambda: any((site.asterisk.spool / f"default/{mailbox}/tmp").glob("*.wav")))
    time.sleep(2)
    site.service.stop(how)
    site.leave(mailbox + 1, live=True)
    site.asterisk.wait_until_idle()
    site.service = site.serve()
    wait_until(lambda: site.texts(mailbox) and site.texts(mailbox + 1))
    site.settle()
    assert all("Friday" in site.text(box) and "cut off" not in site.text(box) for box in (mailbox, mailbox + 1))
    assert site.asterisk.process.log.count("vm-intro") == greetings + 2


def test_both_steps_in_one_and_a_directory_from_voicemail_conf(site):
    site.asterisk.call([b"Gosub(gistline,s,1(1019@default))"], SPEAK)
    assert "Friday" in site.text(1019)
    rows = site.deployment.run("directory", "--from", site.asterisk.voicemail_conf).stdout.splitlines()
    assert f"{len(rows) - 1} voicemail users configured" in site.asterisk.command("voicemail show users")

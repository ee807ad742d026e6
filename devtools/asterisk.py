"""Runs a real Asterisk in a folder of its own, with no network: its callers are Local channels that play recordings."""

import itertools
import os
import shutil
import subprocess
import wave
from pathlib import Path
from typing import Self

from devtools.deployment import Process, wait_until

VARIABLE = "TEST_ASTERISK"
"""Names the program. Its modules must be in `../lib/asterisk/modules`, and its data in `../var/lib/asterisk`."""

_MODULES = """res_timing_timerfd res_speech res_agi
    res_adsi res_smdi res_curl res_audiosocket chan_audiosocket bridge_simple codec_gsm
    codec_ulaw codec_resample format_gsm format_sln format_wav format_wav_gsm func_callerid func_channel func_curl
    func_logic func_strings func_uri app_chanspy app_exec app_originate app_playback app_senddtmf app_softhangup
    app_stack app_voicemail pbx_config pbx_spool""".split()
_PROMPTS = (
    """beep transfer auth-thankyou vm-intro vm-theperson vm-isunavail vm-review vm-msgsaved vm-goodbye vm-youhave
    vm-no vm-and vm-INBOX vm-Old vm-Urgent vm-message vm-messages vm-onefor vm-opts vm-helpexit vm-first vm-last
    vm-advopts vm-repeat vm-delete vm-toforward vm-savemessage vm-extension vm-forwardoptions vm-starmain
    vm-msgforwarded vm-record-prepend vm-then-pound vm-review-urgent vm-review-nonurgent vm-marked-urgent vm-torerecord
    vm-reachoper vm-next vm-prev vm-onefor-full vm-opts-full""".split()
    + [f"digits/{digit}" for digit in range(10)]
)


class Asterisk:
    def __init__(self, folder: Path, voicemail_conf: str, extensions_conf: str) -> None:
        self.folder, self._program = folder, Path(os.environ[VARIABLE])
        self.spool, self.voicemail_conf = folder / "spool/voicemail", folder / "etc/voicemail.conf"
        self._numbers, self._dialplan = itertools.count(), extensions_conf.encode()
        for name in ("etc", "run", "log", "data/keys", "data/sounds/en/digits", "spool/voicemail", "spool/outgoing"):
            (folder / name).mkdir(parents=True)
        self.voicemail_conf.write_text(voicemail_conf)
        self._configure()
        for name in _PROMPTS:
            self.add_sound(name, bytes(1600))

    def __enter__(self) -> Self:
        command = [str(self._program), "-C", str(self.folder / "etc/asterisk.conf"), "-f", "-n", "-vvv"]
        self.process = Process(command, os.environ, self.folder / "console.log").wait_for("Asterisk Ready")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.popen.kill()
        self.process.popen.wait()

    def command(self, line: str) -> str:
        arguments = [str(self._program), "-C", str(self.folder / "etc/asterisk.conf"), "-rx", line]
        return subprocess.run(arguments, capture_output=True, text=True, errors="replace", check=True).stdout

    def add_sound(self, name: str, samples: bytes) -> None:
        """16-bit samples at 8 kHz. A name with a full path, such as a mailbox's `unavail`, is written there."""
        path = self.folder / "data/sounds/en" / f"{name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(samples)

    def call(self, pbx_does: list[bytes], caller_does: list[str]) -> str:
        """Start a call in which each side runs these dialplan steps. Return the name of the PBX's context for it."""
        name = f"call{next(self._numbers)}"
        steps = {name: pbx_does, f"{name}-caller": [step.encode() for step in caller_does]}
        for context, lines in steps.items():
            self._dialplan += b"\n[%b]\ninclude => site\nexten => s,1,Answer()\n" % context.encode()
            self._dialplan += b"".join(b" same => n,%b\n" % line for line in [*lines, b"Hangup()"])
        (self.folder / "etc/extensions.conf").write_bytes(self._dialplan)
        self.command("dialplan reload")
        (request := self.folder / name).write_text(f"Channel: Local/s@{name}/n\nContext: {name}-caller\nExtension: s\n")
        request.rename(self.folder / "spool/outgoing" / name)
        self.process.wait_for(f"s@{name}-caller:")
        return name

    def wait_until_idle(self) -> None:
        wait_until(lambda: not self.command("core show channels concise").strip(), what="the end of all calls")

    def _configure(self) -> None:
        root, folder = self._program.parents[1], self.folder
        shutil.copytree(root / "var/lib/asterisk/documentation", folder / "data/documentation")
        places = {"etc": "etc", "run": "run", "log": "log", "spool": "spool", "db": "data", "key": "data"}
        places |= {"data": "data", "varlib": "data", "mod": str(root / "lib/asterisk/modules")}
        directories = "".join(f"ast{name}dir => {folder / place}\n" for name, place in places.items())
        files = {
            "asterisk": f"[directories]\n{directories}[options]\ntransmit_silence = yes\n",
            "modules": "[modules]\nautoload = no\n" + "".join(f"load = {name}.so\n" for name in _MODULES),
            "logger": "[logfiles]\nconsole => warning,error,verbose\n",
            "extensions": self._dialplan.decode(),
        }
        for name, text in files.items():
            (folder / f"etc/{name}.conf").write_text(text)

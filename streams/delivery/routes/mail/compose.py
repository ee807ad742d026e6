"""Makes a mail from a message of the outbox and its voicemail's stored audio."""

import hashlib
import io
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from itertools import chain

import av

from agents.chunking.audio import SAMPLE_RATE, PcmStream, Samples, decode
from schemas.addresses import MAIL_ADDRESS, OWN_MAIL_HEADER
from schemas.audio import Audio
from schemas.errors import BadInputError, SettingsError
from streams.delivery.outbox.message import Message

_BIT_RATE = 32_000  # The longest recording is then 7 MB, or 10 MB in a mail.
_ENCODER = {"compression_level": "7"}  # Under half the CPU of LAME's default, with no more noise on telephone speech.
_POLICY = policy.SMTP.clone(cte_type="7bit")


def sender_of(setting: str) -> Address:
    name, address = parseaddr(setting.strip())
    if not (re.fullmatch(MAIL_ADDRESS, address) and setting.strip().isprintable()):
        raise SettingsError("delivery.smtp needs delivery.email_from: an address, as in Voicemail <vm@example.com>.")
    return Address(name, addr_spec=address)


def compose(message: Message, sender: Address, pieces: list[Audio]) -> bytes:
    """With no `pieces`, or none that decode, it has no recording. Every try at one mail has the same Message-ID."""
    subject, recording = message.parts[0].text, _as_mp3(pieces)
    identity = hashlib.sha256(f"{message.voicemail} {message.kind} {message.recipient}".encode()).hexdigest()
    mail = EmailMessage(_POLICY)
    mail["From"], mail["To"], mail["Subject"] = sender, message.recipient, subject
    mail["Date"] = format_datetime(datetime.fromtimestamp(message.not_before or 0, UTC))
    mail["Message-ID"] = f"<{identity[:32]}@{sender.domain}>"
    mail["Auto-Submitted"] = "auto-generated"  # RFC 3834: no out-of-office reply is wanted.
    mail[OWN_MAIL_HEADER] = message.voicemail
    text = message.body or subject
    if not (recording or message.is_aside):
        text += "\n\nThe recording could not be attached. Please listen to your mailbox."
    elif recording and not pieces[-1].last:
        text += "\n\nThe attached recording may lack its end."
    mail.set_content(text)
    if recording:
        mail.add_attachment(recording, "audio", "mpeg", filename="voicemail.mp3")
    return mail.as_bytes()


def _as_mp3(pieces: list[Audio]) -> bytes:
    """Phones play MP3, and few of the formats that a PBX saves."""
    if not pieces:
        return b""
    first, file = pieces[0], io.BytesIO()
    if first.encoding == "pcm16":
        call = PcmStream(first.rate)
        blocks: Iterable[Samples] = (call.feed(piece.data, piece is pieces[-1]) for piece in pieces)
    else:
        blocks = decode(b"".join(piece.data for piece in pieces), first.extension)
    frames = (_frame(block) for block in blocks if len(block))
    try:
        with av.open(file, "w", format="mp3") as container:
            stream = container.add_stream("libmp3lame", SAMPLE_RATE, _ENCODER, layout="mono", bit_rate=_BIT_RATE)
            for frame in chain(frames, [None]):
                container.mux(stream.encode(frame))
    except (BadInputError, av.FFmpegError):
        return b""
    return file.getvalue()


def _frame(samples: Samples) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1).reshape(1, -1), format="fltp", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    return frame

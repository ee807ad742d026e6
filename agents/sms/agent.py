"""The `sms` stage. It needs no model, so it also makes the plain notice for a voicemail that failed."""

import zlib

from msgspec.structs import replace

from agents.agent import Stateless
from agents.sms.frame import time_of_call
from agents.sms.naming.caller import name_caller
from agents.sms.pdu import encode_sms
from agents.sms.wording import Writer
from schemas.addresses import is_mail_address
from schemas.notification import Notification
from schemas.settings.summary import SummarySettings
from schemas.sms import Pdus

_NO_MOBILE = "000"  # A PDU must name some number.


class SmsAgent(Stateless[Notification]):
    def __init__(self, settings: SummarySettings) -> None:
        self._compression = settings.compression

    def process(self, record: Notification) -> list[Pdus]:
        voicemail = record.voicemail
        record = replace(record, gist=name_caller(record.gist, record.speech.words, voicemail))
        writer = Writer(record, self._compression)
        wording, late = writer.write(), writer.write(time_of_call(voicemail))
        reference = zlib.crc32(voicemail.id.encode())  # The same on every retry.
        number = _NO_MOBILE if is_mail_address(voicemail.recipient) else voicemail.recipient
        return [
            Pdus(
                voicemail=voicemail,
                speech=record.speech,
                gist=record.gist,
                labels=record.labels,
                summary=wording.summary,
                kept=sorted({index for span in wording.kept for index in range(span.start, span.end)}),
                sms=encode_sms(wording.text, number, reference),
                late_sms=encode_sms(late.text, number, reference),
            )
        ]

"""VoIP.ms's REST API. It answers 200 to everything, and joins no parts: a text past one SMS goes as an MMS."""

import json
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from agents.shared import gsm
from schemas.errors import SettingsError
from streams.delivery.outbox.message import Verdict
from streams.delivery.routes.gateway.providers.base import Outcome, Outgoing, Provider, Response
from streams.delivery.routes.gateway.template import Request, TemplateText
from streams.delivery.smpp.receipts import MessageState

_MOST_SMS_BYTES = 160
_MMS = "mms-"  # Leads the id of an MMS, as the two kinds are numbered apart.
_NORTH_AMERICAN = re.compile(r"\+?1?([0-9]{10})")
# `carrier_status` is free text, so only words that leave no doubt count.
_FAILED = re.compile(r"undeliver|not delivered|failed|rejected", re.IGNORECASE)
_DELIVERED = re.compile(r"(message )?delivered( to (the )?handset)?\.?", re.IGNORECASE)


class VoipMs(Provider):
    url = "https://voip.ms"
    host, path = r"(www\.)?voip\.ms", r"/api/v1/rest\.php"
    polls = True
    verdicts = {
        "api_limit_exceeded": Verdict.THROTTLED,
        **dict.fromkeys(("invalid_dst", "sms_toolong"), Verdict.REJECTED),
        **dict.fromkeys(("invalid_credentials", "api_not_enabled", "ip_not_enabled"), Verdict.BARRED),
        **dict.fromkeys(("invalid_did", "limit_reached", "non_sufficient_funds"), Verdict.BARRED),
    }

    def template(self, url: str) -> TemplateText:
        self.require("provider_account", "provider_secret")
        if not _NORTH_AMERICAN.fullmatch(self.settings.source):
            raise SettingsError("With VoIP.ms, delivery.source must be one of the account's numbers that has SMS on.")
        login = urlencode({"api_username": self.account, "api_password": self.secret})
        return TemplateText(f"{url}/api/v1/rest.php?{login}&method=sendSMS&did={{from}}&dst={{to}}&message={{text}}")

    def amend(self, request: Request, outgoing: Outgoing) -> Request:
        numbers = {name: _NORTH_AMERICAN.fullmatch(request.fields.get(name, "")) for name in ("did", "dst")}
        changes = {name: match[1] for name, match in numbers.items() if match and match[0].startswith(("+1", "1"))}
        if gsm.parts_needed(outgoing.text) > 1 or len(outgoing.text.encode()) > _MOST_SMS_BYTES:
            changes["method"] = "sendMMS"
        if "content_type" in request.fields:  # It can also answer in XML.
            changes["content_type"] = "json"
        return request.with_fields(changes)

    def read(self, body: str) -> Response:
        answer = json.loads(body)
        if answer["status"] != "success":
            return Response(str(answer["status"]))
        return Response("", f"{_MMS}{answer['mms']}" if "mms" in answer else str(answer.get("sms", "")))

    def poll_request(self, sent: Request, message_id: str) -> Request:
        kind, today = "mms" if message_id.startswith(_MMS) else "sms", datetime.now(UTC).date()
        login = {name: sent.fields.get(name, "") for name in ("api_username", "api_password")}
        days = {"from": str(today - timedelta(3)), "to": str(today + timedelta(1))}  # Or it looks only at its today.
        return sent.get(sent.path, login | days | {"method": f"get{kind.upper()}", kind: message_id.removeprefix(_MMS)})

    def read_outcome(self, body: str) -> Outcome | None:
        (message,) = json.loads(body)["sms"]
        if _FAILED.search(status := message["carrier_status"].strip()):
            return Outcome(MessageState.UNDELIV)
        return Outcome(MessageState.DELIVRD) if _DELIVERED.fullmatch(status) else None

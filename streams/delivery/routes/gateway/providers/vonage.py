"""Vonage's SMS API. It answers 200 to everything, with a status for each part that it cut.

Outcomes come from its Reports API, which is charged for, and so is asked only with `delivery.vonage_reports`.
"""

import base64
import json

from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.message import Verdict
from streams.delivery.routes.gateway.providers.base import Outcome, Outgoing, Provider, Response
from streams.delivery.routes.gateway.template import Request, TemplateText
from streams.delivery.smpp.receipts import MessageState

_OUTCOMES = {
    "delivered": MessageState.DELIVRD,
    "expired": MessageState.EXPIRED,
    "failed": MessageState.UNDELIV,
    "rejected": MessageState.REJECTD,
    "deleted": MessageState.DELETED,
}


class Vonage(Provider):
    url = "https://rest.nexmo.com"
    host, path = r"rest(-[\w-]+)?\.nexmo\.com", "/sms/json"
    verdicts = {
        **dict.fromkeys(("1", "10"), Verdict.THROTTLED),
        # An unknown prefix, a barred number, or too long a text.
        **dict.fromkeys(("6", "7", "12"), Verdict.REJECTED),
        # A missing parameter, wrong credentials, a suspended account, no credit, no HTTP, a wrong signature or sender.
        **dict.fromkeys(("2", "4", "8", "9", "11", "14", "15"), Verdict.BARRED),
    }

    def __init__(self, settings: DeliverySettings) -> None:
        super().__init__(settings)
        self.polls = settings.vonage_reports

    def template(self, url: str) -> TemplateText:
        self.require("provider_account", "provider_secret", "source")
        return TemplateText(f"{url}/sms/json", "from={from}&to={to_digits}&text={text}", self.basic_authorization)

    def amend(self, request: Request, outgoing: Outgoing) -> Request:
        numbers = {name: value.removeprefix("+") for name, value in request.fields.items() if name in ("from", "to")}
        return request.with_fields(numbers | {"type": "text" if outgoing.encoding == "gsm7" else "unicode"})

    def read(self, body: str) -> Response:
        parts = json.loads(body)["messages"]
        error = next((str(part["status"]) for part in parts if str(part["status"]) != "0"), "")
        return Response(error, "" if error else parts[0].get("message-id", ""))

    def poll_request(self, sent: Request, message_id: str) -> Request:
        key, secret = sent.fields.get("api_key", self.account), sent.fields.get("api_secret", self.secret)
        query = {"account_id": key, "product": "SMS", "direction": "outbound", "id": message_id}
        request = sent.get(f"{sent.path.removesuffix('/sms/json')}/v2/reports/records", query)
        headers = {"Authorization": "Basic " + base64.b64encode(f"{key}:{secret}".encode()).decode()} | request.headers
        return request._replace(url=request.url.replace(f"{self.url}/", "https://api.nexmo.com/"), headers=headers)

    def read_outcome(self, body: str) -> Outcome | None:
        record = json.loads(body)["records"][0]
        state = _OUTCOMES.get(record["status"])
        return Outcome(state, str(record.get("error_code") or "")) if state else None

"""Telnyx's Messages API, version 2. It picks the alphabet and cuts the parts."""

import json
from urllib.parse import quote

from streams.delivery.outbox.message import Verdict
from streams.delivery.routes.gateway.providers.base import Outcome, Provider, Response
from streams.delivery.routes.gateway.template import Request, TemplateText
from streams.delivery.smpp.receipts import MessageState

_OUTCOMES = {
    "delivered": MessageState.DELIVRD,
    "delivery_failed": MessageState.UNDELIV,
    "sending_failed": MessageState.REJECTD,
    "expired": MessageState.EXPIRED,
}


class Telnyx(Provider):
    url = "https://api.telnyx.com"
    host, path = r"api\.telnyx\.com", r"/v2/messages(/\w*)?"
    polls = True
    verdicts = {
        "10011": Verdict.THROTTLED,
        "40318": Verdict.THROTTLED,  # Its queue is full.
        "40300": Verdict.UNSUBSCRIBED,
        # The recipient is a landline, takes no SMS, or is no number; the text is too long.
        **dict.fromkeys(("40001", "40301", "40310", "40302"), Verdict.REJECTED),
        # A wrong or revoked key; no funds; a sender that cannot text; messaging turned off.
        **dict.fromkeys(("10009", "20002", "20100", "40100", "40305", "40306", "40312", "40314"), Verdict.BARRED),
    }

    def template(self, url: str) -> TemplateText:
        self.require("provider_secret", "source")
        body = '{"from": "{from}", "to": "{to}", "text": "{text}"}'
        return TemplateText(f"{url}/v2/messages", body, f"Authorization: Bearer {self.secret}")

    def read(self, body: str) -> Response:
        answer = json.loads(body)
        return Response("", answer["data"]["id"]) if "data" in answer else Response(str(answer["errors"][0]["code"]))

    def poll_request(self, sent: Request, message_id: str) -> Request:
        return sent.get(f"{sent.path.rpartition('/v2/')[0]}/v2/messages/{quote(message_id, safe='')}")

    def read_outcome(self, body: str) -> Outcome | None:
        message = json.loads(body)["data"]
        state, errors = _OUTCOMES.get(message["to"][0]["status"]), message.get("errors")
        return Outcome(state, str(errors[0]["code"]) if errors else "") if state else None

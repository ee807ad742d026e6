"""Twilio's Messages resource. It picks the alphabet and cuts the parts, for up to 1,600 characters."""

import json
from urllib.parse import quote

from streams.delivery.outbox.message import Verdict
from streams.delivery.routes.gateway.providers.base import Outcome, Provider, Response
from streams.delivery.routes.gateway.template import Request, TemplateText
from streams.delivery.smpp.receipts import MessageState

_OUTCOMES = {
    "delivered": MessageState.DELIVRD,
    "read": MessageState.DELIVRD,
    "undelivered": MessageState.UNDELIV,
    "failed": MessageState.REJECTD,
    "canceled": MessageState.DELETED,
}


class Twilio(Provider):
    url = "https://api.twilio.com"
    host, path = r"api(\.[\w-]+)*\.twilio\.com", r"/2010-04-01/Accounts/[^/]+/Messages\.json"
    polls = True
    verdicts = {
        "20429": Verdict.THROTTLED,
        "21611": Verdict.THROTTLED,  # The sender's queue is full.
        "21610": Verdict.UNSUBSCRIBED,
        # The recipient is no number, is the sender, or is no mobile; the text is too long.
        **dict.fromkeys(("21211", "21266", "21614", "21617"), Verdict.REJECTED),
        # Wrong credentials; a sender that is no number, or cannot text.
        **dict.fromkeys(("20003", "21212", "21606"), Verdict.BARRED),
    }

    def template(self, url: str) -> TemplateText:
        self.require("provider_account", "provider_secret", "source")
        path = f"/2010-04-01/Accounts/{quote(self.account, safe='')}/Messages.json"
        return TemplateText(url + path, "To={to}&From={from}&Body={text}", self.basic_authorization)

    def read(self, body: str) -> Response:
        answer = json.loads(body)
        if "sid" not in answer:
            return Response(str(answer["code"]))
        return Response(str(answer.get("error_code") or "") if answer["status"] == "failed" else "", answer["sid"])

    def poll_request(self, sent: Request, message_id: str) -> Request:
        return sent.get(f"{sent.path.removesuffix('.json')}/{quote(message_id, safe='')}.json")

    def read_outcome(self, body: str) -> Outcome | None:
        answer = json.loads(body)
        state = _OUTCOMES.get(answer["status"])
        return Outcome(state, str(answer.get("error_code") or "")) if state else None

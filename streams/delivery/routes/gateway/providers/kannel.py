"""Kannel's `sendsms`. It tells outcomes only by calling back, so its messages end as `sent`.

Kannel drops what does not fit its `max-messages`, which is 1 unless set, and it cuts emoji in two. So it is given each
part by itself, with the header that joins them.
"""

from urllib.parse import urlencode

from streams.delivery.outbox.message import Verdict
from streams.delivery.routes.gateway.providers.base import Outgoing, Provider, Response
from streams.delivery.routes.gateway.template import Request, TemplateText

_DENIED = "Number(s) has/have been denied"


class Kannel(Provider):
    url = "http://127.0.0.1:13013"
    host, path = ".*", "/cgi-bin/sendsms"
    whole_messages = False
    verdicts = {"denied": Verdict.REJECTED}

    def template(self, url: str) -> TemplateText:
        self.require("provider_account", "provider_secret")
        login = urlencode({"username": self.account, "password": self.secret})
        return TemplateText(f"{url}/cgi-bin/sendsms?{login}&from={{from}}&to={{to}}&text={{text}}")

    def amend(self, request: Request, outgoing: Outgoing) -> Request:
        changes: dict[str, str | bytes] = {"charset": "UTF-8", "coding": "0" if outgoing.encoding == "gsm7" else "2"}
        return request.with_fields(changes | ({"udh": outgoing.header} if outgoing.header else {}))

    def read(self, body: str) -> Response | None:
        return Response("denied") if body.startswith(_DENIED) else None

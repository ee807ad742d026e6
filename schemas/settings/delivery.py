"""Where SMS, e-mail and the webhook go, and how fast."""

from typing import Annotated, Literal

from msgspec import Meta

from schemas.settings.section import Section

Alphabet = Literal["gsm", "gsm-packed", "latin1", "ascii"]
_SOURCE = r"^(\+?[0-9]{0,20}|[A-Za-z0-9 .&-]{1,11})\Z"


class DeliverySettings(Section, frozen=True):
    smsc: Annotated[str, Meta(description="The SMSC: `smpp://user:password@host:port`, or `smpps://` for TLS.")] = ""
    fallback_smsc: Annotated[str, Meta(description="A second SMSC, used while the first is down or refuses.")] = ""
    provider: Annotated[
        Literal["", "twilio", "telnyx", "vonage", "voipms", "kannel"],
        Meta(description="An SMS provider's HTTP API, used when no SMSC is up or named."),
    ] = ""
    provider_account: Annotated[str, Meta(description="The provider's account SID, API key or user name.")] = ""
    provider_secret: Annotated[str, Meta(description="The token, secret or password that goes with it.")] = ""
    provider_url: Annotated[str, Meta(description="Where the provider's API is. Empty: its usual address.")] = ""
    vonage_reports: Annotated[
        bool, Meta(description="Ask Vonage's Reports API, which it charges for, whether each SMS arrived.")
    ] = False
    gateway_url: Annotated[
        str, Meta(description="An HTTP gateway's URL, used when no other route is up. May hold `{to}` and `{text}`.")
    ] = ""
    gateway_body: Annotated[str, Meta(description="A JSON or form template to POST to the gateway. Empty: GET.")] = ""
    gateway_headers: Annotated[str, Meta(description="Headers for the gateway, one `Name: value` a line.")] = ""
    gateway_success: Annotated[
        str, Meta(description="A regular expression that a 2xx answer must hold, for a gateway whose errors are 200.")
    ] = ""
    smtp: Annotated[
        str, Meta(description="The mail server: `smtp://user:password@host:587`, or `smtps://` for TLS from the start.")
    ] = ""
    email_from: Annotated[str, Meta(description="The sender of e-mail, such as `Voicemail <vm@example.com>`.")] = ""
    webhook_url: Annotated[str, Meta(description="A URL that gets each result record, transcript included.")] = ""
    webhook_secret: Annotated[str, Meta(description="Signs the webhook: `whsec_` and 24 to 64 bytes in base64.")] = ""
    message_error_codes: Annotated[
        str, Meta(description="A provider's own codes that fail one message for good, such as `0x40B, 21211`.")
    ] = ""
    account_error_codes: Annotated[
        str, Meta(description="A provider's own codes that are about the account: they hold SMS and raise the alarm.")
    ] = ""
    opt_out_codes: Annotated[
        str, Meta(description="A provider's own codes for a recipient who has unsubscribed. They count as STOP.")
    ] = ""
    help_text: Annotated[str, Meta(min_length=1, max_length=600, description="The answer to a reply of HELP.")] = (
        "These texts are your voicemail. Reply MORE for the whole of the last one, STOP to end them, START to resume."
    )
    more_parts: Annotated[int, Meta(ge=1, le=40, description="The most SMS parts in the answer to MORE.")] = 10
    ca_file: Annotated[str, Meta(description="CA certificates to trust. Empty: the system's.")] = ""
    cert_file: Annotated[str, Meta(description="A client certificate and its key, in one PEM file.")] = ""
    source: Annotated[
        str, Meta(pattern=_SOURCE, description="The sender shown: a number, or up to 11 letters. Empty: the SMSC's.")
    ] = "Voicemail"
    alphabet: Annotated[Alphabet, Meta(description="What the SMSC takes `data_coding` 0 to mean.")] = "gsm"
    validity_hours: Annotated[
        float, Meta(gt=0, le=2376, description="How long an SMS may wait, in the outbox and at the SMSC together.")
    ] = 48
    window: Annotated[int, Meta(ge=1, le=1000, description="The most parts that one sender has in flight.")] = 32
    parts_per_second: Annotated[float, Meta(ge=0, description="Each sender's rate limit. 0: none.")] = 0
    hourly_cap: Annotated[
        int, Meta(ge=0, description="The most SMS from one caller to one subscriber in an hour. 0: no cap.")
    ] = 120
    response_timeout_seconds: Annotated[
        float, Meta(gt=0, description="How long to wait for an answer from an SMSC or gateway.")
    ] = 15
    keepalive_seconds: Annotated[float, Meta(gt=0, description="How often an SMPP connection is checked.")] = 15
    unknown_grace_seconds: Annotated[
        float, Meta(gt=0, description="How long a part that got no answer waits for a receipt before it is sent again.")
    ] = 30
    receipt_wait_seconds: Annotated[
        float, Meta(ge=0, description="An SMS with no receipt after this long counts as sent. 0: ask for no receipts.")
    ] = 300

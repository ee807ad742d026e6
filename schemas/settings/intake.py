"""The ways in."""

from typing import Annotated

from msgspec import Meta

from schemas.settings.section import Section


class IntakeSettings(Section, frozen=True):
    directory: Annotated[str, Meta(description="A CSV file that gives each mailbox its mobile number and profile.")] = (
        ""
    )
    contacts: Annotated[
        str, Meta(description="A CSV file of callers' numbers and names, for the whole site or for single mailboxes.")
    ] = ""
    unclaimed_hours: Annotated[
        float,
        Meta(ge=0, description="How long a voicemail for a mailbox with no subscriber is kept, in case one appears."),
    ] = 24
    http: Annotated[str, Meta(description="`host:port` of the HTTP API, console and metrics.")] = "127.0.0.1:8470"
    tokens: Annotated[
        str, Meta(description="Secrets that HTTP requests must show one of, with commas between. Needed off loopback.")
    ] = ""
    cert_file: Annotated[str, Meta(description="A certificate and its key, in one PEM file, to serve HTTPS.")] = ""
    spool: Annotated[str, Meta(description="Asterisk's voicemail folder, to watch. Empty: none.")] = ""
    mail_folder: Annotated[
        str, Meta(description="Where `gistline mail` leaves mail for `gistline serve`. Empty: `mail` in `state_dir`.")
    ] = ""
    voicemail_conf: Annotated[
        str, Meta(description="Asterisk's file of mailboxes. If it can be read, it tells which context a mail is for.")
    ] = "/etc/asterisk/voicemail.conf"
    audiosocket: Annotated[str, Meta(description="`host:port` for live calls by AudioSocket. Empty: none.")] = ""
    max_calls: Annotated[int, Meta(ge=1, description="The most live calls at once; more are turned away.")] = 100

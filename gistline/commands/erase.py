"""`gistline erase`."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.settings import Settings

if TYPE_CHECKING:
    from gistline.replay.erasure import RecordingsErasure
    from gistline.subscribers.erasure import Erasure


@click.command(short_help="Remove what is held on a subscriber.")
@click.argument("subscriber")
@json_option
@with_settings("kafka.brokers")
def command(subscriber: str, as_json: bool, settings: Settings) -> None:
    """Delete for good the audio, text, contacts and unsent messages of a SUBSCRIBER: a mobile, address or mailbox.

    Only keyed hashes stay, so that a voicemail which is delivered again sends nothing. Kafka's records cannot be
    deleted one by one: the command says when they expire.
    """
    if not subscriber.strip():
        raise click.UsageError("Give a mobile number or a mailbox.")
    from gistline.replay.erasure import erase_from_recordings
    from gistline.sources.mail.erasure import delete_waiting_mail
    from gistline.subscribers.erasure import erase_subscriber

    erasure = erase_subscriber(settings, subscriber, delete_waiting_mail)
    recordings = erase_from_recordings(settings)
    if as_json:
        print_json(asdict(erasure) | {"recordings": recordings})
    else:
        _tell(erasure, recordings)
    if erasure.contacts.problem:
        raise click.ClickException(
            f"Their contacts are not erased. {erasure.contacts.problem} Mend that, and run this again."
        )


def _tell(erasure: "Erasure", recordings: "RecordingsErasure") -> None:
    click.echo(f"Voicemails erased from {' and '.join(erasure.ledgers)}: {erasure.voicemails + erasure.waiting_mails}.")
    if erasure.contacts.rows:
        click.echo(f"Rows erased from the contacts: {erasure.contacts.rows:,}.")
    click.echo(f"Keyed hashes stay until {_when(erasure.hashes_until)}, so that a redelivery sends nothing.")
    for until in sorted(set(erasure.kafka_until.values())):
        topics = ", ".join(topic for topic, moment in erasure.kafka_until.items() if moment == until)
        click.echo(f"Kafka keeps their records until {_when(until)} in {topics}.")
    if not erasure.kafka_until:
        click.echo("No broker is set, so nothing remains in Kafka.")
    if erasure.still_listed:
        click.echo("The directory still lists them: remove the row, or new voicemail will be texted.")
    for path in recordings.cleaned:
        click.echo(f"Their voicemails are gone from the recording {path}.")
    for path, reason in recordings.out_of_reach.items():
        click.echo(f"The recording {path} was not checked, as {reason}.")
    click.echo("The PBX's own copies, backups and copies of recordings are not touched.")


def _when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"

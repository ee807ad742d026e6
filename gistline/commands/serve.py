"""`gistline serve`."""

import click

from gistline.terminal.options import with_settings
from schemas.settings import Settings


@click.command(short_help="Take voicemail from a PBX, and host the API and console.")
@with_settings("kafka.brokers", "delivery.smsc", "threads", "recognition.engine", "recognition.model")
def command(settings: Settings) -> None:
    """Take voicemail by HTTP, mail, Asterisk's spool and live calls, until SIGTERM or Ctrl-C.

    It also hosts the console and the metrics. With --brokers, workers do the rest. Without, every stage runs here, and
    a destination must be named: --smsc, or an HTTP gateway in the settings. `gistline smsc` is one to try it with.
    """
    from gistline.server import serve
    from gistline.service import run_service

    run_service(serve(settings))

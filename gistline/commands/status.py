"""`gistline status`."""

import click

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.settings import Settings


@click.command(short_help="Tell one voicemail's history.")
@click.argument("id_", metavar="ID")
@json_option
@with_settings()
def command(id_: str, as_json: bool, settings: Settings) -> None:
    """Tell what has happened to a voicemail, from its acceptance to each part of its SMS.

    ID is the id that intake gave it and that the logs show, or the first few characters of that.
    """
    from gistline.results.history import read_history, tell

    history = read_history(settings, id_.strip())
    print_json(history) if as_json else click.echo("\n".join(tell(history)))

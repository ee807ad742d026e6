"""`gistline sms`: a text as the PDUs that a modem would send."""

import re

import click

from agents.sms.pdu import encode_sms
from gistline.terminal.options import json_option, print_json
from schemas.errors import BadInputError

_PUNCTUATION = re.compile(r"(?<=[0-9])\s*\(0\)|[\s().-]")  # As in +44 (0)20, where the 0 is not dialled.


@click.command(short_help="Encode a text as SMS-SUBMIT PDUs.")
@click.argument("text")
@click.option("--to", "recipient", required=True, metavar="NUMBER", help="The recipient, led by + if international.")
@json_option
def command(text: str, recipient: str, as_json: bool) -> None:
    """Encode a text as SMS-SUBMIT PDUs, without shortening or sending it."""
    try:
        sms = encode_sms(text, _PUNCTUATION.sub("", recipient), reference=sum(map(ord, text)))
    except BadInputError as error:
        raise click.UsageError(str(error)) from None
    if as_json:
        print_json(sms)
        return
    click.echo(sms.text)
    click.echo(f"{sms.encoding}, {len(sms.pdus)} {'part' if len(sms.pdus) == 1 else 'parts'}:")
    click.echo("\n".join(sms.pdus))

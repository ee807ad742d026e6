"""Command-line options that several commands share."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec
import orjson

from gistline.settings import load_settings
from schemas.addresses import mobile_number
from schemas.errors import BadInputError

Command = Callable[..., Any]

_FLAGS = {
    "threads": ("--threads", "N", "Use at most this many cores."),
    "recognition.engine": ("--engine", "NAME", "The recogniser: parakeet (the default) or hybrid."),
    "recognition.model": ("--model", "DIR", "The hybrid engine's model folder."),
    "kafka.brokers": ("--brokers", "HOST:PORT", "Kafka brokers, with commas between."),
    "delivery.smsc": ("--smsc", "URL", "The SMSC, as smpp://user:password@host:port."),
}

json_option = click.option("--json", "as_json", is_flag=True, help="Write one JSON object per line.")


def voicemail_arguments(command: Command) -> Command:
    """Add PATH..., --to and --from, as `paths`, `recipient` and `caller`."""

    def checked(_: click.Context, __: click.Parameter, text: str) -> str:
        try:
            return text and mobile_number(text)
        except BadInputError as error:
            raise click.BadParameter(f"{error}.") from None

    click.option("--from", "caller", default="", metavar="NUMBER", help="The caller ID.")(command)
    click.option("--to", "recipient", default="", metavar="NUMBER", callback=checked, help="Whom to text.")(command)
    return click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(path_type=Path))(command)


def with_settings(*flags: str) -> Callable[[Command], Command]:
    """Add --config, --set and the flags of the named settings; the command gets them as one `settings` argument."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(*, config: Path | None, assignments: tuple[str, ...], **arguments: Any) -> Any:
            given: dict[str, object] = {}
            for assignment in assignments:
                name, equals, value = assignment.partition("=")
                if not equals:
                    raise click.BadParameter(f"{name!r} is not NAME=VALUE.", param_hint="--set")
                given[name] = value
            given |= {name: value for name in flags if (value := arguments.pop(name.replace(".", "_"))) is not None}
            return command(settings=load_settings(config, given), **arguments)

        click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Change any setting.")(call)
        click.option("--config", type=click.Path(path_type=Path), help="A TOML file of settings.")(call)
        for name in reversed(flags):
            flag, metavar, text = _FLAGS[name]
            click.option(flag, name.replace(".", "_"), metavar=metavar, help=text)(call)
        return call

    return decorate


def print_json(value: object) -> None:
    """Write one line of JSON to standard output, at once."""
    sys.stdout.buffer.write(orjson.dumps(value, default=msgspec.to_builtins) + b"\n")
    sys.stdout.buffer.flush()

"""`gistline play`."""

import sys
from pathlib import Path

import click

from gistline.replay.cli.options import Request, request_options
from gistline.terminal.options import with_settings
from schemas.settings import Settings


def _speed(_: click.Context, __: click.Parameter, text: str) -> float | None:
    if text == "max":
        return None
    try:
        if (speed := float(text.removesuffix("x"))) > 0:
            return speed
    except ValueError:
        pass
    raise click.BadParameter(f"{text!r} is neither a number above 0 nor max.")


@click.command(short_help="Play a recorded file, here or into a cluster.")
@click.argument("file", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@click.option(
    "--speed", default="max", metavar="N", callback=_speed, help="1 is the original pace. Default: max, flat out."
)
@click.option("--cluster", is_flag=True, help="Play into the cluster that the settings name. --brokers implies it.")
@click.option(
    "--wait",
    type=click.FloatRange(0, min_open=True),
    default=120,
    metavar="SECONDS",
    help="Give up on a cluster that is silent for this long. Default: 120.",
)
@request_options
@with_settings("kafka.brokers", "threads", "recognition.engine", "recognition.model")
def command(file: Path, speed: float | None, cluster: bool, wait: float, request: Request, settings: Settings) -> None:
    """Play a FILE that `gistline record` wrote, and show what changed. It texts nobody without --send.

    The stages run in this process, unless --cluster or --brokers puts the records on a cluster's topics, for its
    workers. A broker in the environment or the settings file is not enough for that.
    """
    cluster = cluster or bool(click.get_current_context().params["kafka_brokers"])
    if cluster and (unheard := [n for n in request.changed if n.startswith(("recognition.", "summary.", "category."))]):
        raise click.UsageError(f"{unheard[0]} has no effect on a cluster: its workers have their own settings.")
    if not file.is_file():
        raise click.BadParameter("it is read twice, so it cannot be a pipe.", param_hint="FILE")
    import asyncio

    from gistline.replay.cli.runs import play
    from gistline.terminal.logs import log_nothing

    log_nothing()
    sys.exit(0 if asyncio.run(play(settings, file, speed, wait if cluster else None, request)) else 1)

"""`gistline train`."""

from pathlib import Path

import click

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.settings import Settings


class _Trainers(click.Group):
    """Imports the acoustic trainer only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["text", "acoustic"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name != "acoustic":
            return super().get_command(ctx, cmd_name)
        from gistline.engines.hybrid.training.command import command as acoustic

        return acoustic


@click.group(cls=_Trainers)
def command() -> None:
    """Fit models to your own voicemails."""


@command.command(short_help="Fit the categoriser and the summary's term weights.")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option(
    "--out", required=True, metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Where to write them."
)
@click.option("--order", type=click.IntRange(1, 7), default=2, show_default=True, help="The n-gram models' order.")
@click.option(
    "--smoothing",
    type=click.Choice(["linear", "absolute", "good-turing", "witten-bell"]),
    default="witten-bell",
    show_default=True,
    help="Their smoothing.",
)
@click.option(
    "--representation",
    type=click.Choice(["plain", "stem", "stop", "char"]),
    default="plain",
    show_default=True,
    help="Their symbols: words, stems, words without stop words, or characters.",
)
@json_option
@with_settings("threads")
def text(files: tuple[Path, ...], out: Path, as_json: bool, settings: Settings, **recipe: object) -> None:
    """Fit the categoriser and the summary's term weights to written voicemails.

    FILES are CSV or JSON Lines, or folders of them, with a `text` column and any of `priority` (high, medium or low),
    `category` (labels of your own) and `spam`. What they have no labels for is taken from the shipped model.
    """
    import msgspec

    from agents.category.language_models import Recipe
    from gistline.engines.text.training.category import TASKS
    from gistline.engines.text.training.examples import read_examples
    from gistline.engines.text.training.text import train_text
    from gistline.terminal.display import plain

    report = train_text(read_examples(files), msgspec.convert(recipe, Recipe), out, settings)
    if as_json:
        print_json(report)
        return
    left_out = f" The categoriser left out {report.not_english:,} with no English words." if report.not_english else ""
    click.echo(f"Read {report.messages:,} messages.{left_out}")
    for task in TASKS:
        if learnt := report.learnt.get(task):
            counts = ", ".join(f"{plain(label)} {count:,}" for label, count in learnt.messages.items())
            click.echo(f"{task}: {learnt.held_out_accuracy:.1%} right on held-out messages ({counts})")
        else:
            click.echo(f"{task}: the messages have no two labels to tell apart, so the shipped classifier is kept")
    click.echo(f"To use the models, set category.model and summary.model to {out}")

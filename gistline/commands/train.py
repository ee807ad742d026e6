"""`gistline train`."""

from pathlib import Path

import click

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.errors import GistlineError
from schemas.settings import Settings

_files = click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path))
_out = click.option(
    "--out", required=True, metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Where to write them."
)


class _Trainers(click.Group):
    """Imports the acoustic trainer only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["text", "tagger", "acoustic"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name != "acoustic":
            return super().get_command(ctx, cmd_name)
        from gistline.engines.hybrid.training.command import command as acoustic

        return acoustic


@click.group(cls=_Trainers)
def command() -> None:
    """Fit models to your own voicemails."""


@command.command(short_help="Fit the categoriser and the summary's term weights.")
@_files
@_out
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


@command.command(short_help="Fine-tune the tagger, which chooses what an SMS holds.")
@_files
@_out
@click.option(
    "--epochs",
    type=click.FloatRange(0, 20, min_open=True),
    default=1.0,
    show_default=True,
    help="Passes over the messages.",
)
def tagger(files: tuple[Path, ...], out: Path, epochs: float) -> None:
    """Fine-tune the tagger on labelled voicemails. Run it again to carry on after a stop.

    It starts from the shipped tagger. Name the `corpus` folder beside your own FILES, so that it forgets nothing.
    """
    import shutil
    from importlib.util import find_spec

    from gistline.engines.text.tagger import SHIPPED, read_adapter
    from gistline.engines.text.training.examples import read_examples

    if not find_spec("torch"):
        raise GistlineError("Fine-tuning needs PyTorch. In Gistline's folder, run: pip install '.[tagger-training]'")
    from gistline.engines.text.training.tagger import train_tagger

    work = out / "tagger-work"
    taught = train_tagger(read_examples(files), read_adapter(SHIPPED), epochs, out, work, click.echo)
    shutil.rmtree(work)
    click.echo(f"Learnt from {taught:,} messages. To use the tagger, set summary.model to {out}")

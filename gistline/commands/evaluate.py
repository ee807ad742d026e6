"""`gistline evaluate`."""

import importlib.util
from pathlib import Path

import click

from gistline.terminal.options import json_option, print_json, with_settings
from schemas.errors import SettingsError
from schemas.settings import Settings


@click.command(short_help="Measure WER, slot error and accuracy on labelled voicemails.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--results",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="Measure this output of `run --json` or `summarize --json`, in place of a new run.",
)
@click.option(
    "--grid",
    "training",
    multiple=True,
    metavar="TRAINING",
    type=click.Path(exists=True, path_type=Path),
    help="Also train n-gram models of every order, smoothing and representation on this file or folder, and test them.",
)
@click.option("--compression", is_flag=True, help="Also measure slot error as summaries get shorter.")
@click.option(
    "--charts", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Draw those two as PNG files."
)
@json_option
@with_settings("threads", "recognition.engine", "recognition.model")
def command(
    file: Path,
    results: Path | None,
    training: tuple[Path, ...],
    compression: bool,
    charts: Path | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Measure Gistline on labelled voicemails. Nothing is sent.

    FILE is CSV or JSON Lines, as for `gistline train text`. With an `audio` column the recordings are recognised, and
    `text` is what was truly said. Otherwise the text stages run on `text`.
    """
    if charts and not (training or compression):
        raise click.UsageError("--charts needs --grid or --compression.")
    if charts and not importlib.util.find_spec("matplotlib"):
        raise SettingsError("Charts need matplotlib. Install Gistline with its extra: pip install '.[charts]'")

    import msgspec

    from gistline.engines.text.training.examples import read_examples
    from gistline.evaluation import experiments, outcomes, tables
    from gistline.evaluation.measures import measure
    from gistline.terminal.logs import log_nothing

    log_nothing()
    examples = read_examples([file])
    training_examples = read_examples(training) if training else []
    if charts:
        charts.mkdir(parents=True, exist_ok=True)
    made = outcomes.read_outcomes(results, examples) if results else outcomes.make_outcomes(file, examples, settings)

    measures = measure(examples, made)
    grid = experiments.grid(training_examples, examples, made) if training_examples else []
    curves = experiments.compression(examples, made, settings) if compression else []
    if as_json:
        print_json(msgspec.structs.asdict(measures) | {"grid": grid, "compression": curves})
    else:
        tables.show_measures(measures)
        tables.show_grid(grid)
        if curves:
            tables.show_compression(curves)
    if charts:
        from gistline.evaluation.charts import draw_compression, draw_grid

        draw_grid(grid, charts)
        if curves:
            draw_compression(curves, charts)
    raise SystemExit(1 if measures.failed else 0)

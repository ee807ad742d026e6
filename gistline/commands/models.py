"""`gistline models`."""

import click

from gistline.terminal.options import with_settings
from schemas.settings import Settings


@click.command(short_help="Download and build the models.")
@with_settings()
def command(settings: Settings) -> None:
    """Download the models and build them for this machine, as the first run would. Prints their folder.

    For a machine with no internet, copy that folder there and set GISTLINE_MODELS_DIR to it.
    """
    from gistline.engines import prepare_models
    from gistline.engines.shared.cache import models_dir

    prepare_models(settings)
    click.echo(models_dir(settings))

"""`gistline worker`."""

import click

from gistline.terminal.options import with_settings
from schemas.errors import SettingsError
from schemas.settings import Settings
from streams.runtime.topics import STAGES


def _stages(_: click.Context, __: click.Parameter, text: str | None) -> list[str]:
    names = list(STAGES) if text is None else [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in STAGES]:
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(STAGES)}.")
    return list(dict.fromkeys(names))


@click.command(short_help="Run stages on Kafka.")
@click.option("--stages", metavar="A,B", callback=_stages, help=f"Any of {', '.join(STAGES)}. Default: all.")
@with_settings("kafka.brokers", "delivery.smsc", "threads", "recognition.engine", "recognition.model")
def command(stages: list[str], settings: Settings) -> None:
    """Run stages on Kafka, until SIGTERM or Ctrl-C. Start more workers to share the load.

    The delivery stage needs a destination: --smsc, or an HTTP gateway in the settings. Each worker serves
    /metrics on loopback, on the first free port from 9470 up.
    """
    if not settings.kafka.brokers:
        raise SettingsError("A worker needs Kafka: give --brokers HOST:PORT. Without Kafka, use `gistline serve`.")
    import logging

    from gistline.service import open_service, run_service, stop_signal
    from gistline.web.monitoring import worker_metrics

    async def work() -> None:
        async with open_service(settings, stages) as service:
            stop = stop_signal()
            async with worker_metrics(service):
                logging.getLogger(__name__).info("Running %s", ", ".join(stages))
                await stop.wait()

    run_service(work())

"""`gistline smsc`: the SMSC simulator, by itself."""

import os
import re
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click
import msgspec

from gistline.simulator.behaviour import Dialect, Faults, IdStyle
from gistline.terminal.options import json_option, print_json
from schemas.errors import BadInputError
from schemas.settings.delivery import Alphabet

if TYPE_CHECKING:
    import asyncio
    import ssl

    from gistline.simulator.handsets import Received
    from gistline.simulator.server import Simulator

_FAULT_NAMES = ", ".join(name for name in Faults.__struct_fields__ if name != "seed")


def _accounts(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all(re.fullmatch(r"[!-9;-~]{1,15}:[ -~]{1,8}", value) for value in values):
        raise click.BadParameter(
            "Write USER:PASSWORD. SMPP allows 15 ASCII characters for a user and 8 for a password."
        )
    return dict(value.split(":", 1) for value in values)


def _handsets(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    if not all(re.fullmatch(r"\+?[0-9]{3,15}(=[0-9]+(\.[0-9]+)?)?", value) for value in values):
        raise click.BadParameter("Write NUMBER, or NUMBER=SECONDS.")
    return {number: float(seconds or "inf") for number, _, seconds in (value.partition("=") for value in values)}


def _refusals(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, int]:
    found = [re.fullmatch(r"(?:\+?([0-9]{3,15})=)?0[xX]([0-9A-Fa-f]{1,8})", value) for value in values]
    if not all(found):
        raise click.BadParameter("Write a status such as 0x45, or NUMBER=0x45.")
    return {match[1] or "": int(match[2], 16) for match in found if match}


def _faults(values: tuple[str, ...], seed: int) -> Faults:
    given = {name.replace("-", "_"): amount for name, _, amount in (value.partition("=") for value in values)}
    try:
        return msgspec.convert(given | {"seed": seed}, Faults, strict=False)
    except msgspec.ValidationError as error:
        raise click.BadParameter(f"{error}. The names are {_FAULT_NAMES}.", param_hint="--fault") from None


def _tls(certificate: Path) -> "ssl.SSLContext":
    import ssl

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate)
    except ssl.SSLError:
        raise click.BadParameter("It must hold a certificate and its key, in PEM.", param_hint="--tls") from None
    return context


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen. Off loopback, give --account.")
@click.option("--port", type=click.IntRange(0, 65535), default=2775, show_default=True, help="0: any free port.")
@click.option(
    "--account",
    "accounts",
    multiple=True,
    metavar="USER:PASSWORD",
    envvar="SMSC_ACCOUNTS",
    show_envvar=True,
    callback=_accounts,
    help="Who may bind; may be repeated. Without it, anyone.",
)
@click.option("--tls", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A certificate and its key.")
@click.option(
    "--record", type=click.Path(dir_okay=False, path_type=Path), help="Append messages here, not to the screen."
)
@click.option("--alphabet", type=click.Choice(get_args(Alphabet)), default="gsm", help="What data_coding 0 means.")
@click.option("--ids", type=click.Choice(get_args(IdStyle)), default="hex", help="Message ids in responses-receipts.")
@click.option("--plain-receipts", is_flag=True, help="Send receipts as text alone, with no optional parameters.")
@click.option("--rate", type=click.IntRange(0), default=0, metavar="N", help="Throttle beyond N parts a second.")
@click.option("--off", multiple=True, metavar="NUMBER[=SECONDS]", callback=_handsets, help="A handset that is off.")
@click.option("--refuse", multiple=True, metavar="[NUMBER=]STATUS", callback=_refusals, help="Refuse a number, or all.")
@click.option("--fault", "faults", multiple=True, metavar="NAME=CHANCE", help=f"May be repeated: {_FAULT_NAMES}.")
@click.option("--replies", is_flag=True, help="Read handsets' replies from standard input: NUMBER TEXT.")
@click.option("--seed", default=0, help="Decides which submissions meet a fault.")
@json_option
def command(
    host: str,
    port: int,
    accounts: dict[str, str],
    tls: Path | None,
    record: Path | None,
    alphabet: Alphabet,
    ids: IdStyle,
    plain_receipts: bool,
    rate: int,
    off: dict[str, float],
    refuse: dict[str, int],
    faults: tuple[str, ...],
    replies: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Run an SMSC simulator, and show what its handsets get.

    With --replies, a line such as `+12025550100 STOP` on standard input is an SMS from that handset.
    """
    import asyncio

    from gistline.simulator.server import Simulator

    simulator = Simulator(
        host,
        port,
        accounts=accounts,
        dialect=Dialect(alphabet=alphabet, ids=ids, plain_receipts=plain_receipts, parts_per_second=rate),
        faults=_faults(faults, seed),
        record=record,
        keep=0,
        on_received=None if record and not as_json else partial(_show, as_json),
        tls=_tls(tls) if tls else None,
    )
    simulator.refusals = refuse
    for number, seconds in off.items():
        simulator.switch_off(number, seconds)
    asyncio.run(_serve(simulator, replies))


async def _serve(simulator: "Simulator", replies: bool) -> None:
    import asyncio

    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with simulator:
        click.echo(f"SMSC simulator at {simulator.address} (no real SMS is sent)", err=True)
        if replies:
            threading.Thread(target=_read_replies, args=(simulator, asyncio.get_running_loop()), daemon=True).start()
        await stopping.wait()
    click.echo("Stopped. " + ", ".join(f"{name}: {total}" for name, total in simulator.counts.items()), err=True)


def _read_replies(simulator: "Simulator", loop: "asyncio.AbstractEventLoop") -> None:
    def send(line: str) -> None:
        try:
            if not (match := re.fullmatch(r"(\+?[0-9]{3,15}):?\s+(.+)", line)):
                raise BadInputError("Write a number and its reply, such as +12025550100 STOP.")
            simulator.reply(match[1], match[2])
        except BadInputError as error:
            click.echo(error, err=True)

    # A file of its own: at exit, Python waits for the lock on sys.stdin, which a blocked read holds.
    with os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8-sig", errors="replace") as lines:
        for line in filter(None, map(str.strip, lines)):
            loop.call_soon_threadsafe(send, line)


def _show(as_json: bool, received: "Received") -> None:
    """A closed pipe stops the simulator. Raised from here, it would only drop the client's connection."""
    text = "".join(char if char.isprintable() else " " for char in received.text)
    try:
        print_json(received) if as_json else click.echo(f"{received.source} -> {received.to}: {text}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        signal.raise_signal(signal.SIGTERM)

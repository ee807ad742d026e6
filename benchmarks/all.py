"""Times each feature through each interface, on a small input and a large one, and tries the stated limits.

A name chooses the cases that begin with it. The exit status is 1 if a case failed or went over a cap.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.cases import answers, audio, limits, lists, routes, texts
from benchmarks.cases.meter import Case, CaseError, Cost
from benchmarks.progress import Halted, step, watched
from devtools.deployment import Deployment
from devtools.kafka import any_broker
from gistline.engines import prepare_models
from gistline.settings import load_settings
from gistline.terminal.options import print_json

CASES = answers.CASES | audio.CASES | texts.CASES | lists.CASES | routes.CASES | limits.CASES


def sizes_of(case: Case, scale: float) -> list[int]:
    """The least size is never scaled."""
    least, *others = case.sizes
    return sorted({least, *(max(round(size * scale), least) for size in others)})


def figures_of(costs: dict[int, Cost], unit: str) -> dict[str, Any]:
    """What each further unit adds between one size and the next, so that starting up does not flatter the growth."""
    if not unit:
        return asdict(*costs.values())
    steps = [(larger - smaller, costs[smaller], costs[larger]) for smaller, larger in pairwise(costs)]
    return {
        "unit": unit,
        "sizes": {str(size): asdict(cost) for size, cost in costs.items()},
        "cpu_ms_per_unit": [round(1000 * (b.cpu_seconds - a.cpu_seconds) / units, 3) for units, a, b in steps],
        "kb_per_unit": [round(1000 * (b.peak_mb - a.peak_mb) / units, 2) for units, a, b in steps],
    }


def measure(name: str, scale: float, brokers: str, place: str = "") -> dict[str, Any]:
    case, costs = CASES[name], defaultdict(dict)
    for size in sizes_of(case, scale):
        step(f"{place}{name}" + f", size {size:,}" * bool(case.unit))
        with (
            tempfile.TemporaryDirectory(prefix="gistline-") as folder,
            Deployment(Path(folder), brokers if case.kafka else "") as deployment,
        ):
            for part, cost in case.measure(deployment, size).items():
                costs[label := f"{name}: {part}" if part else name][size] = cost
                print(
                    f"{label:<48}{f'{size:,}' if case.unit else '':>10}"
                    f"{cost.wall_seconds:>9.2f} s{cost.cpu_seconds:>9.2f} s CPU{cost.peak_mb:>7,} MB",
                    file=sys.stderr,
                )
    return {label: figures_of(by_size, case.unit) for label, by_size in costs.items()}


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Cases: {', '.join(CASES)}.")
    parser.add_argument("names", nargs="*", default=[""], help="by default, all cases")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the small and the large size")
    options = parser.parse_args()
    if unknown := [start for start in options.names if not any(name.startswith(start) for name in CASES)]:
        parser.error(f"no case begins with {unknown[0]!r}")
    chosen = [name for name in CASES if name.startswith(tuple(options.names))]
    prepare_models(load_settings())
    figures, failures = {}, {}
    with ExitStack() as stack:
        brokers = stack.enter_context(any_broker()) if any(CASES[name].kafka for name in chosen) else ""
        for number, name in enumerate(chosen, 1):
            try:
                figures |= measure(name, options.scale, brokers, f"[{number}/{len(chosen)}] ")
            except (CaseError, Halted) as error:
                failures[name] = str(error)
                print(f"{name} failed: {error}", file=sys.stderr)
    print_json({"scale": options.scale, "cases": figures, "failures": failures})
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()

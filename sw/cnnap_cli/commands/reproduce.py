"""Repeat the papers' experiments, and draw their plots."""

import argparse
from pathlib import Path

from cnnap_cli import earlier
from cnnap_cli.outputs import check_folder

_OUTPUTS = {
    "confidence.png": earlier.PLOT,
    "labels.png": earlier.PLOT,
    "noise.png": earlier.PLOT,
    "radius.png": earlier.PLOT,
    "rounds.png": earlier.PLOT,
    "results.json": earlier.FIGURES,
    "tables.md": earlier.TABLES,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("build/reproduce"), metavar="DIR", help="default: %(default)s"
    )


def run(arguments: argparse.Namespace) -> int:
    from cnnap_cli.reproduce import run as run_experiments

    check_folder("-o", arguments.output, _OUTPUTS)
    arguments.output.mkdir(parents=True, exist_ok=True)
    run_experiments(arguments.output)
    return 0

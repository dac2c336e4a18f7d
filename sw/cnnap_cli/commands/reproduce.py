"""Repeat the papers' experiments, and draw their plots."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("build/reproduce"), metavar="DIR", help="default: %(default)s"
    )


def run(arguments: argparse.Namespace) -> int:
    from cnnap_cli.reproduce import run as run_experiments

    arguments.output.mkdir(parents=True, exist_ok=True)
    run_experiments(arguments.output)
    return 0

"""Build a board's bitstream, and optionally program the board."""

import argparse
from pathlib import Path

from cnnap.errors import CnnapError
from cnnap.spec.boards import BOARDS
from cnnap_cli.console import write_line
from cnnap_cli.options import UsageError, add_seed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("boards", nargs="+", choices=list(BOARDS), metavar="BOARD", help=", ".join(BOARDS))
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="several boards get a sub-folder each (default: build/BOARD)"
    )
    parser.add_argument("--program", action="store_true", help="load the bitstream with openFPGALoader")
    add_seed(parser, 1, "seeds placement")


def run(arguments: argparse.Namespace) -> int:
    several = len(arguments.boards) > 1
    if several and arguments.program:
        raise UsageError("--program takes one board")

    from cnnap_hw.boards.build import BuildError, build, program

    try:
        for board in arguments.boards:
            folder = (
                (arguments.output or Path("build")) / board if several or not arguments.output else arguments.output
            )
            summary = build(board, folder, seed=arguments.seed)
            write_line(summary.describe())
            if arguments.program:
                program(board, summary.bitstream)
    except BuildError as error:
        raise CnnapError(str(error)) from error
    return 0

"""Write the core as Verilog, and its register map as a C header."""

import argparse
from pathlib import Path

from cnnap.spec.boards import BOARDS
from cnnap_cli.console import printable, write_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("build/export"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument(
        "--board", choices=list(BOARDS), default="ulx3s-85f", help="whose core to write (default: %(default)s)"
    )


def run(arguments: argparse.Namespace) -> int:
    from cnnap_hw.export import export

    for path in export(BOARDS[arguments.board].core, arguments.output):
        write_line(printable(str(path)))
    return 0

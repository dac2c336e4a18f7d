"""Write the core as Verilog, and its register map as a C header."""

import argparse
import os
from pathlib import Path

from cnnap.errors import CnnapError
from cnnap.spec.core import ECP5
from cnnap_cli import earlier
from cnnap_cli.console import printable, write_line
from cnnap_cli.options import add_core
from cnnap_cli.outputs import check_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("build/export"), metavar="DIR", help="default: %(default)s"
    )
    add_core(parser, "document")


def run(arguments: argparse.Namespace) -> int:
    from cnnap_hw.export import ExportError, export
    from cnnap_hw.export.verilog import TOP
    from cnnap_sim.tools import YOWASP_CACHE, cache_setting

    check_folder("-o", arguments.output, {f"{TOP}.v": earlier.VERILOG, f"{TOP}.h": earlier.C_HEADER})
    os.environ.update(cache_setting(YOWASP_CACHE))
    try:
        paths = export(arguments.core or ECP5, arguments.output)
    except ExportError as error:
        raise CnnapError(str(error)) from error
    for path in paths:
        write_line(printable(str(path)))
    return 0

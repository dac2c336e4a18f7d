"""Build a board's bitstream, and optionally program the board."""

import argparse
import glob
import os
from dataclasses import replace
from pathlib import Path

from cnnap.errors import CnnapError
from cnnap.spec.boards import read_board
from cnnap.spec.link import DEFAULT_IP, check_ip
from cnnap_cli import earlier
from cnnap_cli.console import write_line
from cnnap_cli.options import BOARD_CHOICES, UsageError, add_core, add_seed, board_file
from cnnap_cli.outputs import check_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("boards", nargs="+", type=board_file, metavar="BOARD", help=BOARD_CHOICES)
    add_core(parser, "the board's own")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="several boards get a sub-folder each (default: build/BOARD)"
    )
    parser.add_argument(
        "--ip", type=_ip, metavar="ADDRESS", help=f"the IPv4 address of a board with Ethernet (default: {DEFAULT_IP})"
    )
    parser.add_argument("--program", action="store_true", help="load the bitstream with openFPGALoader")
    add_seed(parser, 1, "the first seed of placement; later ones are tried if it misses timing")


def run(arguments: argparse.Namespace) -> int:
    boards = list(dict.fromkeys(read_board(board, arguments.core) for board in arguments.boards))
    if arguments.ip:
        if sum(board.ethernet for board in boards) != 1:
            raise UsageError("--ip needs exactly one board with Ethernet, such as ecpix5-85f")
        boards = [replace(board, ip=arguments.ip) for board in boards]
    several = len(boards) > 1
    if several and arguments.program:
        raise UsageError("--program takes one board")
    if arguments.program and not boards[0].loader:
        raise UsageError(f"--program needs a loader in the file of {boards[0].name}: openFPGALoader's name for it")
    if len({board.name for board in boards}) < len(boards):
        raise UsageError("two boards have the same name, and would share a folder; rename one's file")

    folders = {board: _folder(arguments.output, board.name, several) for board in boards}
    for board, folder in folders.items():
        _check_outputs(board.name, folder)

    from cnnap.devices.links.serial.discovery import attached_adapters
    from cnnap_hw.boards.build import BuildError, build, check, program
    from cnnap_sim.tools import YOWASP_CACHE, cache_setting

    os.environ.update(cache_setting(YOWASP_CACHE))
    try:
        for board in boards:
            check(board)
        for board, folder in folders.items():
            summary = build(board, folder, seed=arguments.seed)
            write_line(summary.describe())
            if arguments.program:
                program(board, summary.bitstream, attached_adapters())
    except BuildError as error:
        raise CnnapError(str(error)) from error
    return 0


def _ip(text: str) -> str:
    try:
        return check_ip(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _folder(output: Path | None, board: str, several: bool) -> Path:
    return output if output and not several else (output or Path("build")) / board


def _check_outputs(board: str, folder: Path) -> None:
    check_folder("-o", folder, {f"{glob.escape(board)}.bi[nt]": earlier.BITSTREAM, "summary.json": earlier.SUMMARY})
    check_folder("-o", folder / "work", dict.fromkeys(("top.*", "build_top.*", "report.json"), earlier.WORK_FILE))

"""Simulate a board behind a pseudo-terminal: print its path, then serve until Ctrl-C."""

import argparse
from contextlib import suppress

from cnnap.spec.boards import read_board
from cnnap_cli.console import note, write_line
from cnnap_cli.options import BOARD_CHOICES, add_core, board_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("board", type=board_file, metavar="BOARD", help=BOARD_CHOICES)
    add_core(parser, "the board's own")


def run(arguments: argparse.Namespace) -> int:
    from cnnap_sim.emulator import Emulator

    with Emulator(read_board(arguments.board, arguments.core)) as emulator, suppress(KeyboardInterrupt):
        write_line(str(emulator.port))
        note(f"serving --device serial:{emulator.port} until Ctrl-C")
        emulator.serve()
    return 0

"""Simulate a board behind a pseudo-terminal or a UDP socket: print where it is, then serve until Ctrl-C."""

import argparse
from contextlib import suppress

from cnnap.spec.boards import read_board
from cnnap_cli.console import note, write_line
from cnnap_cli.options import BOARD_CHOICES, UsageError, add_core, board_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("board", type=board_file, metavar="BOARD", help=BOARD_CHOICES)
    parser.add_argument(
        "--link",
        choices=("serial", "ethernet"),
        default="serial",
        help="serial (default): a pseudo-terminal; ethernet: a UDP socket on the loopback address",
    )
    add_core(parser, "the board's own")


def run(arguments: argparse.Namespace) -> int:
    board = read_board(arguments.board, arguments.core)
    if arguments.link == "ethernet" and not board.ethernet:
        raise UsageError(f"--link ethernet needs a board that has it, such as ecpix5-85f; {board.name} has only serial")

    from cnnap_sim.emulator import EthernetEmulator, SerialEmulator

    kind = EthernetEmulator if arguments.link == "ethernet" else SerialEmulator
    with kind(board) as emulator, suppress(KeyboardInterrupt):
        write_line(emulator.device.removeprefix("serial:"))
        note(f"serving --device {emulator.device} until Ctrl-C")
        emulator.serve()
    return 0

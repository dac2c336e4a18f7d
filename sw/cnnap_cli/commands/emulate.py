"""Simulate a board behind a pseudo-terminal: print its path, then serve until Ctrl-C."""

import argparse
from contextlib import suppress

from cnnap.spec.boards import BOARDS
from cnnap_cli.console import note, write_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("board", choices=list(BOARDS), metavar="BOARD", help=", ".join(BOARDS))


def run(arguments: argparse.Namespace) -> int:
    from cnnap_sim.emulator import Emulator

    with Emulator(arguments.board) as emulator, suppress(KeyboardInterrupt):
        write_line(str(emulator.port))
        note(f"serving --device serial:{emulator.port} until Ctrl-C")
        emulator.serve()
    return 0

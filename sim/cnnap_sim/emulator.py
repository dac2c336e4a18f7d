"""A board's gateware, down to its UART pins, behind a pseudo-terminal."""

import os
import select
import threading
from contextlib import suppress
from ctypes import c_uint, c_uint64, create_string_buffer, string_at
from functools import partial
from typing import Self

from cnnap.errors import DeviceError
from cnnap.spec.boards import Board, read_board
from cnnap.spec.core import CoreConfig
from cnnap.spec.settings import SettingsError
from cnnap_sim.bench import Bench
from cnnap_sim.cache import Blueprint, library_for
from cnnap_sim.designs import system_rtlil

DIVISOR = 2
"""Cycles in a bit. At a board's own divisor, nearly all the time would go on waiting for the line."""
SLICE = 64
"""Characters' time between looks at the terminal."""
REST_AFTER = 25_000
"""Characters' time with a quiet line before the clock stops. The host's next frame starts it again."""


class SimulatedBoard:
    """The far end of a serial line."""

    def __init__(self, config: CoreConfig, title: str) -> None:
        blueprint = Blueprint(title, repr((config, DIVISOR)), partial(system_rtlil, config, DIVISOR), "uart.cc")
        self._bench = Bench(library_for(blueprint))

    def converse(self, sent: bytes, characters: int) -> bytes:
        """Runs for the time of that many characters, the first of which are ``sent``. Returns what the board sent."""
        heard = create_string_buffer(characters)
        arguments = c_uint(DIVISOR), sent, c_uint64(len(sent)), heard, c_uint64(characters)
        return string_at(heard, self._bench.call("converse", c_uint64, *arguments))

    def close(self) -> None:
        self._bench.close()


class Emulator:
    """Serves any number of hosts, one after another, on the pseudo-terminal ``port``."""

    def __init__(self, board: str | Board) -> None:
        try:
            board = read_board(board)
        except SettingsError as error:
            raise DeviceError(str(error)) from None
        if not hasattr(os, "openpty"):
            raise DeviceError("emulating a board needs pseudo-terminals, which this system lacks")
        import tty

        self.board = SimulatedBoard(board.core, f"the {board.name} board")
        # Holding the host's end open too keeps the terminal alive between hosts.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)
        self._stopped = threading.Event()

    def serve(self) -> None:
        """Runs until ``stop`` is called or Ctrl-C is pressed."""
        quiet = 0
        while not self._stopped.is_set():
            resting = quiet >= REST_AFTER
            readable, _, _ = select.select([self._near], [], [], 0.1 if resting else 0)
            if resting and not readable:
                continue
            sent = os.read(self._near, SLICE) if readable else b""
            heard = self.board.converse(sent, SLICE)
            # As on a real line, what no host reads is lost.
            with suppress(BlockingIOError):
                os.write(self._near, heard)
            quiet = 0 if sent or heard else quiet + SLICE

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        """Call this only once ``serve`` has returned."""
        os.close(self._near)
        os.close(self._far)
        self.board.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

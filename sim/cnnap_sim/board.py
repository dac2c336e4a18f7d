"""A board's gateware, from the pins of its UART and of its Ethernet PHY."""

from ctypes import c_uint, c_uint64, c_void_p, create_string_buffer, string_at
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

from cnnap.errors import DeviceError
from cnnap.spec.boards import Board
from cnnap_sim.bench import Bench
from cnnap_sim.cache import Blueprint, library_for
from cnnap_sim.designs import system_rtlil

DIVISOR = 2
"""Cycles in a bit. At a board's own divisor, nearly all the time would go on waiting for the line."""


class SimulatedBoard:
    """The far end of a serial line."""

    def __init__(self, board: Board) -> None:
        design = board.core, DIVISOR, board.ethernet
        blueprint = Blueprint(f"the {board.name} board", repr(design), partial(system_rtlil, *design), "board.cc")
        self.bench = Bench(library_for(blueprint))

    def converse(self, sent: bytes, characters: int) -> bytes:
        """Runs for the time of that many characters, the first of which are ``sent``. Returns what the board sent."""
        heard = create_string_buffer(characters)
        arguments = c_uint(DIVISOR), sent, c_uint64(len(sent)), heard, c_uint64(characters)
        return string_at(heard, self.bench.call("converse", c_uint64, *arguments))

    def close(self) -> None:
        self.bench.close()


class SimulatedCable:
    """The far end of an Ethernet cable. Its ``board`` is the same board, from the serial line."""

    def __init__(self, board: Board) -> None:
        if not board.ethernet:
            raise DeviceError(f"{board.name} has no Ethernet link")
        try:
            tools = [version(name) for name in ("liteeth", "litex", "migen")]
        except PackageNotFoundError:
            raise DeviceError("emulating Ethernet needs the boards extra: pip install 'cnnap[boards]'") from None
        parameters = repr([board.ip, tools, Path(__file__).with_name("port_design.py").read_text()])
        self._port = Bench(library_for(Blueprint("the Ethernet port", parameters, partial(_port, board), "rgmii.cc")))
        self.board = SimulatedBoard(board)
        rest = self.board.bench
        handles = (c_void_p(rest.call(name, c_void_p)) for name in ("itself", "cycle_function"))
        self._port.call("attach", None, *handles, c_uint64(board.clock_hz), c_uint64(board.mac_divisor))
        self._unfinished = b""
        self.converse(b"", 100)  # The port comes out of reset.

    def converse(self, frame: bytes, bytes_time: int) -> list[bytes]:
        """Runs for the time of that many bytes, the first of which are ``frame``. Returns the frames that ended."""
        heard = np.empty(bytes_time, np.uint16)
        self._port.call("converse", None, frame, c_uint64(len(frame)), heard.ctypes, c_uint64(bytes_time))
        in_frame = np.concatenate([[bool(self._unfinished)], heard != 0])
        frames, start = [], 0
        for edge in np.flatnonzero(np.diff(in_frame)).tolist():
            if in_frame[edge]:
                frames.append(self._unfinished + heard[start:edge].astype(np.uint8).tobytes())
                self._unfinished = b""
            start = edge
        if in_frame[-1]:
            self._unfinished += heard[start:].astype(np.uint8).tobytes()
        return frames

    def close(self) -> None:
        self._port.close()
        self.board.close()


def _port(board: Board) -> str:
    from cnnap_sim.port_design import port_rtlil

    return port_rtlil(board.ip)

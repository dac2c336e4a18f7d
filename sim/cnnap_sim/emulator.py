"""A simulated board behind a pseudo-terminal, or behind a UDP socket on the loopback address."""

import os
import select
import socket
import threading
from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress
from typing import Self

from cnnap.errors import DeviceError
from cnnap.spec.boards import Board, read_board
from cnnap.spec.link import LONGEST_DATAGRAM
from cnnap.spec.settings import SettingsError
from cnnap_sim.board import SimulatedBoard, SimulatedCable
from cnnap_sim.network import GAP, Datagram, Network

CHARACTERS = 64
BYTES = 1024
"""The time of these passes between looks at the terminal or the socket, which is about 1,000 cycles."""
REST_AFTER = 400
"""Quiet looks before the clock stops. The host's next frame starts it again."""


class Emulator(ABC):
    """Serves any number of hosts, one after another."""

    device: str
    """The name by which they open it."""

    def __init__(self) -> None:
        self._stopped = threading.Event()

    def serve(self) -> None:
        """Runs until ``stop`` is called or Ctrl-C is pressed."""
        quiet = 0
        while not self._stopped.is_set():
            resting = quiet >= REST_AFTER
            readable, _, _ = select.select([self], [], [], 0.1 if resting else 0)
            if readable or not resting:
                quiet = 0 if self._advance(bool(readable)) else quiet + 1

    def stop(self) -> None:
        self._stopped.set()

    @abstractmethod
    def fileno(self) -> int: ...

    @abstractmethod
    def _advance(self, readable: bool) -> bool:
        """Runs the board for a moment, and says whether anything passed."""

    @abstractmethod
    def close(self) -> None:
        """Call this only once ``serve`` has returned."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class SerialEmulator(Emulator):
    def __init__(self, board: str | Board) -> None:
        super().__init__()
        board = _find(board)
        if not hasattr(os, "openpty"):
            raise DeviceError("emulating a serial link needs pseudo-terminals, which this system lacks")
        import tty

        self.board = SimulatedBoard(board)
        # Holding the host's end open too keeps the terminal alive between hosts.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)
        self.device = f"serial:{self.port}"

    def fileno(self) -> int:
        return self._near

    def _advance(self, readable: bool) -> bool:
        sent = os.read(self._near, CHARACTERS) if readable else b""
        heard = self.board.converse(sent, CHARACTERS)
        # As on a real line, what no host reads is lost.
        with suppress(BlockingIOError):
            os.write(self._near, heard)
        return bool(sent or heard)

    def close(self) -> None:
        os.close(self._near)
        os.close(self._far)
        self.board.close()


class EthernetEmulator(Emulator):
    """Each datagram reaches the PHY's pins as a frame from its sender's address, and the board's frames come back."""

    def __init__(self, board: str | Board) -> None:
        super().__init__()
        board = _find(board)
        self.cable = SimulatedCable(board)
        self._network = Network(board.ip)
        self._arp_replies: deque[bytes] = deque()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self.address: tuple[str, int] = self._socket.getsockname()
        self.device = "udp:{}:{}".format(*self.address)

    def fileno(self) -> int:
        return self._socket.fileno()

    def _advance(self, readable: bool) -> bool:
        sent = self._arp_replies.popleft() if self._arp_replies else self._receive() if readable else b""
        frames = self.cable.converse(sent, len(sent) + GAP if sent else BYTES)
        for heard in map(self._network.hear, frames):
            if isinstance(heard, Datagram):
                with suppress(OSError):  # As on a real cable, what no host takes is lost.
                    self._socket.sendto(*heard)
            elif heard:
                self._arp_replies.append(heard)
        return bool(sent or frames)

    def _receive(self) -> bytes:
        """A datagram that is too long for one frame is dropped."""
        with suppress(OSError):
            datagram = Datagram(*self._socket.recvfrom(LONGEST_DATAGRAM + 1))
            if len(datagram.payload) <= LONGEST_DATAGRAM:
                return self._network.frame(datagram)
        return b""

    def close(self) -> None:
        self._socket.close()
        self.cable.close()


def _find(board: str | Board) -> Board:
    try:
        return read_board(board)
    except SettingsError as error:
        raise DeviceError(str(error)) from None

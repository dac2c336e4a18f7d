"""The interfaces between the driver and the core's bus."""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import NamedTuple, Protocol


class Transport(Protocol):
    """Reaches the core's AXI4-Lite registers and its two 32-bit AXI4-Streams.

    No call waits for ever: one that stops making progress raises DeviceError.
    """

    def read(self, address: int) -> int:
        """Reads a register."""
        ...

    def write(self, address: int, value: int) -> None:
        """Writes a register."""
        ...

    def exchange(self, command: bytes) -> bytes:
        """Sends one packet of little-endian words, and returns the one packet that answers it.

        TLAST ends each packet. The answer may start before the command has ended. No word of an answer is taken
        unless a command awaits one, so that the core can tell the driver whether one is left over.
        """
        ...

    def close(self) -> None: ...


class Answer(NamedTuple):
    data: bytes
    link_bytes: int
    """What the command and its answer put on the link."""


class Pipeline(Transport, ABC):
    """A transport that sends without waiting to receive. Everything reaches the core in the order asked."""

    @abstractmethod
    def submit(self, command: bytes) -> Future[Answer]:
        """The first half of ``exchange``."""

    @property
    @abstractmethod
    def failed(self) -> bool:
        """If so, every call fails until ``recover``, and the core may since have been reset or used by others."""

    @abstractmethod
    def recover(self) -> None:
        """Reaches the core afresh if it has failed, or raises DeviceError."""

    def exchange(self, command: bytes) -> bytes:
        return self.submit(command).result().data

"""The core's bus, at the far end of a link."""

import struct
import time
import weakref
from concurrent.futures import Future

from cnnap.devices.driver.driver import Driver
from cnnap.devices.driver.transport import Answer, Pipeline
from cnnap.devices.interface import Device, Traits
from cnnap.devices.links.compression import compress
from cnnap.devices.links.pump import Pump, WireOpener
from cnnap.devices.links.wire import Patience
from cnnap.errors import DeviceError, LinkError
from cnnap.spec.commands import BUS_BITS
from cnnap.spec.link import OPERATION_BITS, WORD_BYTES, Operation

BOARD = Traits(exclusive=True, in_flight=8)

_RETRY_SECONDS = 1.0
"""For this long, a board that was not found is not sought again, so that threads do not each wait in turn."""


class LinkTransport(Pipeline):
    """Holds the board from now until it is closed, or the link fails."""

    def __init__(self, name: str, open_wire: WireOpener, patience: Patience | None = None) -> None:
        self._name = name
        self._opening = name, open_wire, patience or Patience()
        self._retry_at = 0.0
        self._open()

    def _open(self) -> None:
        self._pump = Pump(*self._opening)
        weakref.finalize(self, self._pump.close)  # A device that is dropped unclosed must not hold the board.

    @property
    def failed(self) -> bool:
        return self._pump.failure is not None

    def recover(self) -> None:
        if not self.failed:
            return
        if time.monotonic() < self._retry_at:
            raise LinkError(self._pump.failure)
        self._pump.close()
        try:
            self._open()
        except DeviceError:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            raise

    def read(self, address: int) -> int:
        return int.from_bytes(self._access(Operation.READ, address), "little")

    def write(self, address: int, value: int) -> None:
        self._access(Operation.WRITE, address, struct.pack("<I", value))

    def submit(self, command: bytes) -> Future[Answer]:
        length, spare = divmod(len(command), WORD_BYTES)
        if spare or not 0 < length < 1 << BUS_BITS - OPERATION_BITS:
            raise ValueError("a command is one or more whole words, and less than 4 GiB")
        return self._pump.submit(request(Operation.EXCHANGE, length, command))

    def close(self) -> None:
        self._pump.close()

    def _access(self, operation: Operation, address: int, value: bytes = b"") -> bytes:
        reply = self._pump.submit(request(operation, address, value)).result().data
        if any(reply[-WORD_BYTES:]):
            raise DeviceError(f"{self._name}: the core refused a {operation.name.lower()} of register {address:#04x}")
        return reply[:-WORD_BYTES]


def request(operation: Operation, argument: int, words: bytes = b"") -> bytes:
    """As the down stream carries it."""
    return compress(struct.pack("<I", argument << OPERATION_BITS | operation), words)


def open_board(name: str, open_wire: WireOpener) -> Device:
    transport = LinkTransport(name, open_wire)
    driver = Driver(lambda _: transport, name, BOARD)
    try:
        driver.describe()
    except BaseException:
        transport.close()
        raise
    return driver

"""A serial port as a wire."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import serial

from cnnap.devices.links.serial.baud import PORT_ERRORS, SAFE_BAUD, try_baud
from cnnap.devices.links.serial.framing import Deframer, delimited
from cnnap.devices.links.wire import Patience, Wire
from cnnap.errors import DeviceError
from cnnap.spec.link import SERIAL_BUFFERS


class SerialWire(Wire):
    """Its settings are ``bauds``, which are tried in turn until a board answers."""

    payload = SERIAL_BUFFERS.inbox // 4 - 1

    def __init__(self, port: str, bauds: Sequence[int], patience: Patience) -> None:
        self._deframer = Deframer()
        self._tries = 0
        try:
            self._port = serial.Serial(
                port, SAFE_BAUD, timeout=patience.probe, write_timeout=patience.progress, exclusive=True
            )
        except (*PORT_ERRORS, ValueError) as error:
            raise DeviceError(f"cannot open the port: {error}") from error
        # FTDI chips otherwise hold short replies back for 16 ms. Only Linux and real ports offer this.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self._port.set_low_latency_mode(True)
        # An adapter that cannot reach one board's rate may belong to another board.
        with _unplugged():
            self._usable = [baud for baud in bauds if try_baud(self._port, baud)]
        refused = [baud for baud in bauds if baud not in self._usable]
        self._refusal = f"the adapter or its driver refuses {_rates(refused)}" if refused else ""
        if not self._usable:
            self.close()
            raise DeviceError(self._refusal)

    def send(self, frames: list[bytes]) -> None:
        if line := b"".join(map(delimited, frames)):
            with _unplugged():
                self._port.write(line)
            self.bytes_sent += len(line)

    def receive(self) -> list[bytes]:
        with _unplugged():
            received: bytes = self._port.read(max(self._port.in_waiting, 1))
        self.bytes_received += len(received)
        return self._deframer.feed(received)

    def retune(self) -> bool:
        with _unplugged():
            try_baud(self._port, self._usable[self._tries % len(self._usable)])
        self._tries += 1
        return self._tries <= len(self._usable)

    def explain(self, finding: str) -> str:
        return (
            f"{finding} at {_rates(self._usable)}{self._refusal and ', and '}{self._refusal}; "
            "check the port with cnnap info, or load a bitstream with cnnap build BOARD --program"
        )

    def close(self) -> None:
        self._port.close()


@contextmanager
def _unplugged() -> Iterator[None]:
    try:
        yield
    except PORT_ERRORS as error:
        raise DeviceError(f"the port was closed or unplugged ({error})") from error


def _rates(bauds: Sequence[int]) -> str:
    return " or ".join(f"{baud:,}" for baud in bauds) + " baud"

"""A UDP socket as a wire. Each frame is one datagram."""

import socket
from select import select

from cnnap.devices.links.frames import DOWN
from cnnap.devices.links.wire import Patience, Wire
from cnnap.errors import DeviceError
from cnnap.spec.link import DATAGRAM_OVERHEAD, LONGEST_DATAGRAM, WORD_BYTES

_ANY_DATAGRAM = 1 << 16
_MOST_AT_ONCE = 16


class UdpWire(Wire):
    """The socket is connected, so the system drops whatever comes from elsewhere."""

    payload = (LONGEST_DATAGRAM - DOWN.size) // WORD_BYTES - 1

    def __init__(self, host: str, port: int, patience: Patience) -> None:
        try:
            address = socket.gethostbyname(host)
        except (OSError, ValueError, TypeError) as error:
            raise DeviceError(f"{host!r} is not an IPv4 address, or a name that has one") from error
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._wait = patience.probe
        self._buffer = memoryview(bytearray(_ANY_DATAGRAM))
        try:
            self._socket.connect((address, port))
        except OSError as error:
            self.close()
            raise self._failure(error) from error

    def send(self, frames: list[bytes]) -> None:
        try:
            for frame in frames:
                self.bytes_sent += self._socket.send(frame) + DATAGRAM_OVERHEAD
        except BlockingIOError:
            pass  # The system's queue is full, and the rest are lost like any others.
        except OSError as error:
            raise self._failure(error) from error

    def receive(self) -> list[bytes]:
        frames: list[bytes] = []
        try:
            # Taking all that have come lets one frame down acknowledge them together.
            while len(frames) < _MOST_AT_ONCE and select([self._socket], [], [], 0 if frames else self._wait)[0]:
                length = self._socket.recv_into(self._buffer)
                self.bytes_received += length + DATAGRAM_OVERHEAD
                frames.append(self._buffer[:length].tobytes())
        except BlockingIOError:
            pass  # The system dropped a damaged one at the last moment.
        except OSError as error:
            raise self._failure(error) from error
        return frames

    def explain(self, finding: str) -> str:
        return (
            f"{finding}; check the cable, that its port runs at 1 Gbit/s and has an address in the board's subnet, "
            "and that the board was programmed with this address (cnnap build BOARD --ip ADDRESS --program)"
        )

    def close(self) -> None:
        self._socket.close()

    def _failure(self, error: OSError) -> DeviceError:
        if self.bytes_received:
            return DeviceError(f"the board was stopped or unplugged ({error.strerror})")
        return DeviceError(self.explain(f"nothing answers ({error.strerror})"))

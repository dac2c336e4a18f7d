"""The ``udp:HOST`` device: the driver, on a board."""

from functools import partial

from cnnap.devices.interface import Device
from cnnap.devices.links.ethernet.udp import UdpWire
from cnnap.devices.links.transport import open_board
from cnnap.errors import DeviceError
from cnnap.spec.link import UDP_PORT


def open_udp(argument: str) -> Device:
    """``argument`` is HOST or HOST:PORT."""
    host, colon, port = argument.partition(":")
    if not host or (colon and not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 1 << 16)):
        raise DeviceError(f"udp:{argument} is not of the form udp:HOST or udp:HOST:PORT, with a port from 1 to 65535")
    return open_board(f"udp:{argument}", partial(UdpWire, host, int(port) if colon else UDP_PORT))

"""The ``serial:PORT`` device: the driver, on a board."""

from functools import partial

from cnnap.devices.interface import Device
from cnnap.devices.links.serial.port import SerialWire
from cnnap.devices.links.transport import open_board
from cnnap.errors import DeviceError
from cnnap.spec.boards import BOARDS


def open_serial(argument: str) -> Device:
    """``argument`` is PORT, for which every board's baud rate is tried, or PORT@BAUD."""
    port, at, baud = argument.partition("@")
    if not port or (at and not (baud.isdecimal() and int(baud))):
        raise DeviceError(f"serial:{argument} is not of the form serial:PORT or serial:PORT@BAUD")
    bauds = [int(baud)] if at else sorted({board.baud for board in BOARDS.values()})
    return open_board(f"serial:{port}", partial(SerialWire, port, bauds))

"""Baud rates on a pseudo-terminal, with the failures of other systems put in the way."""

import array
import errno
import os
import sys
from contextlib import closing

import pytest
import serial

from cnnap.devices.links.claim import claim
from cnnap.devices.links.serial.port import SerialWire
from cnnap.devices.links.wire import Patience
from cnnap.errors import DeviceError

fcntl, termios = pytest.importorskip("fcntl"), pytest.importorskip("termios")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the rate back as Linux gives it")

SLOW, FAST = 3_000_000, 12_000_000
REFUSALS = {
    "Windows": serial.SerialException("Cannot configure port, something went wrong."),
    "macOS": OSError(errno.EINVAL, "Invalid argument"),
    "Linux": ValueError("Failed to set custom baud rate"),
    "termios": termios.error(errno.EINVAL, "Invalid argument"),
}


@pytest.fixture
def terminal():
    near, far = os.openpty()
    yield os.ttyname(far)
    os.close(near)
    os.close(far)


@pytest.fixture
def rates_sent(monkeypatch):
    """The rate that the kernel held at each write."""
    rates = []

    def write(port, line):
        settings = array.array("i", [0] * 64)
        fcntl.ioctl(port.fd, serial.serialposix.TCGETS2, settings)
        rates.append(settings[10])

    monkeypatch.setattr(serial.Serial, "write", write)
    return rates


def failure(terminal, bauds):
    """What is said of a port on which nothing answers."""
    patience = Patience(probe=0.002, connect=0)
    with pytest.raises(DeviceError) as caught, closing(SerialWire(terminal, bauds, patience)) as wire:
        claim(wire, patience)
    return str(caught.value)


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("bauds", [[FAST], [SLOW, FAST], [FAST, SLOW]])
def test_12_mbaud_is_set_where_glibc_rejects_the_placeholder(terminal, rates_sent, monkeypatch, bauds):
    real = termios.tcsetattr

    def as_glibc_2_42(fd, when, settings):
        if serial.serialposix.BOTHER in settings[4:6]:
            raise REFUSALS["termios"]
        real(fd, when, settings)

    monkeypatch.setattr(termios, "tcsetattr", as_glibc_2_42)
    message = failure(terminal, bauds)
    assert "nothing answers" in message and "refuses" not in message
    assert rates_sent == bauds


@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_a_refused_rate_is_named_and_the_others_are_tried(terminal, rates_sent, monkeypatch, refusal):
    monkeypatch.setattr(serial.Serial, "_set_special_baudrate", raising(refusal))
    message = failure(terminal, [FAST, SLOW])
    assert "nothing answers at 3,000,000 baud, and the adapter or its driver refuses 12,000,000 baud" in message
    assert rates_sent == [SLOW]
    assert failure(terminal, [FAST]) == "the adapter or its driver refuses 12,000,000 baud"


def test_a_rate_too_large_for_the_system_is_refused(terminal):
    assert "refuses 99,999,999,999 baud" in failure(terminal, [99_999_999_999])


def test_a_port_that_has_gone_is_not_said_to_refuse(terminal, monkeypatch):
    with closing(SerialWire(terminal, [SLOW, FAST], Patience())) as wire:
        monkeypatch.setattr(termios, "tcgetattr", raising(termios.error(errno.EIO, "Input/output error")))
        with pytest.raises(DeviceError, match="closed or unplugged"):
            claim(wire, Patience())

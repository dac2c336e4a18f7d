"""cocotb benches: the real serial driver reaches the bridge and a small core through cocotbext-uart."""

import logging
import warnings
from unittest.mock import patch

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, Timer
from cocotb.utils import get_sim_time
from cocotbext.uart import UartSink, UartSource

from cnnap.devices.driver.driver import Driver
from cnnap.devices.links import claim, link
from cnnap.devices.links.serial import port as serial_port
from cnnap.devices.links.wire import Patience
from cnnap.errors import DeviceError
from cnnap.spec import registers
from cnnap.spec.commands import Opcode, Status
from emulation import DirectTransport
from workloads import check_memory

warnings.filterwarnings("ignore", category=DeprecationWarning, module="cocotbext")

PERIOD_NS = 100
DIVISOR = 7
"""The smallest that a board uses."""
BAUD = 1e9 / PERIOD_NS / DIVISOR
CHARACTER_NS = 10 * DIVISOR * PERIOD_NS
PATIENCE = Patience(*(characters * CHARACTER_NS / 1e9 for characters in (150, 300, 600, 1000, 2000, 4000)))

bench = cocotb.test(timeout_time=1_000_000 * PERIOD_NS, timeout_unit="ns")


def packet(*words):
    return np.array(words, "<u4").tobytes()


class Port:
    """As much of pyserial's port, and of the clock, as the transport uses. It pauses between characters at random."""

    is_open, in_waiting = True, 0

    def __init__(self, dut, baud):
        self.dut, self.rng, self.harm, self.now = dut, np.random.default_rng(0), None, get_sim_time("ns") / 1e9
        logging.getLogger("cocotb").setLevel(logging.WARNING)
        self.source, self.sink = UartSource(dut.rx, baud=baud), UartSink(dut.tx, baud=baud)

    async def start(self):
        Clock(self.dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        await self.reset()
        with patch.object(serial_port.serial, "Serial", return_value=self):
            return DirectTransport(serial_port.SerialWire("cocotb", [round(BAUD)], PATIENCE), PATIENCE)

    async def reset(self):
        self.dut.rst.value = 1
        await ClockCycles(self.dut.clk, 2)
        self.dut.rst.value = 0

    async def run(self, function, *arguments):
        with patch.object(link, "time", self), patch.object(claim, "time", self):
            return await bridge(function)(*arguments)

    def monotonic(self):
        return self.now

    @resume
    async def write(self, line):
        for byte in await self.harm(line) if self.harm else line:
            await self.source.write([byte])
            if self.rng.random() < 0.05:
                await self.source.wait()
                await Timer(int(self.rng.integers(1, CHARACTER_NS)), "ns")

    @resume
    async def read(self, _):
        await Timer(4 * CHARACTER_NS, "ns")
        self.now = get_sim_time("ns") / 1e9
        return bytes(self.sink.read_nowait())


@bench
async def the_memory_equals_the_golden_model_with_a_fast_host(dut):
    port = Port(dut, BAUD * 1.02)
    transport = await port.start()
    await port.run(check_memory, Driver(lambda _: transport, "the bridge"), np.random.default_rng(0))


@bench
async def malformed_commands_and_damaged_frames_with_a_slow_host(dut):
    port = Port(dut, BAUD * 0.98)
    transport = await port.start()
    assert await port.run(transport.exchange, packet(99, 1, 2)) == packet(Status.UNKNOWN)
    assert await port.run(transport.exchange, packet(Opcode.SUMS)) == packet(Status.TOO_SHORT)

    harms = [lambda line: line[:12] + line[13:], lambda line: line[:12] + b"\x55" + line[12:], bytes.swapcase]

    async def harm(line):
        return harms.pop()(line) if harms and b"word" in line else line

    port.harm = harm
    assert await port.run(transport.exchange, packet(Opcode.ECHO) + b"word\x7e\x7d\0\0") == b"word\x7e\x7d\0\0" + bytes(
        4
    )
    assert not harms


@bench
async def a_reset_in_mid_frame_is_named_and_the_next_request_works(dut):
    port = Port(dut, BAUD)
    transport = await port.start()
    assert await port.run(transport.read, registers.IDENTITY.address) == registers.IDENTITY_VALUE

    async def reset_soon():
        await Timer(14 * CHARACTER_NS, "ns")
        await port.reset()

    cocotb.start_soon(reset_soon())
    with pytest.raises(DeviceError, match="was reset"):
        await port.run(transport.exchange, packet(Opcode.ECHO, *range(1, 9)))
    assert await port.run(transport.exchange, packet(Opcode.ECHO, 5)) == packet(5, Status.OK)

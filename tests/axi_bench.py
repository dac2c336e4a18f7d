"""cocotb benches: the real driver reaches the exported Verilog through cocotbext-axi, under random stalls."""

import logging
import warnings
from itertools import cycle

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb.utils import get_sim_time
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource

from cnnap.devices.driver.driver import Driver
from cnnap.spec import registers
from cnnap.spec.commands import COMMANDS, Opcode, Status
from cnnap.spec.registers import Control
from cores import SMALL
from workloads import check_memory, check_recogniser

warnings.filterwarnings("ignore", category=DeprecationWarning, module="cocotbext")

PERIOD_NS = 10
bench = cocotb.test(timeout_time=50_000 * PERIOD_NS, timeout_unit="ns")


def packet(*words):
    return np.array(words, "<u4").tobytes()


class Host:
    """A transport. ``disturb`` is awaited with each of the driver's commands, just before that is sent."""

    def __init__(self, dut, seed):
        self.dut, self.rng, self.disturb = dut, np.random.default_rng(seed), None
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)

    async def start(self):
        dut = self.dut
        dut.aresetn.value = 0
        Clock(dut.aclk, PERIOD_NS, "ns").start(start_high=False)
        await ClockCycles(dut.aclk, 2)
        timing = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        self.lite = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), **timing)
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), **timing)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), **timing)
        write, read = self.lite.write_if, self.lite.read_if
        for channel in (write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel):
            channel.set_pause_generator(cycle((self.rng.random(101) < 0.4).tolist()))
        for channel, stalls in ((self.source, 0.25), (self.sink, 0.5)):
            channel.set_pause_generator(cycle((self.rng.random(997) < stalls).tolist()))
        await self.reset()
        cocotb.start_soon(self._check_offers())
        return self

    async def _check_offers(self):
        """AXI4-Stream: a word on offer stays as it is until it is taken, unless aresetn falls."""
        dut, held = self.dut, None
        while True:
            await RisingEdge(dut.aclk)
            offer = (dut.m_axis_tdata.value, dut.m_axis_tlast.value) if dut.m_axis_tvalid.value else None
            assert held is None or offer == held
            held = offer if dut.aresetn.value and not dut.m_axis_tready.value else None

    async def reset(self):
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 1)
        self.dut.aresetn.value = 1
        await ClockCycles(self.dut.aclk, 1)

    async def send(self, command):
        await self.source.send(command)
        return bytes((await self.sink.recv()).tdata)

    async def status(self, command):
        return int.from_bytes((await self.send(command))[-4:], "little")

    async def use_every_command(self):
        """Returns the driver's counters."""
        driver = Driver(lambda _: self, "the exported core")
        await bridge(check_memory)(driver, np.random.default_rng(0))
        await bridge(check_recogniser)(driver, SMALL, np.random.default_rng(0))
        await ClockCycles(self.dut.aclk, 20)
        assert self.sink.empty() and self.sink.idle() and self.source.idle()
        assert not await self.lite.read_dword(registers.BUSY.address)
        return await bridge(driver.counters)()

    @resume
    async def read(self, address):
        return await self.lite.read_dword(address)

    @resume
    async def write(self, address, value):
        await self.lite.write_dword(address, value)

    @resume
    async def exchange(self, command):
        if self.disturb:
            await self.disturb(command)
        return await self.send(command)


@bench
async def registers_answer(dut):
    host = await Host(dut, 0).start()
    lite, scratch = host.lite, registers.SCRATCH.address
    assert (await lite.write(scratch, packet(0xC0FFEE42))).resp == AxiResp.OKAY
    assert (await lite.write(scratch, b"\x01")).resp == AxiResp.SLVERR
    assert (await lite.write(registers.IDENTITY.address, packet(1))).resp == AxiResp.SLVERR
    assert (await lite.read(0xFC, 4)).resp == AxiResp.SLVERR
    assert await lite.read_dword(scratch) == 0xC0FFEE42
    assert await lite.read_dword(registers.IDENTITY.address) == registers.IDENTITY_VALUE
    assert await host.send(packet(Opcode.ECHO, *range(50))) == packet(*range(50), Status.OK)


@bench
async def random_stalls(dut):
    host = await Host(dut, 1).start()
    started = get_sim_time("ns")
    counters = await host.use_every_command()
    assert 0 < counters["cycles"] + counters["load_cycles"] < (get_sim_time("ns") - started) / PERIOD_NS
    assert counters["stall_input"] and counters["stall_output"]
    assert not await host.lite.read_dword(registers.ERRORS.address)


@bench
async def malformed_commands(dut):
    host = await Host(dut, 2).start()

    async def disturb(command):
        assert await host.status(packet(99) + command[4:24]) == Status.UNKNOWN
        assert await host.status(command[: 4 * host.rng.integers(1, len(command) // 4)]) == Status.TOO_SHORT
        assert await host.status(command + packet(1, 2)) == Status.TOO_LONG
        if COMMANDS[command[0]].arguments:
            assert await host.status(command[:4] + packet(1 << 16) + command[8:24]) == Status.OUT_OF_RANGE

    host.disturb = disturb
    await host.use_every_command()
    flags = sum(1 << status for status in Status if status not in (Status.OK, Status.DROPPED))
    assert await host.lite.read_dword(registers.ERRORS.address) == flags
    await host.lite.write_dword(registers.ERRORS.address, 1 << Status.UNKNOWN)
    assert await host.lite.read_dword(registers.ERRORS.address) == flags - (1 << Status.UNKNOWN)


@bench
async def resets_in_mid_operation(dut):
    host, interrupted = await Host(dut, 3).start(), []

    async def soft_reset():
        host.source.assert_reset()
        await host.lite.write_dword(registers.CONTROL.address, Control.SOFT_RESET)
        await ClockCycles(dut.aclk, 4)
        while await host.lite.read_dword(registers.LEFTOVER.address):
            pass
        await ClockCycles(dut.aclk, 2)
        assert host.sink.idle()

    async def disturb(command):
        for reset in (soft_reset, host.reset):
            await host.source.send(command)
            await ClockCycles(dut.aclk, int(host.rng.integers(8, 30 + len(command) // 4)))
            interrupted.append(host.sink.empty())
            await reset()
            host.sink.clear()

    host.disturb = disturb
    await host.use_every_command()
    assert np.mean(interrupted) > 0.8

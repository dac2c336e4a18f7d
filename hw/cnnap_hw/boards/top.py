# amaranth: UnusedElaboratable=no
"""A board's top level: the system, with its clock, its reset and its pins."""

from typing import Any

from amaranth.hdl import ClockDomain, Elaboratable, Module, Signal
from amaranth.lib import io
from amaranth.lib.cdc import ResetSynchronizer
from amaranth.lib.wiring import connect

from cnnap.spec.boards import Board
from cnnap_hw.boards.clock import make_clock
from cnnap_hw.boards.phy import add_ethernet
from cnnap_hw.boards.pins import hold_idle_pins, reset_pressed
from cnnap_hw.boards.platforms import request_serial
from cnnap_hw.boards.system import System

RESET_CYCLES = 1024
"""Long enough for an iCE40's block RAMs, which read as zero for some microseconds after configuration."""


class Top(Elaboratable):
    """Holds the system in reset until the PLL has been locked for RESET_CYCLES, and while a reset button is down."""

    def __init__(self, board: Board) -> None:
        self._board = board

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        board = self._board
        m.domains.sync = sync = ClockDomain()
        m.domains.startup = startup = ClockDomain(local=True)
        locked = Signal()
        make_clock(m, platform, board.clock_hz, sync.clk, locked)

        hold_idle_pins(m, platform, board)

        unready = ~locked | reset_pressed(m, platform, board)
        m.submodules.synchroniser = ResetSynchronizer(unready, domain="startup")
        waited = Signal(range(RESET_CYCLES + 1))
        # The last register has no reset of its own to hold it near the pins, so it can lie in the middle of its loads.
        waiting, resetting = Signal(init=1), Signal(init=1, reset_less=True)
        m.d.startup += [waited.eq(waited + (waited != RESET_CYCLES)), waiting.eq(waited != RESET_CYCLES)]
        m.d.startup += resetting.eq(waiting)
        m.d.comb += [startup.clk.eq(sync.clk), sync.rst.eq(resetting)]

        uart = request_serial(platform, board)
        m.submodules.rx_pin = rx = io.Buffer("i", uart.rx)
        m.submodules.tx_pin = tx = io.Buffer("o", uart.tx)
        m.submodules.system = system = System(board.core, board.divisor, board.ethernet)
        m.d.comb += [system.rx.eq(rx.i), tx.o.eq(system.tx)]
        if board.ethernet:
            port = add_ethernet(m, platform, board)
            connect(m, port.down, system.down)
            connect(m, system.up, port.up)
        return m

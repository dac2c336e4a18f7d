"""Serial characters: a start bit, 8 data bits, no parity and one stop bit, each ``divisor`` cycles long."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

CHARACTER_BITS = 10


class UartReceiver(wiring.Component):
    """Samples the middle of each bit. A character with a bad start or stop bit is dropped."""

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"rx": In(1, init=1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = Signal(init=1)
        m.submodules.synchroniser = FFSynchronizer(self.rx, level, init=1)
        timer = Signal(range(self._divisor))
        bits_left = Signal(range(CHARACTER_BITS + 1))

        m.d.sync += self.o.valid.eq(0)
        with m.If(bits_left == 0):
            with m.If(~level):
                m.d.sync += [bits_left.eq(CHARACTER_BITS), timer.eq(self._divisor // 2 - 1)]
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += [bits_left.eq(bits_left - 1), timer.eq(self._divisor - 1)]
            with m.If(bits_left == 1):
                m.d.sync += self.o.valid.eq(level)
            with m.Elif((bits_left == CHARACTER_BITS) & level):
                m.d.sync += bits_left.eq(0)
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], level))
        return m


class UartTransmitter(wiring.Component):
    """Sends characters back to back."""

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timer = Signal(range(self._divisor))
        bits_left = Signal(range(CHARACTER_BITS))
        byte = Signal(8)

        with m.If(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(bits_left != 0):
            m.d.sync += Cat(self.tx, byte).eq(Cat(byte, Const(1)))
            m.d.sync += [bits_left.eq(bits_left - 1), timer.eq(self._divisor - 1)]
        with m.Else():
            m.d.comb += self.i.ready.eq(1)
            with m.If(self.i.valid):
                m.d.sync += [self.tx.eq(0), byte.eq(self.i.payload)]
                m.d.sync += [bits_left.eq(CHARACTER_BITS - 1), timer.eq(self._divisor - 1)]
        return m

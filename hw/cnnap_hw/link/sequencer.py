"""Carries out the host's requests on the core's bus, in order."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.link import OPERATION_BITS, Operation
from cnnap_hw.bus.axi import WORD, AxiLite

BUS = {"m_axil": Out(AxiLite()), "m_axis": Out(stream.Signature(WORD)), "s_axis": In(stream.Signature(WORD))}
"""The ports that face the core."""

MOST_UNANSWERED = 4


class Sequencer(wiring.Component):
    """Takes requests from ``i``, and puts one reply to each on ``o``.

    A command goes to the core without waiting for earlier answers. A register is reached only once they have all come.
    """

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(BUS_BITS)), "o": Out(stream.Signature(WORD)), **BUS})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        axil = self.m_axil
        argument = Signal(BUS_BITS - OPERATION_BITS)
        # The two halves of a write finish in either order.
        first_done, second_done = Signal(), Signal()
        m.d.comb += [
            axil.araddr.eq(argument),
            axil.awaddr.eq(argument),
            axil.wdata.eq(self.i.payload),
            axil.wstrb.eq(-1),
            self.m_axis.payload.data.eq(self.i.payload),
        ]

        unanswered = Signal(MOST_UNANSWERED)  # a bit for each command, from the lowest up
        admitted, answered = Signal(), Signal()
        with m.If(admitted & ~answered):
            m.d.sync += unanswered.eq(unanswered << 1 | 1)
        with m.Elif(answered & ~admitted):
            m.d.sync += unanswered.eq(unanswered >> 1)

        def reply(word: Any, valid: Any, last: Any) -> Any:
            m.d.comb += [self.o.payload.data.eq(word), self.o.payload.last.eq(last), self.o.valid.eq(valid)]
            return m.If(valid & self.o.ready)

        m.d.comb += self.o.payload.eq(self.s_axis.payload)
        with m.If(unanswered[0]):
            m.d.comb += [self.o.valid.eq(self.s_axis.valid), self.s_axis.ready.eq(self.o.ready)]
            m.d.comb += answered.eq(self.s_axis.valid & self.o.ready & self.s_axis.payload.last)

        with m.FSM():
            with m.State("idle"):
                # Responses that a restart has orphaned are dropped here.
                m.d.comb += [self.i.ready.eq(1), axil.rready.eq(1), axil.bready.eq(1)]
                requested = self.i.payload[OPERATION_BITS:]
                m.d.sync += [argument.eq(requested), self.m_axis.payload.last.eq(requested == 1)]
                m.d.sync += [first_done.eq(0), second_done.eq(0)]
                with m.If(self.i.valid), m.Switch(self.i.payload[:OPERATION_BITS]):
                    for operation in (Operation.READ, Operation.WRITE, Operation.EXCHANGE):
                        with m.Case(operation):
                            m.next = operation.name.lower()
            with m.State("read"), m.If(~unanswered[0]):
                m.d.comb += axil.arvalid.eq(1)
                with m.If(axil.arready):
                    m.next = "value"
            with m.State("value"), reply(axil.rdata, axil.rvalid, last=0):
                m.next = "read response"
            with m.State("read response"), reply(axil.rresp, axil.rvalid, last=1):
                m.d.comb += axil.rready.eq(1)
                m.next = "idle"
            with m.State("write"), m.If(self.i.valid & ~unanswered[0]):
                m.d.comb += [axil.awvalid.eq(~first_done), axil.wvalid.eq(~second_done)]
                m.d.sync += [first_done.eq(first_done | axil.awready), second_done.eq(second_done | axil.wready)]
                with m.If(first_done & second_done):
                    m.d.comb += self.i.ready.eq(1)
                    m.next = "write response"
            with m.State("write response"), reply(axil.bresp, axil.bvalid, last=1):
                m.d.comb += axil.bready.eq(1)
                m.next = "idle"
            with m.State("exchange"), m.If(~unanswered[-1]):
                m.d.comb += admitted.eq(1)
                m.next = "command"
            with m.State("command"):
                m.d.comb += [self.m_axis.valid.eq(self.i.valid), self.i.ready.eq(self.m_axis.ready)]
                with m.If(self.i.valid & self.m_axis.ready):
                    m.d.sync += [argument.eq(argument - 1), self.m_axis.payload.last.eq(argument == 2)]
                    with m.If(self.m_axis.payload.last):
                        m.next = "idle"
        return m

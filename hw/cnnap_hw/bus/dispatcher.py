"""Turns packets into commands, and sees that every packet but COLLECT gets one answer."""

from collections.abc import Collection

from amaranth import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import ARGUMENT_BITS, COMMANDS, MAX_ARGUMENTS, Opcode, Status
from cnnap_hw.bus.axi import WORD
from cnnap_hw.bus.socket import socket_ports
from cnnap_hw.bus.unit import OPCODE_BITS

SETTLING_CYCLES = 4
"""The units stay in reset this long after the arguments, so that they can check them through registers."""


class Dispatcher(wiring.Component):
    """Reads the opcode and arguments of a packet from ``i``, runs ``unit`` on the rest, and adds a status to ``o``.

    Whatever goes wrong, the rest of the packet is dropped, so the next one starts clean. Echoes need no unit.
    ``settling`` comes before each command, and the units are in reset until it runs.
    ``failed`` pulses a bit for each status. An answer that a reset of this unit left ``unfinished`` is ended first.
    """

    def __init__(self, opcodes: Collection[Opcode]) -> None:
        self._opcodes = opcodes
        super().__init__(
            {
                "i": In(stream.Signature(WORD)),
                "o": Out(stream.Signature(WORD)),
                "unit": In(wiring.Signature(socket_ports())),
                "unfinished": In(1),
                "settling": Out(1),
                "busy": Out(1),
                "starved": Out(1),
                "failed": Out(len(Status)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        unit, word = self.unit, self.i.payload.data
        opcode, arguments = unit.request.opcode, unit.request.arguments
        status = Signal(range(len(Status)))
        ended = Signal()
        wanted = Signal()
        overflowed = Signal()
        index = Signal(range(MAX_ARGUMENTS + 1))
        settled = Signal(range(SETTLING_CYCLES))

        def finish(outcome: Status | Value) -> None:
            m.d.sync += status.eq(outcome)
            m.next = "drain"

        offered = self.i.valid & ~ended
        m.d.comb += [
            self.i.ready.eq(wanted & ~ended),
            self.starved.eq(self.i.ready & ~self.i.valid),
            unit.i.payload.eq(word),
            unit.i.valid.eq(offered),
            unit.ended.eq(ended),
            unit.o.ready.eq(self.o.ready),
        ]
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += ended.eq(self.i.payload.last)
        m.d.sync += self.failed.eq(0)

        with m.FSM():
            with m.State("opcode"):
                m.d.comb += wanted.eq(~self.unfinished)
                with m.If(self.unfinished):
                    m.d.sync += status.eq(Status.DROPPED)
                    m.next = "status"
                with m.Elif(offered):
                    m.d.sync += [opcode.eq(word), overflowed.eq(word[OPCODE_BITS:].any()), index.eq(0)]
                    m.d.sync += self.busy.eq(1)
                    m.next = "decode"

            with m.State("decode"):
                with m.If(overflowed & (index == 0) | ~opcode.matches(Opcode.ECHO, Opcode.COLLECT, *self._opcodes)):
                    m.d.sync += opcode.eq(0)
                    finish(Status.UNKNOWN)
                with m.Elif(overflowed):
                    finish(Status.OUT_OF_RANGE)
                with m.Elif(opcode == Opcode.ECHO):
                    m.next = "echo"
                with m.Elif(opcode == Opcode.COLLECT):
                    m.next = "ignore"
                with m.Else():
                    m.next = "argument"
                    for known in self._opcodes:
                        with m.If((opcode == known) & (index == len(COMMANDS[known].arguments))):
                            m.d.sync += settled.eq(0)
                            m.next = "settle"

            with m.State("argument"):
                m.d.comb += wanted.eq(1)
                with m.If(ended):
                    finish(Status.TOO_SHORT)
                with m.Elif(offered):
                    for n in range(max(len(COMMANDS[known].arguments) for known in self._opcodes)):
                        with m.If(index == n):
                            m.d.sync += arguments[n].eq(word)
                    m.d.sync += [overflowed.eq(word[ARGUMENT_BITS:].any()), index.eq(index + 1)]
                    m.next = "decode"

            with m.State("echo"):
                m.d.comb += [wanted.eq(self.o.ready), self.o.valid.eq(offered), self.o.payload.data.eq(word)]
                with m.If(ended):
                    finish(Status.OK)

            with m.State("ignore"):
                m.d.comb += wanted.eq(1)
                with m.If(ended):
                    m.d.sync += [ended.eq(0), self.busy.eq(0)]
                    m.next = "opcode"

            with m.State("settle"):
                m.d.comb += self.settling.eq(1)
                m.d.sync += settled.eq(settled + 1)
                with m.If(settled == SETTLING_CYCLES - 1):
                    m.d.sync += unit.running.eq(1)
                    m.next = "run"

            with m.State("run"):
                m.d.comb += [
                    wanted.eq(unit.i.ready),
                    self.o.valid.eq(unit.o.valid),
                    self.o.payload.data.eq(unit.o.payload),
                ]
                with m.If(unit.finished):
                    m.d.sync += unit.running.eq(0)
                    finish(unit.status)

            with m.State("drain"):
                m.d.comb += wanted.eq(1)
                with m.If(ended):
                    m.next = "status"

            with m.State("status"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.data.eq(status), self.o.payload.last.eq(1)]
                with m.If(self.o.ready):
                    m.d.sync += [ended.eq(0), self.busy.eq(0), self.failed.eq(1 << status & ~1)]
                    m.next = "opcode"
        return m

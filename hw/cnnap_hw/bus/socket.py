"""The registers between the dispatcher and a unit, which let the two lie far apart."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS, Status
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.bus.unit import REQUEST


def socket_ports() -> dict[str, Any]:
    """While a command is ``running``, ``i`` takes the rest of its packet, until that has ``ended``.

    ``finished`` gives the command's ``status``. If that is OK, ``o`` has given the whole answer by then.
    """
    return {
        "request": In(REQUEST),
        "running": In(1),
        "ended": In(1),
        "i": In(stream.Signature(BUS_BITS)),
        "o": Out(stream.Signature(BUS_BITS)),
        "finished": Out(1),
        "status": Out(range(len(Status))),
    }


class Socket(wiring.Component):
    """Drives a unit's ports. The unit must be in reset while it is ``resting``, between its own commands.

    It then leaves nothing behind, and the socket's other outputs are zero. Latency 1 cycle each way; one word a cycle.
    """

    def __init__(self, unit: wiring.Component) -> None:
        self._unit = unit
        super().__init__({**socket_ports(), "resting": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m, unit, resting = Module(), self._unit, self.resting
        chosen = self.running & self.request.opcode.matches(*unit.opcodes)
        payload, answer = SkidBuffer(BUS_BITS), SkidBuffer(BUS_BITS)
        for name, part in {"payload": payload, "answer": answer}.items():
            m.submodules[name] = ResetInserter(resting)(part)
        wiring.connect(m, payload.o, unit.i)
        wiring.connect(m, unit.o, answer.i)
        wiring.connect(m, answer.o, wiring.flipped(self.o))
        m.d.comb += [
            unit.request.eq(self.request),
            payload.i.valid.eq(self.i.valid),
            payload.i.payload.eq(self.i.payload),
            self.i.ready.eq(payload.i.ready & ~resting),
        ]

        used_up = self.ended & ~payload.o.valid
        status = Signal.like(self.status)
        finished = Signal()
        m.d.comb += finished.eq(1)
        with m.If(unit.refused):
            m.d.comb += status.eq(Status.OUT_OF_RANGE)
        with m.Elif(unit.done):
            m.d.comb += [finished.eq(~answer.o.valid), status.eq(Mux(used_up, Status.OK, Status.TOO_LONG))]
        with m.Elif(unit.i.ready & unit.exhausted):
            m.d.comb += status.eq(Status.TOO_SHORT)
        with m.Else():
            m.d.comb += finished.eq(0)
        m.d.sync += [
            resting.eq(~chosen),
            unit.start.eq(chosen & resting),
            unit.exhausted.eq(~resting & used_up),
            self.finished.eq(~resting & finished),
            self.status.eq(Mux(resting, 0, status)),
        ]
        return m

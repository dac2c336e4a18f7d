"""The whole accelerator, behind its bus."""

from functools import reduce
from operator import attrgetter, or_

from amaranth import Module, ResetInserter
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.core import CoreConfig
from cnnap_hw.bus.answers import AnswerPort
from cnnap_hw.bus.axi import WORD, AxiLite
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.bus.dispatcher import Dispatcher
from cnnap_hw.bus.monitor import Monitor
from cnnap_hw.bus.socket import Socket
from cnnap_hw.memory.engine import MemoryEngine
from cnnap_hw.recogniser.recogniser import Recogniser


class Core(wiring.Component):
    """Registers on ``s_axil``; commands on ``s_axis``, and their answers on ``m_axis``.

    No output depends combinationally on an input.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        super().__init__(
            {"s_axil": In(AxiLite()), "s_axis": In(stream.Signature(WORD)), "m_axis": Out(stream.Signature(WORD))}
        )

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        recogniser = Recogniser(config.recogniser, config.units) if config.recogniser else None
        units = {"memory": MemoryEngine(config.memory), **(recogniser.units if recogniser else {})}
        opcodes = [opcode for unit in units.values() for opcode in unit.opcodes]
        commands, answers, dispatcher = SkidBuffer(WORD), AnswerPort(), Dispatcher(opcodes)
        events = {"stall_input": dispatcher.starved, "stall_output": ~answers.i.ready}
        if recogniser:
            recogniser.add_scanner(m, dispatcher.unit.request.opcode, dispatcher.settling)
            events |= {**recogniser.events, "stall_input": dispatcher.starved | recogniser.starved}

        m.submodules.monitor = monitor = Monitor(config, opcodes, events)
        wiring.connect(m, wiring.flipped(self.s_axil), monitor.bus)
        m.d.comb += [
            monitor.opcode.eq(dispatcher.unit.request.opcode),
            monitor.busy.eq(dispatcher.busy),
            monitor.leftover.eq(answers.leftover),
            monitor.running.eq(dispatcher.unit.running),
            monitor.failed.eq(dispatcher.failed),
            *(getattr(monitor.events, name).eq(event) for name, event in events.items()),
        ]

        for name, part in {"commands": commands, "dispatcher": dispatcher}.items():
            m.submodules[name] = ResetInserter(monitor.soft_reset)(part)
        m.submodules.answers = answers
        m.d.comb += [answers.soft_reset.eq(monitor.soft_reset), dispatcher.unfinished.eq(answers.unfinished)]
        wiring.connect(m, wiring.flipped(self.s_axis), commands.i)
        wiring.connect(m, commands.o, dispatcher.i)
        wiring.connect(m, dispatcher.o, answers.i)
        wiring.connect(m, answers.o, wiring.flipped(self.m_axis))

        self._attach(m, dispatcher, units)
        return m

    @staticmethod
    def _attach(m: Module, dispatcher: Dispatcher, units: dict[str, wiring.Component]) -> None:
        """Only one socket at a time is not silent, so their outputs are ORed."""
        port, sockets = dispatcher.unit, []
        for name, unit in units.items():
            m.submodules[f"{name}_socket"] = socket = Socket(unit)
            m.submodules[name] = ResetInserter(socket.resting)(unit)
            sockets.append(socket)
            m.d.comb += [
                socket.request.eq(port.request),
                socket.running.eq(port.running),
                socket.ended.eq(port.ended),
                socket.i.payload.eq(port.i.payload),
                socket.i.valid.eq(port.i.valid),
                socket.o.ready.eq(port.o.ready),
            ]
        for output in map(attrgetter, ("i.ready", "o.valid", "o.payload", "finished", "status")):
            m.d.comb += output(port).eq(reduce(or_, map(output, sockets)))

"""The commands of the general memory."""

from amaranth import Module, Mux
from amaranth.lib import wiring

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.core import MemoryConfig
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.bus.unit import unit_ports
from cnnap_hw.cmm.rows import RowMemory
from cnnap_hw.memory.lanes import Lanes
from cnnap_hw.memory.lists import ListEngine
from cnnap_hw.memory.slices import SliceEngine
from cnnap_hw.pipeline import register


class MemoryEngine(wiring.Component):
    """One CMM, which any command can reach a slice at a time. A wide one has the list commands as well."""

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        self.opcodes = SliceEngine.opcodes + (ListEngine.opcodes if config.is_wide else ())
        super().__init__(unit_ports())

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        if not config.is_wide:
            m.submodules.slices = slices = SliceEngine(config, RowMemory(BUS_BITS, config.rows * config.slices))
            wiring.connect(m, wiring.flipped(self), slices)
            return m

        lanes = Lanes(config)
        m.submodules.slices = slices = SliceEngine(config, lanes)
        m.submodules.lists = lists = ListEngine(config)
        wiring.connect(m, lists.lanes, lanes.counters)
        m.submodules.answers = answers = SkidBuffer(BUS_BITS)
        wiring.connect(m, answers.o, wiring.flipped(self.o))
        listing = register(m, self.request.opcode.matches(*lists.opcodes), 1, "listing")
        # The engine that is not started stays silent.
        for engine, chosen in ((slices, ~listing), (lists, listing)):
            m.d.comb += [
                engine.request.eq(self.request),
                engine.start.eq(self.start & chosen),
                engine.i.valid.eq(self.i.valid),
                engine.i.payload.eq(self.i.payload),
                engine.o.ready.eq(answers.i.ready),
            ]
        m.d.comb += [
            self.i.ready.eq(slices.i.ready | lists.i.ready),
            answers.i.valid.eq(slices.o.valid | lists.o.valid),
            answers.i.payload.eq(Mux(listing, lists.o.payload, slices.o.payload)),
            self.done.eq((slices.done | lists.done) & ~self.o.valid),
            self.refused.eq(slices.refused | lists.refused),
        ]
        return m

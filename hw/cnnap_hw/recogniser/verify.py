"""The command that relaxes a table of parts on a patch."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import Opcode
from cnnap.spec.config import BEAT, Config
from cnnap_hw.bus.unit import argument, ending_states, idle_state, within
from cnnap_hw.mesh.mesh import Mesh
from cnnap_hw.pipeline import register
from cnnap_hw.recogniser.scan import feed_pixels, job_ports
from cnnap_hw.scan.layouts import Mode


class VerifyUnit(wiring.Component):
    """Sends the patch through the scanner to the mesh, and the table as soon as the scanner is ``fed``.

    The three flags say how far it is.
    """

    opcodes = (Opcode.VERIFY,)

    def __init__(self, config: Config) -> None:
        self._config = config
        flags = {"in_patch": Out(1), "in_match": Out(1), "in_relax": Out(1)}
        super().__init__({**job_ports(config), "fed": In(1), **flags})

    def elaborate(self, platform: object) -> Module:
        m, config, job = Module(), self._config.mesh, self.job
        m.submodules.mesh = mesh = Mesh(self._config)

        sides = [argument(self.request, Opcode.VERIFY, name) for name in ("rows", "columns")]
        rows, columns = (register(m, side[: len(mesh.size.rows)], 1, "side") for side in sides)
        parts = register(m, rows * columns, 1, "parts")
        sides_fit = [register(m, within(side, 1, config.max_side), 1, "side_fits") for side in sides]
        fits = register(m, sides_fit[0] & sides_fit[1] & (parts <= config.max_parts), 1, "fits")
        border = config.pitch * (self._config.patch_lead + config.reach - config.step)
        height, width = (register(m, config.pitch * config.step * side, 1, "span") for side in (rows, columns))
        word = self.words.payload
        m.d.comb += [
            mesh.size.rows.eq(rows),
            mesh.size.columns.eq(columns),
            mesh.size.parts.eq(register(m, parts, 1)),
            job.mode.eq(Mode.PATCH),
            job.levels.eq(1),
            job.height.eq(register(m, height + border, 1)),
            job.beats[0].eq(register(m, (width + (border + BEAT - 1)) >> (BEAT - 1).bit_length(), 1)),
            self.pixels.payload.eq(self.i.payload),
            self.words.ready.eq(1),
            mesh.words.valid.eq(self.words.valid & ~word.place.end),
            mesh.words.payload.first.eq(word.place.first),
            mesh.words.payload.word.eq(word.word),
            mesh.table.payload.eq(self.i.payload),
        ]
        wiring.connect(m, mesh.o, wiring.flipped(self.o))
        m.d.sync += self.begin.eq(self.start & fits)

        with m.FSM():
            idle_state(m, self, fits, then="patch")

            with m.State("patch"):
                m.d.comb += self.in_patch.eq(1)
                feed_pixels(m, self)
                with m.If(self.fed):
                    m.next = "match"

            with m.State("match"):
                m.d.comb += [self.in_match.eq(1), mesh.table.valid.eq(self.i.valid), self.i.ready.eq(mesh.table.ready)]
                with m.If(mesh.matched):
                    m.next = "relax"

            with m.State("relax"):
                m.d.comb += self.in_relax.eq(1)
                with m.If(mesh.done):
                    m.next = "done"

            ending_states(m, self)
        return m

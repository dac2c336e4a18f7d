"""CMM 2: words recall object labels on a grid of offsets, and the votes are accumulated."""

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import Config
from cnnap.spec.units import Units
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.cmm.sums import Sums, add, add_in_stages, sums_layout
from cnnap_hw.pipeline import Pipeline, flow, wire
from cnnap_hw.scan.history import ROW_SPACING, RowHistory
from cnnap_hw.scan.layouts import LOAD, max_cells, max_votes, placed, word_layout
from cnnap_hw.scan.table import LoadedRows


def piece_layout(config: Config, units: Units) -> data.StructLayout:
    """The votes for ``vote_lanes`` planes of a cell. ``piece`` says which planes, and ``last`` ends the cell."""
    pieces = range(config.votes.planes // units.vote_lanes)
    return placed(config, piece=pieces, last=1, votes=sums_layout(units.vote_lanes, max_votes(config)))


class Voter(wiring.Component):
    """Gathers each cell's votes from the grid of words whose bottom right corner it is, so it needs no accumulator RAM.

    Each row of the grid has a memory. A column of words reads them all, and gets its votes for every column of the
    grid at once. Those are added to running totals that move one grid column on with each cell.

    A piece takes a cycle for each point of a word. Levels that are not ``wide`` get only the first piece, and so do
    ``outer`` cells, where all totals are zero. It works only while there is ``room``, and announces each piece on
    ``coming``, with its ``last``. A marker takes two cycles, and only that of the end comes out, as one piece.
    """

    def __init__(self, config: Config, units: Units) -> None:
        self._config, self._lanes = config, units.vote_lanes
        self._pieces = config.votes.planes // units.vote_lanes
        super().__init__(
            {
                "load": In(stream.Signature(LOAD)),
                "wide": In(config.pyramid.levels),
                "room": In(1),
                "coming": Out(flow(1)),
                "i": In(stream.Signature(placed(config, word=word_layout(config)))),
                "o": Out(flow(piece_layout(config, units))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, grid, points = self._config, self._config.votes, self._config.words.points
        m.submodules.history = history = RowHistory(config, word_layout(config), grid.rows - 1, max_cells(config))
        m.submodules.rows = rows = LoadedRows(grid.rows, config.words.columns, grid.columns, self._cut)
        wiring.connect(m, wiring.flipped(self.load), rows.load)

        cell, narrow, going, step, final = self._count_steps(m)
        steps = range(self._pieces * points)
        pipe = Pipeline(m, going)
        place, narrowed, last = pipe.carry(cell.place), pipe.carry(narrow), pipe.carry(final)
        piece = pipe.carry(Value.cast(Array(n // points for n in steps)[step]))
        point = pipe.carry(Value.cast(Array(n % points for n in steps)[step]))
        adding = Pipeline(m, going & Mux(cell.place.last, cell.place.end & final, point() == points - 1))
        clearing = Pipeline(m, going & cell.place.last)
        m.d.comb += [
            self.coming.valid.eq(adding.valid),
            self.coming.payload.eq(final),
            history.i.valid.eq(going & (step == 0)),
            history.i.payload.eq(cell),
        ]
        pipe.skip(history.latency)
        (addresses,) = pipe.stage(Cat(word[point()] for word in history.o.payload))

        m.d.comb += [
            rows.read.valid.eq(pipe.valid),
            rows.read.payload.piece.eq(piece()),
            rows.read.payload.rows.eq(addresses),
        ]
        pipe.skip(rows.latency)

        labels = rows.o
        if points > 1:
            labels = [_common(m, pipe.valid, point() == 0, row) for row in rows.o]
            pipe.skip(1)
        column_votes = add_in_stages(pipe, ([label] for label in labels), grid.rows)
        adding.skip(pipe.latency)
        clearing.skip(pipe.latency - 1)
        clears = Signal(init=1)  # so that a reset clears the totals too
        m.d.sync += clears.eq(clearing.valid)
        totals = self._accumulate(m, adding.valid, clears, narrowed(), column_votes)
        pipe.skip(1)
        adding.skip(1)

        m.d.comb += [
            self.o.valid.eq(adding.valid),
            self.o.payload.place.eq(place()),
            self.o.payload.piece.eq(piece()),
            self.o.payload.last.eq(last()),
            self.o.payload.votes.eq(Cat(word[-self._lanes :] for word in totals)),
        ]
        return m

    def _count_steps(self, m: Module) -> tuple[data.View, Value, Value, Value, Value]:
        """The cell, whether it gets only one piece, a strobe for each step, that step, and whether it is the last."""
        points = self._config.words.points
        steps = range(max(self._pieces * points, ROW_SPACING - 1))
        m.submodules.buffer = buffer = SkidBuffer(
            data.StructLayout({"cell": self.i.payload.shape(), "narrow": 1, "last_step": steps})
        )
        place, offer = self.i.payload.place, buffer.i.payload
        m.d.comb += [
            buffer.i.valid.eq(self.i.valid),
            self.i.ready.eq(buffer.i.ready),
            offer.cell.eq(self.i.payload),
            offer.narrow.eq(~self.wide.bit_select(place.level, 1) | place.outer),
            # With the row's first cell, a marker's cycles give the history its spacing.
            offer.last_step.eq(Mux(place.last, ROW_SPACING - 2, Mux(offer.narrow, points, self._pieces * points) - 1)),
        ]
        held, step = buffer.o.payload, Signal(steps)
        going, final = wire(m, buffer.o.valid & self.room, "going"), wire(m, step == held.last_step, "final")
        m.d.comb += buffer.o.ready.eq(self.room & final)
        with m.If(going):
            m.d.sync += step.eq(Mux(final, 0, step + 1))
        return held.cell, held.narrow, going, step, final

    def _cut(self, row: Value) -> list[Value]:
        """A piece holds the same few planes of every grid column's 32-bit label."""
        columns, lanes = range(self._config.votes.columns), self._lanes
        return [Cat(row.bit_select(32 * j + n * lanes, lanes) for j in columns) for n in range(self._pieces)]

    def _accumulate(self, m: Module, adds: Value, clears: Value, narrow: Value, column_votes: Sums) -> Sums:
        """Registers in which grid column j holds the votes of columns 0 to j."""
        grid, lanes = self._config.votes, self._lanes
        width, largest = grid.columns * lanes, max_votes(self._config)
        totals = [Signal(width, name="total", reset_less=True) for _ in range(largest.bit_length())]
        # Pieces take turns, so a piece meets its own totals again after the others have passed.
        turns = [
            [total, *(Signal(width - lanes, name="earlier", reset_less=True) for _ in range(self._pieces - 1))]
            for total in totals
        ]
        moved = [Cat(Const(0, lanes), turn[-1][: width - lanes]) for turn in turns]

        for weight, (turn, added) in enumerate(zip(turns, add(m, [moved, column_votes], largest), strict=True)):
            # The first columns have too few votes to reach this weight, and saying so saves their logic.
            too_few = ((1 << weight) - 1) // grid.rows
            newest = added & Const(-1 << too_few * lanes, width)
            values = [newest, *turn[:-1]]
            if self._pieces > 1:
                values[-1] = Mux(narrow, newest, values[-1])
            for word, value in zip(turn, values, strict=True):
                with m.If(clears):
                    m.d.sync += word.eq(0)
                with m.Elif(adds):
                    m.d.sync += word.eq(value)
        return totals


def _common(m: Module, valid: Value, first: Value, row: Value) -> Value:
    """The Willshaw threshold on the rows of an N-point word, at N: the bits that they all have."""
    common = Signal(len(row), name="common", reset_less=True)
    with m.If(valid):
        m.d.sync += common.eq(Mux(first, row, common & row))
    return common

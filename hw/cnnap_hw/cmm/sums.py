"""Bit-sliced arithmetic: every column of a row is counted at once, by logic on whole words."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.pipeline import Pipeline, flow, register, wire

Sums = Sequence[Value]
"""A number for each column. Slice k is a word that holds bit k of them all, so one row is ``[row]``."""

_Heap = list[list[Value]]
"""Words still to be added, by weight."""

ADDERS_PER_STAGE = 4


def sums_layout(columns: int, largest: int) -> data.ArrayLayout:
    """Sums in a port. ``list(view)`` takes them out, and ``view.eq(Cat(sums))`` puts them in."""
    return data.ArrayLayout(columns, largest.bit_length())


def column_sum(sums: Sums, column: int | Value) -> Value:
    """One column's sum, as an ordinary number."""
    return Cat(word.bit_select(column, 1) for word in sums)


def masked(sums: Sums, keep: Value) -> Sums:
    """The sums if the one bit ``keep`` is set, and otherwise zeros."""
    return [Mux(keep, word, 0) for word in sums]


def add(m: Module, terms: Iterable[Sums], largest: int) -> Sums:
    """The terms' total, which must not exceed ``largest``. Combinational."""
    heap = _heap(terms, largest)
    while not _is_settled(heap):
        heap = _compress(m, heap)
    return _slices(heap)


def add_in_stages(pipe: Pipeline, terms: Iterable[Sums], largest: int) -> Sums:
    """As ``add``, with a stage of the pipeline after every few adders, and after the last."""
    heap = _heap(terms, largest)
    while not _is_settled(heap):
        for _ in range(ADDERS_PER_STAGE):
            heap = _compress(pipe.m, heap)
        # An enable would have to reach thousands of flip-flops.
        heap = [[register(pipe.m, word, 1, "partial") for word in words] for words in heap]
        pipe.skip(1)
    return _slices(heap)


def subtract(m: Module, left: Sums, right: Sums) -> tuple[Sums, Value]:
    """The difference, and a word that marks the columns where it is negative. Combinational."""
    zeros = Const(0, len(left[0]))
    difference, borrow = [], zeros
    for a, b in zip_longest(left, right, fillvalue=zeros):
        difference.append(a ^ b ^ borrow)
        borrow = wire(m, ~a & b | (~a | b) & borrow, "borrow")
    return difference, borrow


def _heap(terms: Iterable[Sums], largest: int) -> _Heap:
    listed = [list(term) for term in terms]
    return [[term[weight] for term in listed if weight < len(term)] for weight in range(max(largest.bit_length(), 1))]


def _is_settled(heap: _Heap) -> bool:
    return all(len(words) <= 1 for words in heap)


def _slices(heap: _Heap) -> Sums:
    return [words[0] if words else Const(0, len(heap[0][0])) for words in heap]


def _compress(m: Module, heap: _Heap) -> _Heap:
    """One layer of carry-save adders. A half adder saves no word, so it waits until no more carries can come."""
    result: _Heap = [[] for _ in range(len(heap) + 1)]
    for weight, words in enumerate(heap):
        while len(words) >= 3:
            a, b, c, *words = words
            result[weight].append(wire(m, a ^ b ^ c, "sum"))
            result[weight + 1].append(wire(m, a & b | (a | b) & c, "carry"))
        if len(heap[weight]) == 2 and _is_settled(heap[:weight]):
            a, b, *words = words
            result[weight].append(wire(m, a ^ b, "sum"))
            result[weight + 1].append(wire(m, a & b, "carry"))
        result[weight][:0] = words
    return result[:-1]


class Counters(wiring.Component):
    """Sums rows that come one after another, up to ``largest`` of them. The row marked ``last`` ends a sum.

    Latency 1 cycle; one row a cycle. ``o`` holds its sums until the next row comes.
    """

    def __init__(self, columns: int, largest: int) -> None:
        self._largest = largest
        super().__init__(
            {
                "i": In(flow(data.StructLayout({"row": columns, "last": 1}))),
                "o": Out(flow(sums_layout(columns, largest))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        row, last = self.i.payload.row, self.i.payload.last
        counts = [Signal(len(row), name="count", reset_less=True) for _ in self.o.payload]
        under_way = Signal()
        total = add(m, [masked(counts, under_way), [row]], self._largest)
        with m.If(self.i.valid):
            m.d.sync += [count.eq(word) for count, word in zip(counts, total, strict=True)]
            m.d.sync += under_way.eq(~last)
        m.d.sync += self.o.valid.eq(self.i.valid & last)
        m.d.comb += self.o.payload.eq(Cat(counts))
        return m

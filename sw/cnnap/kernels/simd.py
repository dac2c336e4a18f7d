"""Vectors for Numba kernels, which LLVM maps to the widest registers that the processor has.

Numba will not vectorise shuffles or bit-sliced counters by itself. So the inside of a hot loop is written as a
``step``: a Python function that runs once, at compile time, on the symbolic values defined here.
"""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.core.registry import cpu_target

Operand: TypeAlias = "Value | int"
_INDEX = ir.IntType(64)
_LANE = ir.IntType(32)


@cache
def _target_has(feature: str) -> bool:
    """Whether kernels are compiled for a processor with this feature, or of this architecture."""
    context: Any = cpu_target.target_context
    triple, _, features = context.codegen().magic_tuple()
    return f"+{feature}" in features.split(",") or triple.startswith(feature)


def widest_vector() -> int:
    """In bytes, and at least 32."""
    return 64 if _target_has("avx512bw") else 32


def _permutation() -> tuple[int, int, str | None]:
    """The bytes that one instruction picks from, how many it picks, and its name. LLVM seldom finds it alone."""
    if _target_has("avx512vbmi"):
        return 64, 64, "llvm.x86.avx512.permvar.qi.512"
    if _target_has("avx2"):
        return 16, 32, "llvm.x86.avx2.pshuf.b"
    if _target_has("ssse3"):
        return 16, 16, "llvm.x86.ssse3.pshuf.b.128"
    if _target_has("aarch64") or _target_has("arm64"):
        return 16, 16, "llvm.aarch64.neon.tbl1.v16i8"
    return 16, 16, None


def _operator(instruction: str) -> Callable[["Value", Operand], "Value"]:
    def apply(self: "Value", other: Operand) -> "Value":
        return self._new(getattr(self.builder, instruction)(self.raw, self.like(other).raw))

    return apply


def _comparison(relation: str) -> Callable[["Value", Operand], "Value"]:
    def apply(self: "Value", other: Operand) -> "Value":
        return self._new(self.builder.icmp_unsigned(relation, self.raw, self.like(other).raw))

    return apply


class Value:
    """An unsigned integer, or a vector of them. Arithmetic wraps, lane by lane."""

    def __init__(self, builder: Any, raw: Any) -> None:
        self.builder, self.raw = builder, raw
        self.lanes: int = getattr(raw.type, "count", 0)
        self.bits: int = getattr(raw.type, "element", raw.type).width

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__ = _operator("sub")
    __floordiv__ = _operator("udiv")
    __and__ = _operator("and_")
    __or__ = _operator("or_")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("lshr")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    differs = _comparison("!=")

    def exceeds_signed(self, other: "Value") -> "Value":
        """Where neither has its top bit set this is ``>``, in one instruction on processors that need two for that."""
        return self._new(self.builder.icmp_signed(">", self.raw, other.raw))

    def __invert__(self) -> "Value":
        return self._new(self.builder.not_(self.raw))

    def like(self, other: "Operand | Sequence[int]") -> "Value":
        """A constant of this type."""
        if isinstance(other, Value):
            return other
        if isinstance(other, int):
            return self._new(ir.Constant(self.raw.type, [other] * self.lanes if self.lanes else other))
        return self._new(ir.Constant(self.raw.type, list(other)))

    def resized(self, bits: int) -> "Value":
        """Each lane, zero-extended or truncated."""
        element = ir.IntType(bits)
        convert = self.builder.zext if bits > self.bits else self.builder.trunc
        return self._new(convert(self.raw, ir.VectorType(element, self.lanes) if self.lanes else element))

    def shuffled(self, lanes: Sequence[int], second: "Value | None" = None) -> "Value":
        """The given lanes of this vector followed by ``second``."""
        picks = ir.Constant(ir.VectorType(_LANE, len(lanes)), list(lanes))
        return self._new(self.builder.shuffle_vector(self.raw, (second or self).raw, picks))

    def spread(self, lanes: int) -> "Value":
        """An integer in every lane of a vector."""
        return self.split(self.bits).shuffled([0] * lanes)

    def first_lanes(self, lanes: int) -> "Value":
        """A comparison's result that is set in this many of the lanes."""
        limit = self.at_most(lanes).resized(8 if lanes < 256 else 16).spread(lanes)
        return limit > limit.like(range(lanes))

    def joined(self, second: "Value") -> "Value":
        return self.shuffled(range(2 * self.lanes), second)

    def lane(self, index: Operand) -> "Value":
        return self._new(self.builder.extract_element(self.raw, _raw_index(index)))

    def with_lane(self, index: Operand, value: "Value") -> "Value":
        return self._new(self.builder.insert_element(self.raw, value.raw, _raw_index(index)))

    def look_up(self, indices: "Value") -> "Value":
        """This vector's byte for each of ``indices``."""
        return _look_up(lambda first, count: self.shuffled(range(first, first + count)), self.lanes, indices)

    def _pick_each(self, picks: "Value") -> "Value":
        found = picks
        for lane in range(picks.lanes):
            found = found.with_lane(lane, self.lane(picks.lane(lane)))
        return found

    def choose(self, if_set: "Value", if_clear: Operand) -> "Value":
        """Selects by a comparison's result."""
        return self._new(self.builder.select(self.raw, if_set.raw, if_set.like(if_clear).raw))

    def packed(self) -> "Value":
        """All the lanes as one integer, lane 0 lowest."""
        return self._new(self.builder.bitcast(self.raw, ir.IntType(self.lanes * self.bits)))

    def split(self, bits: int) -> "Value":
        """An integer as a vector, lowest bits first."""
        if bits == 1 and not _target_has("avx512bw"):  # with no mask registers, LLVM might move each bit alone
            spread = self.split(8).shuffled([bit // 8 for bit in range(self.bits)])
            return (spread & spread.like([1 << bit % 8 for bit in range(self.bits)])).differs(0)
        return self._new(self.builder.bitcast(self.raw, ir.VectorType(ir.IntType(bits), self.bits // bits)))

    def any(self) -> "Value":
        return self.differs(0).packed().differs(0)

    def max(self) -> "Value":
        return self._call(f"llvm.vector.reduce.umax.{self._type_name}", self.raw.type.element)

    def mean(self, other: "Value") -> "Value":
        """Rounded up."""
        return ((self.resized(2 * self.bits) + other.resized(2 * self.bits) + 1) >> 1).resized(self.bits)

    def at_least(self, other: Operand) -> "Value":
        return (self > other).choose(self, other)

    def at_most(self, other: Operand) -> "Value":
        return (self > other).choose(self.like(other), self)

    def trailing_zeros(self) -> "Value":
        return self._call(f"llvm.cttz.{self._type_name}", self.raw.type, ir.Constant(ir.IntType(1), 0))

    def bits_set(self) -> "Value":
        return self._call(f"llvm.ctpop.{self._type_name}", self.raw.type)

    def full_add(self, second: "Value", third: "Value") -> tuple["Value", "Value"]:
        """The sum and the carry of each bit."""
        if self.lanes * self.bits == 512 and _target_has("avx512f"):  # LLVM would take twice the instructions
            total = self._by_truth_table(second, third, 0x96)
            return total, second._by_truth_table(third, total, 0xD4)
        differing = self ^ second
        return differing ^ third, (self & second) | (differing & third)

    def _by_truth_table(self, second: "Value", third: "Value", table: int) -> "Value":
        kind = ir.VectorType(_LANE, 16)
        first, *others = (self.builder.bitcast(value.raw, kind) for value in (self, second, third))
        result = self._new(first)._call("llvm.x86.avx512.pternlog.d.512", kind, *others, ir.Constant(_LANE, table))
        return self._new(self.builder.bitcast(result.raw, self.raw.type))

    def _halves(self) -> tuple["Value", "Value"]:
        return self.shuffled(range(self.lanes // 2)), self.shuffled(range(self.lanes // 2, self.lanes))

    @property
    def _type_name(self) -> str:
        return f"v{self.lanes}i{self.bits}" if self.lanes else f"i{self.bits}"

    def _call(self, name: str, result: Any, *others: Any) -> "Value":
        arguments = [self.raw, *others]
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self._new(self.builder.call(get_or_insert_function(self.builder.module, signature, name), arguments))

    def _new(self, raw: Any) -> "Value":
        return Value(self.builder, raw)


class Buffer:
    """A contiguous array, indexed as if it were flat. Nothing checks its bounds."""

    def __init__(self, builder: Any, pointer: Any, bits: int) -> None:
        self._builder, self._pointer, self._element = builder, pointer, ir.IntType(bits)

    def __getitem__(self, index: Operand) -> Value:
        """One element, widened for use as an index."""
        return Value(self._builder, self._builder.load(self._address(index, self._element))).resized(64)

    def __setitem__(self, index: Operand, value: Value) -> None:
        """Stores one element, or a vector of them."""
        raw = value.resized(self._element.width).raw
        self._builder.store(raw, self._address(index, raw.type), align=1)

    def load(self, index: Operand, lanes: int) -> Value:
        address = self._address(index, ir.VectorType(self._element, lanes))
        return Value(self._builder, self._builder.load(address, align=1))

    def look_up(self, index: Operand, size: int, indices: Value) -> Value:
        """The same as ``load(index, size).look_up(indices)``, but the loads themselves do half of the shuffling."""
        return _look_up(lambda first, count: self.load(index + first, count), size, indices)

    def load_first(self, index: Operand, lanes: int, count: Value) -> Value:
        """Reads no more than ``count`` elements, and gives zeros for the rest."""

        def load(whole: int) -> list[Value]:
            return [self.load(index, lanes) if whole else self._load_masked(index, lanes, count)]

        return branch((count >= lanes).resized(8), 2, load)[0]

    def _load_masked(self, index: Operand, lanes: int, count: Value) -> Value:
        kind = ir.VectorType(self._element, lanes)
        arguments = [
            self._address(index, kind),
            ir.Constant(_LANE, 1),
            count.first_lanes(lanes).raw,
            ir.Constant(kind, None),
        ]
        name = f"llvm.masked.load.v{lanes}i{self._element.width}.p0"
        signature = ir.FunctionType(kind, [argument.type for argument in arguments])
        return Value(
            self._builder, self._builder.call(get_or_insert_function(self._builder.module, signature, name), arguments)
        )

    def from_index(self, index: Value) -> "Buffer":
        """The same elements, counted from ``index``."""
        return Buffer(self._builder, self._builder.gep(self._pointer, [index.raw]), self._element.width)

    def _address(self, index: Operand, kind: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(self._pointer, [_raw_index(index)]), kind.as_pointer())


def _look_up(part: Callable[[int, int], Value], size: int, indices: Value) -> Value:
    """By the widest permutation that the processor has. ``part`` gives so many of the table's bytes from a first."""
    entries, lanes, instruction = _permutation()
    if indices.lanes > lanes:
        return reduce(Value.joined, (_look_up(part, size, half) for half in indices._halves()))
    picks = (indices.resized(8) & entries - 1).shuffled([lane % indices.lanes for lane in range(lanes)])
    found = []
    for first in range(0, size, entries):
        own = part(first, min(entries, size - first))
        table = own.shuffled([min(lane % entries, own.lanes - 1) for lane in range(lanes)])
        picked = table._call(instruction, table.raw.type, picks.raw) if instruction else table._pick_each(picks)
        found.append(picked.shuffled(range(indices.lanes)))
    bit = entries.bit_length() - 1
    while len(found) > 1:  # By the sign, which a blend reads with no comparison.
        upper = indices.like(0).exceeds_signed(indices << indices.bits - 1 - bit)
        found = [upper.choose(*found[n : n + 2][::-1]) if found[n + 1 :] else found[n] for n in range(0, len(found), 2)]
        bit += 1
    return found[0]


def repeat(state: list[Value], body: Callable[[list[Value]], tuple[list[Value], Value]]) -> list[Value]:
    """A do-while loop whose state stays in registers. ``body`` returns the new state, and whether to go on."""
    builder = state[0].builder
    before, inside, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(inside)
    builder.position_at_end(inside)
    carried = [builder.phi(value.raw.type) for value in state]
    updated, again = body([Value(builder, phi) for phi in carried])
    for phi, first, later in zip(carried, state, updated, strict=True):
        phi.add_incoming(first.raw, before)
        phi.add_incoming(later.raw, builder.block)
    builder.cbranch(again.raw, inside, after)
    builder.position_at_end(after)
    return updated


def branch(number: Value, count: int, body: Callable[[int], list[Value]]) -> list[Value]:
    """Jumps to one of ``count`` versions of ``body``, each made for its own number. Larger numbers take the last."""
    builder = number.builder
    *cases, after = (builder.append_basic_block() for _ in range(count + 1))
    switch = builder.switch(number.raw, cases[-1])
    results, ends = [], []
    for case, block in enumerate(cases):
        switch.add_case(case, block)
        builder.position_at_end(block)
        results.append(body(case))
        ends.append(builder.block)
        builder.branch(after)
    builder.position_at_end(after)
    merged = []
    for versions in zip(*results, strict=True):
        phi = builder.phi(versions[0].raw.type)
        for version, end in zip(versions, ends, strict=True):
            phi.add_incoming(version.raw, end)
        merged.append(Value(builder, phi))
    return merged


def when(condition: Value, body: Callable[[], None]) -> None:
    with condition.builder.if_then(condition.raw):
        body()


def _raw_index(index: Operand) -> Any:
    return index.raw if isinstance(index, Value) else ir.Constant(_INDEX, index)

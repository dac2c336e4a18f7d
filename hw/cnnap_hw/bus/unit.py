"""What a socket expects of a unit that carries out commands."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import ARGUMENT_BITS, BUS_BITS, COMMANDS, MAX_ARGUMENTS, Opcode

OPCODE_BITS = max(Opcode).bit_length()

REQUEST = data.StructLayout({"opcode": OPCODE_BITS, "arguments": data.ArrayLayout(ARGUMENT_BITS, MAX_ARGUMENTS)})


def unit_ports() -> dict[str, Any]:
    """A unit is reset before each command, and ``request`` stands still from before then until it ends.

    ``i`` is the payload. It may be ready only for words that the command needs, which is how a short packet is told.
    ``exhausted`` says that the unit has taken the whole packet.
    The unit ends the command with ``done`` once ``o`` has taken its answer, or with ``refused``.
    """
    return {
        "request": In(REQUEST),
        "start": In(1),
        "i": In(stream.Signature(BUS_BITS)),
        "exhausted": In(1),
        "o": Out(stream.Signature(BUS_BITS)),
        "done": Out(1),
        "refused": Out(1),
    }


def idle_state(m: Module, unit: wiring.Component, fits: Value, then: str) -> None:
    """Adds the first state of a unit's state machine, which refuses a command whose arguments do not fit."""
    with m.State("idle"):
        with m.If(unit.start & fits):
            m.next = then
        with m.Elif(unit.start):
            m.next = "refused"


def ending_states(m: Module, unit: wiring.Component) -> None:
    """Adds the two states in which a unit's state machine waits to be reset."""
    with m.State("done"):
        m.d.comb += unit.done.eq(1)
    with m.State("refused"):
        m.d.comb += unit.refused.eq(1)


def argument(request: data.View, opcode: Opcode, name: str) -> Value:
    return request.arguments[COMMANDS[opcode].arguments.index(name)]


def within(value: Value, least: int, most: int) -> Value:
    return (value >= least) & (value <= most)

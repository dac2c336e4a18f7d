"""The wire format. A command is one packet of words: its opcode, its arguments and its payload.

Exactly one packet answers it, and the last word of that packet is a status. Only COLLECT has no answer: a host that
receives only while it sends uses it to take what a soft reset has left over.
"""

from dataclasses import dataclass
from enum import IntEnum

from cnnap.spec.registers import BANK_TAG, FLOORS_TAG, VOCABULARY_TAG, WEIGHTS_TAG, Register

BUS_BITS = 32
ARGUMENT_BITS = 16

QUIET_LIMIT = 4_000_000
"""Cycles in which neither stream moves before the core counts as stuck."""


class Opcode(IntEnum):
    ECHO = 1
    LOAD_WEIGHTS = 2
    READ_WEIGHTS = 3
    TRAIN = 4
    SUMS = 5
    WILLSHAW = 6
    N_POINT = 7
    LOAD_VOCABULARY = 8
    LOAD_BANK = 9
    LOAD_FLOORS = 10
    SCAN = 11
    WORDS = 12
    VOTES = 13
    VERIFY = 14
    COLLECT = 15
    LIST_WILLSHAW = 16
    LIST_N_POINT = 17


class Status(IntEnum):
    OK = 0
    UNKNOWN = 1
    TOO_SHORT = 2
    TOO_LONG = 3
    OUT_OF_RANGE = 4
    DROPPED = 5


STATUS_MEANINGS = {
    Status.OK: "the command was carried out",
    Status.UNKNOWN: "this core has no such command",
    Status.TOO_SHORT: "the packet ended before the command did",
    Status.TOO_LONG: "the packet went on after the command had ended",
    Status.OUT_OF_RANGE: "a size or a row number is out of range",
    Status.DROPPED: "a soft reset dropped the command after its answer had begun",
}


@dataclass(frozen=True)
class Command:
    arguments: tuple[str, ...]
    payload: str
    answer: str
    overwrites: Register | None = None
    """The tag that the core clears when the command starts."""
    is_load: bool = False


_BLOCK = ("rows", "slices")
_BATCH = ("patterns", "slices")
_SPAN = ("patterns", "slices", "span")
_PAGE = ("height", "levels", "min_strength")
_LEVELS = "the width of each level in beats, then the top level's pixels"

COMMANDS = {
    Opcode.ECHO: Command((), "any words", "the same words"),
    Opcode.LOAD_WEIGHTS: Command(_BLOCK, "the slices of each row", "", WEIGHTS_TAG, is_load=True),
    Opcode.READ_WEIGHTS: Command(_BLOCK, "", "the slices of each row"),
    Opcode.TRAIN: Command(_BATCH, "each pattern, followed by the slices of its output", "", WEIGHTS_TAG),
    Opcode.SUMS: Command(_BATCH, "patterns", "for each slice of each pattern, the bit planes of its sums"),
    Opcode.WILLSHAW: Command(_BATCH, "patterns, each with its level", "the slices of each output"),
    Opcode.N_POINT: Command(_BATCH, "patterns, each with its N", "the slices of each output"),
    Opcode.LOAD_VOCABULARY: Command((), "CMM 1", "", VOCABULARY_TAG, is_load=True),
    Opcode.LOAD_BANK: Command((), "CMM 2", "", BANK_TAG, is_load=True),
    Opcode.LOAD_FLOORS: Command(("levels",), "the floors of each level", "", FLOORS_TAG, is_load=True),
    Opcode.SCAN: Command(_PAGE, _LEVELS, "peaks"),
    Opcode.WORDS: Command(_PAGE, _LEVELS, "every window's word"),
    Opcode.VOTES: Command(_PAGE, _LEVELS, "every accumulator cell"),
    Opcode.VERIFY: Command(("rows", "columns"), "the patch's pixels, then the parts", "the parts, then the rounds run"),
    Opcode.COLLECT: Command((), "", "none, and no status"),
    Opcode.LIST_WILLSHAW: Command(_SPAN, "patterns, each with its level", "a list of columns for each"),
    Opcode.LIST_N_POINT: Command(_SPAN, "patterns, each with its N", "a list of columns for each"),
}

MAX_ARGUMENTS = max(len(command.arguments) for command in COMMANDS.values())

Fields = dict[str, int]
"""The width of each field of a record, from the least significant bit up."""

PATTERN_HEADER: Fields = {"count": 16, "threshold": 16}
"""Starts a pattern. Its ``count`` row numbers follow, one a word."""

LISTED: Fields = {"column": 16, "sum": 15, "end": 1}
"""A column, counted from the first of its span. A word with only ``end`` set closes each list."""

PART_HEADER: Fields = {"start": 8, "keep": 8}
"""Starts a part of a table. The bits of the words that it accepts follow."""

PART_RESULT: Fields = {"displacement": 6, "match": 1, "on": 1, "support": 8}
"""A part after relaxation. Two share a word."""

PEAK_PLACE: Fields = {"row": 16, "column": 16}
PEAK_STRENGTH: Fields = {"strength": 16, "level": 16}
"""A peak is three words: its place, its strength and its code."""

READOUT: Fields = {"value": 16, "level": 16}
"""One point of a window's word, or one plane's votes in a cell. Levels take turns, a whole row at a time."""

RECORDS = {
    "PATTERN_HEADER": PATTERN_HEADER,
    "LISTED": LISTED,
    "PEAK_PLACE": PEAK_PLACE,
    "PEAK_STRENGTH": PEAK_STRENGTH,
    "READOUT": READOUT,
    "PART_HEADER": PART_HEADER,
    "PART_RESULT": PART_RESULT,
}

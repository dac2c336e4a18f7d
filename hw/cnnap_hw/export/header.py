"""The register map and the wire format as a C header."""

from collections.abc import Iterator
from dataclasses import asdict

from cnnap.spec import registers
from cnnap.spec.commands import BUS_BITS, COMMANDS, RECORDS, STATUS_MEANINGS
from cnnap.spec.config import BEAT, MARGIN, NEVER, Config, round_up
from cnnap.spec.core import CoreConfig
from cnnap.spec.units import Units


def c_header(core: CoreConfig) -> str:
    return "\n".join(_lines(core)) + "\n"


def _lines(core: CoreConfig) -> Iterator[str]:
    yield "/* The registers and commands of cnnap_core. Written by cnnap export. */"
    yield "#ifndef CNNAP_CORE_H\n#define CNNAP_CORE_H"

    yield "\n/* What this core's identifying registers read. */"
    for register, value in core.constants.items():
        yield _define(f"{register.name}_VALUE", f"{value:#x}")

    if core.recogniser:
        yield from _recogniser(core.recogniser, core.units or Units.default(core.recogniser))

    yield "\n/* Byte addresses on s_axil. The counters count clock cycles. */"
    for register in registers.REGISTERS:
        yield _define(
            f"REG_{register.name}", f"{register.address:#04x}", f"{register.access.value}: {register.meaning}"
        )
    for name, bit in registers.Control.__members__.items():
        yield _define(f"CONTROL_{name}", f"{bit:#x}")

    yield "\n/* A command is one packet on s_axis: its opcode, a word for each argument, and its payload. */"
    for opcode, command in COMMANDS.items():
        usage = f"({', '.join(command.arguments)}) {command.payload or 'no payload'} -> {command.answer or 'nothing'}"
        yield _define(f"OP_{opcode.name}", f"{opcode:d}", usage)

    yield "\n/* One packet on m_axis answers it, and ends with a status. */"
    for status, meaning in STATUS_MEANINGS.items():
        yield _define(f"STATUS_{status.name}", f"{status:d}", meaning)

    yield "\n/* The fields of records. */"
    for record, fields in RECORDS.items():
        shift = 0
        for name, width in fields.items():
            yield _define(f"{record}_{name.upper()}_SHIFT", f"{shift}")
            yield _define(f"{record}_{name.upper()}_MASK", f"{(1 << width) - 1 << shift:#x}")
            shift += width
    yield "\n#endif"


def _recogniser(config: Config, units: Units) -> Iterator[str]:
    yield "\n/* The recogniser's sizes, by the names of cnnap.spec.config. */"
    sections = {name: asdict(getattr(config, name)) for name in ("pyramid", "words", "votes", "mesh")}
    for section, fields in (sections | {"units": asdict(units)}).items():
        for name, value in fields.items():
            yield _define(f"{section}_{name}".upper(), f"{value:d}")
    words, votes = config.words, config.votes
    derived = {
        "BEAT": (BEAT, "pixels"),
        "MARGIN": (MARGIN, "blank pixels that each level keeps on its right"),
        "NEVER": (NEVER, "a floor or threshold that no sum reaches"),
        "PATCH_LEAD": (config.patch_lead, "windows that hang over a patch's top or left edge"),
        "VOCABULARY_WORDS": ((words.tuples << words.tuple_bits) * words.row_bits // BUS_BITS, "in LOAD_VOCABULARY"),
        "BANK_WORDS": (votes.rows * words.columns * votes.columns, "in LOAD_BANK"),
        "FLOORS_WORDS": (round_up(8 * votes.planes, BUS_BITS) // BUS_BITS, "for each level, in LOAD_FLOORS"),
        "PART_WORDS": (1 + words.columns // BUS_BITS, "for each part, in VERIFY"),
    }
    for name, (value, remark) in derived.items():
        yield _define(name, f"{value:d}", remark)


def _define(name: str, number: str, remark: str = "") -> str:
    return f"#define CNNAP_{name:<34} {number}u" + (f" /* {remark} */" if remark else "")

"""The register map and the wire format as a C header."""

from collections.abc import Iterator

from cnnap.spec import registers
from cnnap.spec.commands import COMMANDS, RECORDS, STATUS_MEANINGS
from cnnap.spec.core import CoreConfig


def c_header(core: CoreConfig) -> str:
    return "\n".join(_lines(core)) + "\n"


def _lines(core: CoreConfig) -> Iterator[str]:
    yield "/* The registers and commands of cnnap_core. Written by cnnap export. */"
    yield "#ifndef CNNAP_CORE_H\n#define CNNAP_CORE_H"

    yield "\n/* What this core's identifying registers read. */"
    for register, value in core.constants.items():
        yield _define(f"{register.name}_VALUE", f"{value:#x}")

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


def _define(name: str, number: str, remark: str = "") -> str:
    return f"#define CNNAP_{name:<34} {number}u" + (f" /* {remark} */" if remark else "")

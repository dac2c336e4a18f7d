"""A self-checking Verilog testbench, and the packets that it sends and expects."""

import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.resources import files

from cnnap.spec.commands import COMMANDS, QUIET_LIMIT, Opcode
from cnnap.spec.core import CoreConfig

Exchange = tuple[bytes, bytes]
"""A command and its answer, as little-endian words."""

_SIGNATURE = "Written by cnnap export."


def bench_files(core: CoreConfig, exchanges: Sequence[Exchange]) -> dict[str, str]:
    """The text of each file, by its name."""
    commands, answers = zip(*exchanges, strict=True)
    values = {
        "COMMAND_WORDS": sum(len(_words(packet)) for packet in commands),
        "ANSWER_WORDS": sum(len(_words(packet)) for packet in answers),
        "REGISTERS": len(core.constants),
        "QUIET_LIMIT": QUIET_LIMIT,
        "CONSTANTS": ", ".join(f"40'h{key.address:02x}_{value:08x}" for key, value in reversed(core.constants.items())),
    }
    text = (files(__package__) / "testbench.v").read_text(encoding="utf-8")
    for name, value in values.items():
        text = text.replace(f"@{name}@", str(value))
    titles = [f"{number}: {_opcode(command).name}" for number, command in enumerate(commands, 1)]
    return {
        "cnnap_core_tb.v": text,
        "commands.hex": _stream("Packets for s_axis", titles, commands),
        "answers.hex": _stream("The packets that m_axis must give", titles, answers),
    }


def load_files(commands: Iterable[bytes]) -> dict[str, str]:
    """A file for each load among the commands, numbered by its kind: load_bank_1.hex and so on."""
    texts, seen = {}, Counter[Opcode]()
    for command in commands:
        if COMMANDS[opcode := _opcode(command)].is_load:
            seen[opcode] += 1
            lines = "".join(f"{word:08x}\n" for word in _words(command))
            texts[f"{opcode.name.lower()}_{seen[opcode]}.hex"] = f"// One packet for s_axis. {_SIGNATURE}\n{lines}"
    return texts


def _stream(heading: str, titles: Sequence[str], packets: Sequence[bytes]) -> str:
    lines = [f"// {heading}. A line is a digit for TLAST, then TDATA. {_SIGNATURE}"]
    for title, packet in zip(titles, packets, strict=True):
        *body, last = _words(packet)
        lines += [f"// {title}", *(f"0{word:08x}" for word in body), f"1{last:08x}"]
    return "\n".join(lines) + "\n"


def _opcode(command: bytes) -> Opcode:
    return Opcode(_words(command[:4])[0])


def _words(packet: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packet) // 4}I", packet)

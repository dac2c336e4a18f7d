"""The manual's tables equal the data, and its examples of the memories run."""

import doctest
from pathlib import Path

import pytest

from cnnap.spec import registers
from cnnap.spec.commands import COMMANDS, RECORDS, STATUS_MEANINGS

DOCS = Path(__file__).parents[2] / "docs"


def field_list(fields):
    low, listed = 0, []
    for name, width in fields.items():
        listed.append(f"`{name}` {low + width - 1}:{low}" if width > 1 else f"`{name}` {low}")
        low += width
    return ", ".join(listed)


TABLES = {
    "registers": [(f"{r.address:#04x}", f"`{r.name}`", r.access.value, r.meaning) for r in registers.PLAIN_REGISTERS],
    "counters": [(f"{c.address:#04x}", f"`{c.name}`", c.meaning) for c in registers.COUNTERS],
    "commands": [
        (opcode.value, f"`{opcode.name}`", ", ".join(command.arguments), command.payload, command.answer)
        for opcode, command in COMMANDS.items()
    ],
    "statuses": [(status.value, f"`{status.name}`", meaning) for status, meaning in STATUS_MEANINGS.items()],
    "records": [(f"`{name}`", field_list(fields)) for name, fields in RECORDS.items()],
}


def markdown(rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


@pytest.mark.parametrize("name", TABLES)
def test_table_of_the_bus(name):
    table = markdown(TABLES[name])
    found = f"---|\n{table}\n" in (DOCS / "registers.md").read_text(encoding="utf-8")
    assert found, f"docs/registers.md should have these rows:\n{table}"


def test_examples_of_the_memories():
    results = doctest.testfile(str(DOCS / "memories.md"), module_relative=False, encoding="utf-8")
    assert results.attempted
    assert not results.failed

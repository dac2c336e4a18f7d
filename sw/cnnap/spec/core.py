"""What a core carries, and the file that says so."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from cnnap.spec import registers
from cnnap.spec.commands import ARGUMENT_BITS, BUS_BITS, LISTED
from cnnap.spec.config import Config
from cnnap.spec.limits import require, require_within
from cnnap.spec.presets import PRESETS
from cnnap.spec.settings import Keys, locate, reading
from cnnap.spec.units import Units

MAX_LANES = 1 << 14
"""Over twice what the largest ECP5 can read in a cycle. A simulator of more would take very long to build."""
MAX_WEIGHTS = 1 << 26
"""Twenty times the largest ECP5's block RAM. The HDL tools spell out every bit."""

CORES = ("document", "paper", "memory", "memory-85f")

_KEYS: Keys = {
    "recogniser": str,
    "mesh": {"radius": int},
    "units": {"word_lanes": int, "vote_lanes": int, "queue_depth": int},
    "memory": {"rows": int, "columns": int, "lanes": int, "sum_bits": int},
}


@dataclass(frozen=True)
class MemoryConfig:
    """The general memory. A slice is one word of a row's columns, and a span is ``lanes`` of them."""

    rows: int = 256
    columns: int = 256
    lanes: int = BUS_BITS
    """Columns that are summed in a cycle. With more than a slice, the core can answer with lists of columns."""
    sum_bits: int | None = None
    """Of each lane's counter; by default, enough for every row. Longer patterns are summed a slice at a time."""

    def __post_init__(self) -> None:
        require_within("memory.rows", self.rows, 2, (1 << LISTED["sum"]) - 1, "a listed sum has 15 bits")
        most_columns = BUS_BITS * ((1 << ARGUMENT_BITS) - 1)
        require_within("memory.columns", self.columns, BUS_BITS, most_columns, "a command counts slices in 16 bits")
        require_within("memory.lanes", self.lanes, BUS_BITS, min(self.columns, MAX_LANES), "each lane sums a column")
        for name, value in (("columns", self.columns), ("lanes", self.lanes)):
            require(value % BUS_BITS == 0, f"memory.{name}", value, f"a multiple of {BUS_BITS}")
        require(self.columns % self.lanes == 0, "memory.lanes", self.lanes, f"a divisor of the {self.columns} columns")
        weights = self.rows * self.columns
        require(weights <= MAX_WEIGHTS, "memory.rows x memory.columns", weights, f"at most {MAX_WEIGHTS}")
        if self.sum_bits is not None:
            require(self.is_wide, "memory.sum_bits", self.sum_bits, f"left out with only {BUS_BITS} lanes")
            require_within("memory.sum_bits", self.sum_bits, 1, self.rows.bit_length(), "no sum exceeds the rows")

    @property
    def slices(self) -> int:
        return self.columns // BUS_BITS

    @property
    def spans(self) -> int:
        return self.columns // self.lanes

    @property
    def is_wide(self) -> bool:
        return self.lanes > BUS_BITS

    @property
    def largest_sum(self) -> int:
        """The most rows in a pattern whose columns can be listed."""
        if not self.is_wide:
            return 0
        return min(self.rows, (1 << self.sum_bits) - 1) if self.sum_bits else self.rows


@dataclass(frozen=True)
class CoreConfig:
    recogniser: Config | None = None
    units: Units | None = None
    """By default, the widths that suit the recogniser."""
    memory: MemoryConfig = MemoryConfig()

    def __post_init__(self) -> None:
        if self.recogniser and self.units:
            self.units.check(self.recogniser)

    @property
    def fingerprint(self) -> int:
        """The recogniser's, or 0. Nothing else in a core changes a result."""
        return self.recogniser.fingerprint if self.recogniser else 0

    @property
    def constants(self) -> dict[registers.Register, int]:
        """What the registers that identify this core read."""
        return {
            registers.IDENTITY: registers.IDENTITY_VALUE,
            registers.VERSION: registers.VERSION_VALUE,
            registers.FINGERPRINT: self.fingerprint,
            registers.MEMORY_ROWS: self.memory.rows,
            registers.MEMORY_COLUMNS: self.memory.columns,
            registers.MEMORY_LANES: self.memory.lanes,
            registers.LARGEST_SUM: self.memory.largest_sum,
        }

    def check_suits(self, config: Config) -> None:
        """Raises ValueError unless models of this configuration run on the core."""
        if self.recogniser == config:
            return
        wanted = f'recogniser = "{config.name}"'
        preset = PRESETS.get(config.name)
        if not preset or preset.with_radius(config.mesh.radius) != config:
            raise ValueError("the model's configuration is not a preset's, so no core file describes it")
        if preset != config or (self.recogniser and self.recogniser.name == config.name):
            wanted += f" and, under [mesh], radius = {config.mesh.radius}"
        fault = "another recogniser" if self.recogniser else "no recogniser"
        raise ValueError(f"the core has {fault}; this model needs one with {wanted}")


def read_core(core: str | os.PathLike[str] | CoreConfig, folder: Path = Path()) -> CoreConfig:
    """The core that has this name, or that this file describes. Raises SettingsError."""
    if isinstance(core, CoreConfig):
        return core
    with reading(locate("core", core, CORES, folder), _KEYS) as table:
        memory = MemoryConfig(**table.get("memory", {}))
        if "recogniser" not in table:
            if stray := table.keys() & {"mesh", "units"}:
                raise ValueError(f'[{min(stray)}] needs a recogniser: put recogniser = "document" on the first line')
            return CoreConfig(memory=memory)
        require(table["recogniser"] in PRESETS, "recogniser", table["recogniser"], " or ".join(map(repr, PRESETS)))
        recogniser = PRESETS[table["recogniser"]]
        recogniser = recogniser.with_radius(table.get("mesh", {}).get("radius", recogniser.mesh.radius))
        units = replace(Units.default(recogniser), **table["units"]) if "units" in table else None
        return CoreConfig(recogniser, units, memory)


def core_for(recogniser: Config | None) -> CoreConfig:
    """The standard core for a recogniser, or for the general memory alone."""
    return CoreConfig(recogniser)


ECP5 = read_core("document")
ICEBREAKER = read_core("memory")

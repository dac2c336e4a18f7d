"""The register map. The core's decoder, the driver, the C header and the manual are all made from it."""

from dataclasses import dataclass
from enum import Enum, IntFlag

ADDRESS_BITS = 8
COUNTER_BITS = 48

IDENTITY_VALUE = int.from_bytes(b"CNAP", "big")
VERSION_VALUE = 2


class Access(Enum):
    READ = "read"
    WRITE = "write"
    READ_WRITE = "read, write"
    CLEAR = "read, write 1 to clear"


class Control(IntFlag):
    SOFT_RESET = 1
    CLEAR_COUNTERS = 2


@dataclass(frozen=True)
class Register:
    name: str
    address: int
    access: Access
    meaning: str


@dataclass(frozen=True)
class Counter:
    """A count of clock cycles, in two registers. Read it between commands, when it stands still."""

    name: str
    address: int
    meaning: str

    @property
    def low(self) -> Register:
        return Register(f"{self.name.upper()}_LOW", self.address, Access.READ, self.meaning)

    @property
    def high(self) -> Register:
        return Register(f"{self.name.upper()}_HIGH", self.address + 4, Access.READ, self.meaning)


IDENTITY = Register("IDENTITY", 0x00, Access.READ, f"{IDENTITY_VALUE:#010x}, which spells CNAP")
VERSION = Register("VERSION", 0x04, Access.READ, f"Version of the registers and commands: {VERSION_VALUE}")
FINGERPRINT = Register("FINGERPRINT", 0x08, Access.READ, "CRC-32 of the recogniser's configuration; 0 if there is none")
MEMORY_ROWS = Register("MEMORY_ROWS", 0x0C, Access.READ, "Rows of the general memory")
MEMORY_COLUMNS = Register("MEMORY_COLUMNS", 0x10, Access.READ, "Columns of the general memory")
CONTROL = Register("CONTROL", 0x14, Access.WRITE, "Bit 0 drops the command in progress; bit 1 clears the counters")
BUSY = Register("BUSY", 0x18, Access.READ, "1 while a command is in progress")
ERRORS = Register("ERRORS", 0x1C, Access.CLEAR, "Bit n is set once a command has failed with status n")
SCRATCH = Register("SCRATCH", 0x20, Access.READ_WRITE, "Holds any value, for testing a link")
VOCABULARY_TAG = Register("VOCABULARY_TAG", 0x24, Access.READ_WRITE, "The host's name for what CMM 1 holds")
BANK_TAG = Register("BANK_TAG", 0x28, Access.READ_WRITE, "The host's name for what CMM 2 holds")
FLOORS_TAG = Register("FLOORS_TAG", 0x2C, Access.READ_WRITE, "The host's name for the floors")
WEIGHTS_TAG = Register("WEIGHTS_TAG", 0x30, Access.READ_WRITE, "The host's name for what the general memory holds")
LEFTOVER = Register("LEFTOVER", 0x34, Access.READ, "1 while an answer from before a soft reset waits to be taken")
MEMORY_LANES = Register("MEMORY_LANES", 0x38, Access.READ, "Columns of the general memory that are summed in a cycle")
LARGEST_SUM = Register("LARGEST_SUM", 0x3C, Access.READ, "The most rows in a pattern of a list command; 0 without them")

COUNTERS = (
    Counter("cycles", 0x40, "In any command but a load, from its opcode to its status"),
    Counter("load_cycles", 0x48, "In a load of a memory, which no other counter sees"),
    Counter("stall_input", 0x50, "The core waits for a word from the host"),
    Counter("stall_output", 0x58, "The core waits for the host to take a word"),
    Counter("scan_cycles", 0x60, "Scanning a pyramid"),
    Counter("patch_cycles", 0x68, "Taking a patch's pixels"),
    Counter("match_cycles", 0x70, "Matching a part table against the patch's words"),
    Counter("relax_cycles", 0x78, "Relaxing the mesh and reporting its parts"),
    Counter("stall_words", 0x80, "A scan waits for CMM 1"),
    Counter("stall_votes", 0x88, "A scan waits for CMM 2"),
)

PLAIN_REGISTERS = (
    IDENTITY,
    VERSION,
    FINGERPRINT,
    MEMORY_ROWS,
    MEMORY_COLUMNS,
    CONTROL,
    BUSY,
    ERRORS,
    SCRATCH,
    VOCABULARY_TAG,
    BANK_TAG,
    FLOORS_TAG,
    WEIGHTS_TAG,
    LEFTOVER,
    MEMORY_LANES,
    LARGEST_SUM,
)

REGISTERS = (*PLAIN_REGISTERS, *(half for counter in COUNTERS for half in (counter.low, counter.high)))

"""What ``info`` says of a core or a board, without building either."""

from pathlib import Path

from cnnap.spec.boards import BOARDS, read_board
from cnnap.spec.core import CORES, CoreConfig, read_core
from cnnap.spec.settings import SettingsError, has_key
from cnnap.spec.units import Units
from cnnap_cli.options import UsageError

_ROWS, _BEST = 10, 5


def is_hardware(name: str) -> bool:
    """A model's file may be named like a standard core."""
    return Path(name).suffix == ".toml" or (name in (*CORES, *BOARDS) and not Path(name).is_file())


def hardware_facts(name: str) -> dict[str, str]:
    try:
        if name in CORES or (name not in BOARDS and not has_key(Path(name), "platform")):
            return _core_facts(read_core(name))
        board = read_board(name)
    except SettingsError as error:
        raise UsageError(str(error)) from None
    facts = {"platform": board.platform, "clock": f"{board.clock_hz / 1e6:g} MHz", "serial": f"{board.baud:,} baud"}
    return facts | _core_facts(board.core)


def _core_facts(core: CoreConfig) -> dict[str, str]:
    from cnnap_hw.cost import ECP5_RAM, ICE40_RAM, block_rams, memories_of, recall_cycles

    memory, memories = core.memory, memories_of(core)
    facts = {"recogniser": "none"}
    if config := core.recogniser:
        units = core.units or Units.default(config)
        facts["recogniser"] = f"{config.name}, mesh radius {config.mesh.radius}"
        facts["units"] = ", ".join(f"{name} {value}" for name, value in vars(units).items())
    rows = min(_ROWS, memory.rows)
    limit = f", for patterns of up to {memory.largest_sum:,} rows" if memory.is_wide else ""
    return facts | {
        "general memory": f"{memory.rows:,} rows x {memory.columns:,} columns",
        "lanes": f"{memory.lanes:,} columns a cycle{limit}",
        "block RAMs": (
            f"about {block_rams(memories, ECP5_RAM)} on an ECP5, or {block_rams(memories, ICE40_RAM)} on an iCE40, "
            "besides a board's link"
        ),
        "cycles a recall": f"about {recall_cycles(memory, rows, _BEST):,}, for the best {_BEST} from {rows} rows",
    }

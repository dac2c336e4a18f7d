"""What a device does. The golden model is one device, and the driver of the gateware is the other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from inspect import signature
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cnnap.errors import DeviceError, InputError
from cnnap.spec.config import NEVER, Config

Pixels = NDArray[np.uint8]
"""Rows of ink, 0 for paper, at the depth that the configuration states. The width is a multiple of BEAT."""

PEAK = np.dtype([(name, np.uint32) for name in ("bank", "level", "row", "column", "code", "strength")])
"""A local maximum of votes. ``code`` has a bit set for each plane of the winning object label."""

Peaks = NDArray[np.void]

PART = np.dtype([(name, np.uint8) for name in ("on", "displacement", "match", "support")])
"""A part after relaxation. ``match`` says whether it accepts the word at its displacement."""

UNREACHABLE = 0xFFFF
"""A level that no sum reaches."""

_DENSE_CELLS = 1 << 24
"""Columns of results that are held at once on the way to lists."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """CMM 1, with the configuration that it belongs to."""

    config: Config
    rows: NDArray[np.uint8]
    """[tuple, state, column // 8], least significant bit first.

    With several groups, four more bytes follow the words' columns. Their low bits are the first stage's columns.
    """


@dataclass(frozen=True, eq=False)
class Bank:
    """One load of CMM 2."""

    rows: NDArray[np.uint32]
    """[grid row, column of CMM 1, grid column], a bit for each plane. The rows of BLANK are empty."""
    floors: NDArray[np.uint8]
    """[level, plane]: the votes that count for nothing. Its length is the number of levels scanned."""
    min_strength: int = 1

    @cached_property
    def searched(self) -> list[int]:
        """The levels at which a plane can pass its floor."""
        return [int(level) for level in np.flatnonzero((self.floors != NEVER).any(1))]


@dataclass(frozen=True, eq=False)
class PartTable:
    """An object as the mesh sees it. Where it has no part, both thresholds are NEVER."""

    accepts: NDArray[np.uint8]
    """[row, column, column of CMM 1 // 8], least significant bit first."""
    start: NDArray[np.uint8]
    """[row, column]: the matches nearby that turn a part on at the start."""
    keep: NDArray[np.uint8]
    """[row, column]: the support that turns a part on in a round."""


class Labelling(NamedTuple):
    """Where the mesh settled."""

    parts: NDArray[np.void]
    """[row, column] of PART."""
    rounds: int
    """Rounds run after the start, including the one that changed nothing."""


@dataclass(frozen=True)
class Willshaw:
    """Keeps the columns whose sum is at least ``level``, or by default the number of rows summed."""

    level: int | None = None


@dataclass(frozen=True)
class NPoint:
    """Keeps the ``points`` columns with the largest sums. Ties go to the lowest column."""

    points: int


class RowLists(NamedTuple):
    """A batch of sparse binary patterns: pattern n selects ``rows[starts[n]:starts[n + 1]]``."""

    rows: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, patterns: NDArray[np.bool_]) -> "RowLists":
        """The set bits of each row of an array."""
        places, bits = np.flatnonzero(patterns), patterns.shape[1]
        return cls((places % bits).astype(np.int32), np.searchsorted(places, np.arange(len(patterns) + 1) * bits))

    def take(self, chosen: NDArray[np.bool_]) -> "RowLists":
        counts = np.diff(self.starts)
        return RowLists(self.rows[np.repeat(chosen, counts)], np.append(0, np.cumsum(counts[chosen])))

    def pieces(self, size: int) -> Iterator[tuple[slice, "RowLists"]]:
        """Runs of up to ``size`` patterns, each after its place in the batch. An empty batch is one piece."""
        size = max(size, 1)
        for first in range(0, max(len(self.starts) - 1, 1), size):
            starts = self.starts[first : first + size + 1]
            yield slice(first, first + size), RowLists(self.rows[starts[0] : starts[-1]], starts - starts[0])

    def settings(self, threshold: Willshaw | NPoint) -> NDArray[np.int64]:
        """Each pattern's number of points, or its Willshaw level."""
        settings = np.diff(self.starts)
        if (setting := threshold.points if isinstance(threshold, NPoint) else threshold.level) is not None:
            settings[:] = setting
        return settings


@dataclass(frozen=True)
class Traits:
    """What a device says of itself, so that callers need not know its name."""

    on_host: bool = False
    """It is the golden model, so it has no loads for pages to share, and a page takes it little time."""
    exclusive: bool = False
    """It serves one process at a time."""
    in_flight: int = 1
    """How many batches of pages should be searched on it at once, each on a thread of its own, to keep it busy."""


class Device(ABC):
    """Carries out recall and training. Every device gives the same results, bit for bit."""

    traits = Traits()

    @abstractmethod
    def scan(self, vocabulary: Vocabulary, banks: Sequence[Bank], tops: Sequence[Pixels]) -> list[Peaks]:
        """The peaks in each top level's pyramid, sorted by bank, level, row and column."""

    @abstractmethod
    def words(self, vocabulary: Vocabulary, top: Pixels, levels: int) -> list[NDArray[np.uint16]]:
        """[row, column, point] for each level."""

    @abstractmethod
    def votes(self, vocabulary: Vocabulary, bank: Bank, top: Pixels) -> list[NDArray[np.uint16]]:
        """The accumulator, [row, column, plane], for each level."""

    @abstractmethod
    def verify(self, vocabulary: Vocabulary, jobs: Sequence[tuple[PartTable, Pixels]]) -> list[Labelling]:
        """Relaxes each table of parts on its patch."""

    @abstractmethod
    def train(self, weights: NDArray[np.uint8], inputs: RowLists, outputs: NDArray[np.uint8]) -> None:
        """ORs each output into the rows of ``weights`` that its input selects.

        Rows of weights and outputs are packed least significant bit first, and padded to 64 bytes.
        """

    @abstractmethod
    def sums(self, weights: NDArray[np.uint8], columns: int, inputs: RowLists) -> NDArray[np.uint16]:
        """[pattern, column]: the sum of the rows that each input selects."""

    @abstractmethod
    def recall(
        self, weights: NDArray[np.uint8], columns: int, inputs: RowLists, threshold: Willshaw | NPoint
    ) -> NDArray[np.bool_]:
        """[pattern, column]: those sums, thresholded."""

    def recall_lists(
        self, weights: NDArray[np.uint8], columns: int, inputs: RowLists, threshold: Willshaw | NPoint
    ) -> RowLists:
        """The columns that ``recall`` keeps for each pattern, the lowest first."""
        pieces = inputs.pieces(_DENSE_CELLS // columns)
        found = [RowLists.of(self.recall(weights, columns, some, threshold)) for _, some in pieces]
        counts = np.concatenate([np.diff(some.starts) for some in found])
        return RowLists(np.concatenate([some.rows for some in found]), np.append(0, np.cumsum(counts)))

    def strongest(self, weights: NDArray[np.uint8], inputs: RowLists, levels: NDArray[np.uint16]) -> NDArray[np.int32]:
        """For each pattern, the column whose sum most exceeds that column's level, or -1 if none reaches its own.

        Ties go to the lowest column. A core holds no such levels, so it gives the sums and the host compares them.
        """
        winners = np.full(len(inputs.starts) - 1, -1, np.int32)
        for chosen, some in inputs.pieces(_DENSE_CELLS // len(levels)) if len(levels) else ():
            excess = self.sums(weights, len(levels), some) - levels.astype(np.int32)
            winners[chosen] = np.where(excess.max(1) >= 0, excess.argmax(1), -1)
        return winners

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """Facts about the device, for a person to read."""

    def prepare(self, config: Config) -> None:  # noqa: B027
        """Gets ready for a configuration ahead of its first use, or raises DeviceError if it does not suit."""

    def counters(self) -> dict[str, int]:
        """Totals since opening, loads of memories apart: ``cycles``, ``link_bytes`` and stalls by cause."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Releases the port or the simulator."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_device(name: str = "cpu", **options: Any) -> Device:
    """Opens ``cpu``, ``sim``, ``sim:verilator``, ``serial:PORT`` or ``udp:HOST``."""
    opener = _opener(name)
    given = {option: value for option, value in options.items() if value is not None}
    if given and (unknown := sorted(given.keys() - device_options(name))):
        raise DeviceError(f"the device {name} takes no option {unknown[0]!r}; a core and a waveform are for sim")
    return opener(name.partition(":")[2], **given)


def device_options(name: str) -> set[str]:
    """The options that ``open_device`` takes for this device."""
    return set(list(signature(_opener(name)).parameters)[1:])


def _opener(name: str) -> Callable[..., Device]:
    if not isinstance(name, str):
        raise InputError(f"a device is a name such as 'sim', or what cnnap.open_device returns, not {name!r}")
    kind = name.partition(":")[0]
    openers = entry_points(group="cnnap.devices")
    if kind not in openers.names:
        raise DeviceError(f"there is no device {name!r}; the kinds are {', '.join(sorted(openers.names))}")
    opener: Callable[..., Device] = openers[kind].load()
    return opener


@contextmanager
def using_device(device: Device | str) -> Iterator[Device]:
    """Opens and closes a device that is named. One that is open already stays open."""
    if isinstance(device, Device):
        yield device
    else:
        with open_device(device) as opened:
            yield opened

"""The gateware as a device."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import prod
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.driver.commands import Pending
from cnnap.devices.driver.connection import Connection
from cnnap.devices.driver.contents import floors_load, levels_of, rows_load, vocabulary_load
from cnnap.devices.driver.memory import GeneralMemory
from cnnap.devices.driver.recognition import (
    Top,
    labelling_words,
    read_cells,
    read_labelling,
    read_peaks,
    verify_command,
)
from cnnap.devices.driver.transport import Transport
from cnnap.devices.flight import waiting
from cnnap.devices.interface import (
    PEAK,
    Bank,
    Device,
    Labelling,
    NPoint,
    PartTable,
    Peaks,
    Pixels,
    RowLists,
    Traits,
    Vocabulary,
    Willshaw,
)
from cnnap.errors import DeviceError
from cnnap.spec import registers
from cnnap.spec.commands import Opcode
from cnnap.spec.config import Config

_MOST_POSTED = 16
"""Commands of one call that may await their answers, which bounds the memory that they take."""
_SCANS_AHEAD = 2
"""Those that keep the core busy while the next bank is posted."""


class Driver(Device):
    """Every sum and vote comes from a core. Threads may share the driver: they take turns to send, and wait apart.

    ``connect`` gives the transport to a core for a recogniser, or to any core if it is given None. A board returns
    the same one every time; a simulator makes a new one.
    """

    def __init__(self, connect: Callable[[Config | None], Transport], name: str, traits: Traits | None = None) -> None:
        self.traits = traits or Traits()
        self._connect, self._name = connect, name
        self._transports: dict[Config | None, Transport] = {}
        self._connections: dict[int, Connection] = {}
        self._lock, self._closed = Lock(), False

    def scan(self, vocabulary: Vocabulary, banks: Sequence[Bank], tops: Sequence[Pixels]) -> list[Peaks]:
        found = [[np.zeros(0, PEAK)] * (len(banks) + 1) for _ in tops]
        numbers = [number for number, bank in enumerate(banks) if levels_of(bank)]
        packed = [Top(vocabulary.config, top, self._name) for top in tops] if numbers else []
        if len(numbers) > 1:
            # Beginning with the bank that the last batch ended on saves a load.
            with self._recogniser(vocabulary) as connection:
                numbers.sort(reverse=connection.holds(rows_load(banks[numbers[-1]].rows)))

        posted: deque[tuple[int, int, Pending]] = deque()

        def collect(leaving: int) -> None:
            while len(posted) > leaving:
                page, number, pending = posted.popleft()
                found[page][number] = read_peaks(pending.result(), number)

        for number in numbers:
            bank = banks[number]
            # The core is held for a whole bank, or another thread's would have to be loaded between its pages.
            with self._recogniser(vocabulary, bank) as connection:
                for page, top in enumerate(packed):
                    collect(_MOST_POSTED)
                    command = top.command(Opcode.SCAN, levels_of(bank), bank.min_strength)
                    posted.append((page, number, connection.post(Opcode.SCAN, command)))
            collect(_SCANS_AHEAD)
        collect(0)
        return [np.concatenate(peaks) for peaks in found]

    def words(self, vocabulary: Vocabulary, top: Pixels, levels: int) -> list[NDArray[np.uint16]]:
        return self._read_out(Opcode.WORDS, vocabulary, None, top, levels, vocabulary.config.words.points)

    def votes(self, vocabulary: Vocabulary, bank: Bank, top: Pixels) -> list[NDArray[np.uint16]]:
        return self._read_out(Opcode.VOTES, vocabulary, bank, top, len(bank.floors), vocabulary.config.votes.planes)

    def verify(self, vocabulary: Vocabulary, jobs: Sequence[tuple[PartTable, Pixels]]) -> list[Labelling]:
        labellings = []
        for first in range(0, len(jobs), _MOST_POSTED):
            some = jobs[first : first + _MOST_POSTED]
            commands = [(verify_command(vocabulary.config, *job), labelling_words(job[0])) for job in some]
            with self._recogniser(vocabulary) as connection:
                posted = [connection.post(Opcode.VERIFY, *command) for command in commands]
            posted[-1].result()  # Answers keep their order, so this is the only wait.
            labellings += [read_labelling(each.result(), job[0]) for each, job in zip(posted, some, strict=True)]
        return labellings

    def train(self, weights: NDArray[np.uint8], inputs: RowLists, outputs: NDArray[np.uint8]) -> None:
        # Without the padding, the tiles are those that a recall will find already loaded.
        columns = 8 * int(np.flatnonzero(weights.any(0) | outputs.any(0)).max(initial=0) + 1)
        with self._core() as connection:
            GeneralMemory(connection, weights, columns, inputs).train(outputs)

    def sums(self, weights: NDArray[np.uint8], columns: int, inputs: RowLists) -> NDArray[np.uint16]:
        with self._core() as connection:
            return GeneralMemory(connection, weights, columns, inputs).sums()

    def recall(
        self, weights: NDArray[np.uint8], columns: int, inputs: RowLists, threshold: Willshaw | NPoint
    ) -> NDArray[np.bool_]:
        with self._core() as connection:
            return GeneralMemory(connection, weights, columns, inputs).recall(threshold)

    def recall_lists(
        self, weights: NDArray[np.uint8], columns: int, inputs: RowLists, threshold: Willshaw | NPoint
    ) -> RowLists:
        with self._core() as connection:
            memory = GeneralMemory(connection, weights, columns, inputs)
            if (listable := memory.listable()).any() and listable.all():
                return memory.recall_lists(threshold)
        return super().recall_lists(weights, columns, inputs, threshold)

    def describe(self) -> dict[str, str]:
        with self._core() as connection:
            return {
                "device": self._name,
                "runs": f"the cnnap core, version {registers.VERSION_VALUE}",
                "recogniser": connection.recogniser,
                "general memory": (
                    f"{connection.memory_rows} rows x {connection.memory_columns} columns, "
                    f"{connection.memory_lanes} a cycle"
                ),
            }

    def prepare(self, config: Config) -> None:
        with self._core(config):
            pass

    def counters(self) -> dict[str, int]:
        totals = Counter(dict.fromkeys([*(counter.name for counter in registers.COUNTERS), "link_bytes"], 0))
        with self._lock:
            for connection in self._connections.values():
                totals.update(connection.counters())
        return dict(totals)

    def close(self) -> None:
        with self._lock:
            for connection in self._connections.values():
                with suppress(DeviceError):  # The next process then loads the memories again.
                    connection.write_tags()
            transports = {id(transport): transport for transport in self._transports.values()}
            self._transports, self._connections, self._closed = {}, {}, True
            for transport in transports.values():
                transport.close()

    def _read_out(
        self, opcode: Opcode, vocabulary: Vocabulary, bank: Bank | None, pixels: Pixels, levels: int, depth: int
    ) -> list[NDArray[np.uint16]]:
        """[row, column, ``depth`` values] for each level."""
        top = Top(vocabulary.config, pixels, self._name)
        shapes = [(*cells, depth) for cells in top.cells(levels)]
        with self._recogniser(vocabulary, bank) as connection:
            pending = connection.post(opcode, top.command(opcode, levels), sum(map(prod, shapes)))
        return read_cells(pending.result(), shapes)

    @contextmanager
    def _recogniser(self, vocabulary: Vocabulary, bank: Bank | None = None) -> Iterator[Connection]:
        loads = [vocabulary_load(vocabulary), *([rows_load(bank.rows), floors_load(bank)] if bank else [])]
        with self._core(vocabulary.config) as connection:
            for load in loads:
                connection.ensure(load)
            yield connection

    @contextmanager
    def _core(self, config: Config | None = None) -> Iterator[Connection]:
        if not self._lock.acquire(blocking=False):
            with waiting():
                self._lock.acquire()
        try:
            if self._closed:
                raise DeviceError(f"{self._name} has been closed")
            if (transport := self._transports.get(config)) is None:
                at_hand = next(iter(self._transports.values()), None)
                transport = self._transports[config] = at_hand if at_hand and not config else self._connect(config)
            if id(transport) not in self._connections:
                self._connections[id(transport)] = Connection(transport, self._name)
            connection = self._connections[id(transport)]
            connection.make_ready()
            if config:
                connection.require(config)
            yield connection
        finally:
            self._lock.release()

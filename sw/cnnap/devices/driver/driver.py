"""The gateware as a device."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.driver.connection import Connection
from cnnap.devices.driver.memory import GeneralMemory
from cnnap.devices.driver.recognition import Recognition, levels_of
from cnnap.devices.driver.transport import Transport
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
    Vocabulary,
    Willshaw,
)
from cnnap.errors import DeviceError
from cnnap.spec import registers
from cnnap.spec.commands import Opcode
from cnnap.spec.config import Config


class Driver(Device):
    """Every sum and vote comes from a core. Threads may share the driver, and take turns.

    ``connect`` gives the transport to a core for a recogniser, or to any core if it is given None. A board returns
    the same one every time; a simulator makes a new one.
    """

    def __init__(self, connect: Callable[[Config | None], Transport], name: str) -> None:
        self._connect, self._name = connect, name
        self._transports: dict[Config | None, Transport] = {}
        self._connections: dict[int, Connection] = {}
        self._lock, self._closed = Lock(), False

    def scan(self, vocabulary: Vocabulary, banks: Sequence[Bank], tops: Sequence[Pixels]) -> list[Peaks]:
        found = [[np.zeros(0, PEAK)] * (len(banks) + 1) for _ in tops]
        with self._recogniser(vocabulary) as recogniser:
            numbers = [number for number, bank in enumerate(banks) if levels_of(bank)]
            # Beginning with the bank that the last batch ended on saves a load.
            backwards = len(numbers) > 1 and recogniser.holds(banks[numbers[-1]])
            for number in sorted(numbers, reverse=backwards):
                recogniser.load(banks[number])
                for peaks, top in zip(found, tops, strict=True):
                    peaks[number] = recogniser.peaks(number, banks[number], top)
        return [np.concatenate(peaks) for peaks in found]

    def words(self, vocabulary: Vocabulary, top: Pixels, levels: int) -> list[NDArray[np.uint16]]:
        with self._recogniser(vocabulary) as recogniser:
            return recogniser.read_out(Opcode.WORDS, top, levels, vocabulary.config.words.points)

    def votes(self, vocabulary: Vocabulary, bank: Bank, top: Pixels) -> list[NDArray[np.uint16]]:
        with self._recogniser(vocabulary) as recogniser:
            recogniser.load(bank)
            return recogniser.read_out(Opcode.VOTES, top, len(bank.floors), vocabulary.config.votes.planes)

    def verify(self, vocabulary: Vocabulary, jobs: Sequence[tuple[PartTable, Pixels]]) -> list[Labelling]:
        with self._recogniser(vocabulary) as recogniser:
            return [recogniser.verify(table, patch) for table, patch in jobs]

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
                "general memory": f"{connection.memory_rows} rows x {connection.memory_columns} columns",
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
            transports = {id(transport): transport for transport in self._transports.values()}
            self._transports, self._connections, self._closed = {}, {}, True
            for transport in transports.values():
                transport.close()

    @contextmanager
    def _recogniser(self, vocabulary: Vocabulary) -> Iterator[Recognition]:
        with self._core(vocabulary.config) as connection:
            yield Recognition(connection, vocabulary)

    @contextmanager
    def _core(self, config: Config | None = None) -> Iterator[Connection]:
        with self._lock:
            if self._closed:
                raise DeviceError(f"{self._name} has been closed")
            if config not in self._transports:
                at_hand = next(iter(self._transports.values()), None)
                self._transports[config] = at_hand if at_hand and not config else self._connect(config)
            transport = self._transports[config]
            if id(transport) not in self._connections:
                self._connections[id(transport)] = Connection(transport, self._name)
            connection = self._connections[id(transport)]
            if config:
                connection.require(config)
            yield connection

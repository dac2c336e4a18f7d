"""A correlation matrix memory."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cnnap.archives import FileName
from cnnap.devices.interface import Device, NPoint, RowLists, Willshaw, open_device
from cnnap.errors import InputError
from cnnap.memories.file import checked, reading_memory, write_memory
from cnnap.memories.patterns import MAX_POINTS, Batch, Patterns, pairs, whole
from cnnap.spec.config import round_up

_ROW_ALIGNMENT = 64
_PIECE_BYTES = 1 << 25
"""Of the dense arrays that stand in for part of a sparse batch."""


class Cmm:
    """A binary correlation matrix memory, from patterns of ``inputs`` bits to patterns of ``outputs`` bits.

    A pattern is an array of booleans, or of zeros and ones; a batch is a 2-D array with one in each row. Either may be
    a SciPy sparse array, and then so is the result. The weights live on the host, and the device does the training and
    the recall. A device that is given by name is opened here, and released by ``close`` or at the end of a ``with``
    block.
    """

    def __init__(self, inputs: int, outputs: int, device: Device | str | None = None) -> None:
        self.inputs, self.outputs = whole(inputs, "inputs"), whole(outputs, "outputs")
        self._rows = np.zeros((self.inputs, round_up(self.outputs, 8 * _ROW_ALIGNMENT) // 8), np.uint8)
        self._open(device)

    @property
    def weights(self) -> Patterns:
        """A copy of the matrix, [input, output]."""
        return np.unpackbits(self._rows, axis=1, count=self.outputs, bitorder="little").view(np.bool_)

    @property
    def fill(self) -> float:
        """The share of the weights that are set."""
        return int(np.bitwise_count(self._rows).sum()) / (self.inputs * self.outputs)

    def train(self, inputs: Any, outputs: Any) -> None:
        """Associates each input with its output."""
        given, wanted = pairs(inputs, self.inputs, outputs, self.outputs)
        self._train(given.row_lists(), wanted)

    def recall(self, inputs: Any, threshold: Willshaw | NPoint | None = None) -> Any:
        """The output for each input. By default a column must be set in every row that the input selects."""
        batch = Batch(inputs, self.inputs, "input")
        if batch.is_sparse:
            return batch.result_of_lists(self._recall_lists(batch.row_lists(), threshold), self.outputs)
        return batch.result(self._recall(batch.row_lists(), threshold))

    def sums(self, inputs: Any) -> Any:
        """For each input, how many of the rows that it selects are set in each column, as ``uint16``."""
        batch = Batch(inputs, self.inputs, "input")
        lists = batch.row_lists()
        if batch.is_sparse:
            pieces = lists.pieces(_PIECE_BYTES // (2 * self.outputs))
            return batch.result_in_pieces(self.device.sums(self._rows, self.outputs, some) for _, some in pieces)
        return batch.result(self.device.sums(self._rows, self.outputs, lists))

    def save(self, path: FileName) -> None:
        """Writes the weights. Raises ModelError if it cannot."""
        write_memory(path, "Cmm", {"inputs": self.inputs, "outputs": self.outputs}, weights=self._packed)

    @classmethod
    def load(cls, path: FileName, device: Device | str | None = None) -> Self:
        """Opens a saved memory, on any device. Raises ModelError if it cannot."""
        with reading_memory(path, "Cmm") as (sizes, arrays):
            memory = cls(sizes["inputs"], sizes["outputs"])
            memory._restore(arrays["weights"])
        memory._open(device)
        return memory

    def close(self) -> None:
        """Releases the device, unless it was passed in already open."""
        if self._owns_device:
            self.device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, device: Device | str | None) -> None:
        self.device = device if isinstance(device, Device) else open_device("cpu" if device is None else device)
        self._owns_device = self.device is not device

    @property
    def _packed(self) -> NDArray[np.uint8]:
        return self._rows[:, : -(-self.outputs // 8)]

    def _restore(self, packed: NDArray[Any]) -> None:
        self._packed[:] = checked(packed, np.uint8, self._packed.shape)
        if self.outputs % 8 and (packed[:, -1] >> self.outputs % 8).any():
            raise ValueError("weights are set beyond the last column")

    def _train(self, inputs: RowLists, outputs: Batch) -> None:
        row_bytes = self._rows.shape[1]
        for chosen, some in inputs.pieces(_PIECE_BYTES // row_bytes):
            self.device.train(self._rows, some, outputs.packed(chosen, row_bytes))

    def _recall(self, inputs: RowLists, threshold: Willshaw | NPoint | None) -> Patterns:
        threshold = self._checked(threshold)
        kept = self.device.recall(self._rows, self.outputs, inputs, threshold)
        kept[_unanswered(inputs, threshold)] = False
        return kept

    def _recall_lists(self, inputs: RowLists, threshold: Willshaw | NPoint | None) -> RowLists:
        threshold = self._checked(threshold)
        asked = ~_unanswered(inputs, threshold)
        columns = self.device.recall_lists(self._rows, self.outputs, inputs.take(asked), threshold)
        return RowLists(columns.rows, columns.starts[np.append(0, np.cumsum(asked))])

    def _checked(self, threshold: Willshaw | NPoint | None) -> Willshaw | NPoint:
        match threshold:
            case None:
                return Willshaw()
            case NPoint(points):
                whole(points, "the points of a threshold", most=self.outputs)
            case Willshaw(level):
                if level is not None:
                    whole(level, "the level of a threshold", least=0, most=MAX_POINTS)
            case _:
                raise InputError(f"a threshold is a Willshaw or an NPoint, not {threshold!r}")
        return threshold


def _unanswered(inputs: RowLists, threshold: Willshaw | NPoint) -> Patterns:
    """Every column reaches a level of 0, but a pattern with no bits set was never associated with anything."""
    empty: Patterns = np.diff(inputs.starts) == 0
    return empty & (threshold == Willshaw())

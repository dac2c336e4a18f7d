"""Batches of binary patterns, from NumPy or SciPy arrays and back."""

import sys
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import RowLists
from cnnap.errors import InputError

Patterns = NDArray[np.bool_]

MAX_POINTS = np.iinfo(np.uint16).max - 1
"""Bits set in one input pattern, so that its sums fit 16 bits."""


def whole(value: object, name: str, least: int = 1, most: int = np.iinfo(np.int32).max) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


class Batch:
    """One pattern of ``bits`` bits or several, checked. It gives results the arrangement and kind of the patterns."""

    def __init__(self, patterns: Any, bits: int, role: str) -> None:
        # SciPy is optional, and whoever has a sparse array has imported it.
        self._scipy = cast(Any, sys.modules.get("scipy.sparse"))
        self.is_sparse = bool(self._scipy and self._scipy.issparse(patterns))
        self._is_matrix = self.is_sparse and self._scipy.isspmatrix(patterns)
        try:
            array = patterns if self.is_sparse else np.asarray(patterns)
        except ValueError as error:
            raise InputError(f"the {role} patterns differ in length") from error
        if array.ndim not in (1, 2) or array.shape[-1] != bits:
            raise InputError(f"{role} patterns must have the shape ({bits},) or (n, {bits}), not {array.shape}")
        self._arrangement = array.shape[:-1]
        if self.is_sparse:
            array = self._scipy.csr_array(array if array.ndim == 2 else array.reshape(1, bits), copy=True)
            array.sum_duplicates()
            array.data = _booleans(array.data, role)
            array.eliminate_zeros()
        else:
            array = _booleans(array, role).reshape(-1, bits)
        self._array: Any = array

    def __len__(self) -> int:
        return int(self._array.shape[0])

    def dense(self) -> Patterns:
        patterns: Patterns = self._array.toarray() if self.is_sparse else self._array
        return patterns

    def row_lists(self) -> RowLists:
        if self.is_sparse:
            lists = RowLists(self._array.indices.astype(np.int32), self._array.indptr.astype(np.int64))
        else:
            lists = RowLists.of(self._array)
        if (points := np.diff(lists.starts).max(initial=0)) > MAX_POINTS:
            raise InputError(f"an input pattern has {points} bits set, and the limit is {MAX_POINTS}")
        return lists

    def packed(self, chosen: slice, row_bytes: int) -> NDArray[np.uint8]:
        """Some of the patterns, least significant bit first."""
        some = self._array[chosen]
        packed = np.zeros((some.shape[0], row_bytes), np.uint8)
        if self.is_sparse:
            patterns, bits = some.nonzero()
            np.bitwise_or.at(packed, (patterns, bits // 8), (1 << bits % 8).astype(np.uint8))
        else:
            packed[:, : -(-some.shape[1] // 8)] = np.packbits(some, axis=1, bitorder="little")
        return packed

    def result(self, rows: Any) -> Any:
        """From a 2-D array with a row for each pattern."""
        if not self.is_sparse:
            return rows.reshape(*self._arrangement, rows.shape[1])
        array = (self._scipy.csr_matrix if self._is_matrix else self._scipy.csr_array)(rows)
        return array if self._arrangement else array.reshape(array.shape[1]).tocsr()

    def result_in_pieces(self, pieces: Any) -> Any:
        """As ``result``, for sparse patterns, without ever holding all the dense rows."""
        return self.result(self._scipy.vstack([self._scipy.csr_array(piece) for piece in pieces], "csr"))

    def result_of_lists(self, columns: RowLists, bits: int) -> Any:
        """As ``result``, for sparse patterns, from the columns that are set."""
        return self.result(self._scipy.csr_array((np.ones(len(columns.rows), np.bool_), *columns), (len(self), bits)))


def pairs(inputs: Any, input_bits: int, outputs: Any, output_bits: int) -> tuple[Batch, Batch]:
    given, wanted = Batch(inputs, input_bits, "input"), Batch(outputs, output_bits, "output")
    if len(given) != len(wanted):
        raise InputError(f"there are {len(given)} input patterns but {len(wanted)} output patterns")
    return given, wanted


def _booleans(array: NDArray[Any], role: str) -> Patterns:
    if array.dtype == np.bool_ or (array.dtype == np.uint8 and array.max(initial=0) <= 1):
        return array.view(np.bool_)
    if array.dtype.kind not in "iuf" or np.count_nonzero(ones := array == 1) != np.count_nonzero(array != 0):
        raise InputError(f"{role} patterns must hold only zeros and ones")
    return np.asarray(ones)

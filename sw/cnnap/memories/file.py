"""A memory's file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from zipfile import BadZipFile, ZipFile

from numpy.typing import NDArray

from cnnap.archives import Archive, Arrays, FileName
from cnnap.errors import InputError, ModelError

_ARCHIVE = Archive("memory", "memory", format=1)


def write_memory(path: FileName, kind: str, sizes: Mapping[str, int], **arrays: Any) -> None:
    _ARCHIVE.write(path, {"kind": kind, "sizes": sizes}, arrays)


@contextmanager
def reading_memory(path: FileName, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The sizes and the arrays. What the block finds wrong with them is blamed on the file."""
    with _ARCHIVE.reading(path, MemoryError, InputError) as (header, arrays):
        if header["kind"] != kind:
            raise ModelError(f"{path}: the file was saved by {header['kind']}, so {kind}.load cannot open it")
        yield header["sizes"], arrays


def is_memory(path: FileName) -> bool:
    """Whether the file says that it holds one, whole or not."""
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return f"{_ARCHIVE.header_name}.npy" in archive.namelist()
    return False


def checked(array: NDArray[Any], element: type, shape: tuple[int, ...]) -> NDArray[Any]:
    if array.dtype != element or array.shape != shape:
        raise ValueError("an array does not suit the memory's sizes")
    return array

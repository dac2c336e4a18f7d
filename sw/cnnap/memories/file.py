"""A memory's file: a ZIP of NumPy arrays with a JSON header. Nothing in it is pickled."""

import errno
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from cnnap.errors import InputError, ModelError
from cnnap.files import replacing

FORMAT = 1

FileName = str | os.PathLike[str]

_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, MemoryError, InputError)


def write_memory(path: FileName, kind: str, sizes: Mapping[str, int], **arrays: Any) -> None:
    """Replaces the file in one step, so that an interruption or a full disk leaves the old one whole."""
    header = json.dumps({"format": FORMAT, "kind": kind, "sizes": sizes})
    try:
        with replacing(path) as file:
            # A model's header has another name, so neither file is taken for the other.
            np.savez_compressed(file, memory=header.encode(), **arrays)
    except OSError as error:
        raise ModelError(f"{path}: cannot write the memory: {error.strerror}") from error


@contextmanager
def reading_memory(path: FileName, kind: str) -> Iterator[tuple[dict[str, Any], Mapping[str, NDArray[Any]]]]:
    """The sizes and the arrays. What the block finds wrong with them is blamed on the file."""
    try:
        with Path(path).open("rb") as file, NpzFile(file) as archive:
            header = json.loads(archive["memory"].item())
            if (newer := header["format"]) > FORMAT:
                raise ModelError(f"{path}: it has format {newer}, and this cnnap reads up to {FORMAT}; upgrade cnnap")
            if header["kind"] != kind:
                raise ModelError(f"{path}: the file was saved by {header['kind']}, so {kind}.load cannot open it")
            yield header["sizes"], archive
    except (OSError, *_DAMAGE) as error:
        # A damaged ZIP can send its reader to a place before the file's start.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise ModelError(f"{path}: cannot read the memory: {error.strerror}") from error
        raise ModelError(f"{path}: not a cnnap memory, or a damaged one ({error})") from error


def is_memory(path: FileName) -> bool:
    """Whether the file says that it holds one, whole or not."""
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return "memory.npy" in archive.namelist()
    return False


def checked(array: NDArray[Any], element: type, shape: tuple[int, ...]) -> NDArray[Any]:
    if array.dtype != element or array.shape != shape:
        raise ValueError("an array does not suit the memory's sizes")
    return array

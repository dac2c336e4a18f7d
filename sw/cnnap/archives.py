"""The files of models and memories: a ZIP of NumPy arrays, one of which is a JSON header. Nothing is pickled."""

import errno
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from cnnap.errors import ModelError
from cnnap.files import replacing

FileName = str | os.PathLike[str]
Arrays = Mapping[str, NDArray[Any]]

_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, AttributeError)


@dataclass(frozen=True)
class Archive:
    """One kind of file. Whatever goes wrong with one is a ModelError."""

    noun: str
    header_name: str
    """Each kind has its own, so that no file is taken for another kind."""
    format: int

    def write(self, path: FileName, header: Mapping[str, Any], arrays: Arrays) -> None:
        """Replaces the file in one step, so that an interruption or a full disk leaves the old one whole."""
        entries: dict[str, Any] = {self.header_name: json.dumps({"format": self.format, **header}).encode(), **arrays}
        try:
            with replacing(path) as file:
                np.savez_compressed(file, **entries)
        except OSError as error:
            raise ModelError(f"{path}: cannot write the {self.noun}: {error.strerror}") from error

    @contextmanager
    def reading(self, path: FileName, *further: type[Exception]) -> Iterator[tuple[dict[str, Any], Arrays]]:
        """The header and the arrays. What the block finds wrong, ``further`` errors included, is blamed on the file."""
        expected: tuple[type[Exception], ...] = (OSError, *_DAMAGE, *further)
        try:
            with Path(path).open("rb") as file, NpzFile(file) as arrays:
                header = json.loads(arrays[self.header_name].item())
                if header["format"] > self.format:
                    raise ModelError(
                        f"{path}: the {self.noun} has format {header['format']}, "
                        f"and this cnnap reads up to {self.format}; upgrade cnnap"
                    )
                yield header, arrays
        except expected as error:
            # A damaged ZIP can send its reader to a place before the file's start.
            if isinstance(error, OSError) and error.errno != errno.EINVAL:
                raise ModelError(f"{path}: cannot read the {self.noun}: {error.strerror}") from error
            raise ModelError(f"{path}: not a cnnap {self.noun}, or a damaged one ({error})") from error

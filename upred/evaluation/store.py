"""Finished runs on disk, so that an interrupted sweep resumes.

A run is the file `<key>.npz` in a folder named after the format: plain arrays, never a pickle.
"""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.files import PathLike, replacing

type Record = dict[str, NDArray[Any]]

FORMAT = "v1"


class RunStore:
    """Records by key. Each file is written whole or not at all."""

    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder) / FORMAT
        self._folder.mkdir(parents=True, exist_ok=True)  # fail before the work, not after it

    def load(self, key: str) -> Record | None:
        """The record, or None if it is missing, damaged or another key's."""
        try:
            with self._path(key).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                record = dict(arrays)
        except OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error:
            return None
        return record if str(record.pop("key", "")) == key else None

    def save(self, key: str, record: Record) -> None:
        """Keep the record."""
        with replacing(self._path(key)) as partial:
            np.savez(partial, **record | {"key": np.array(key)})  # type: ignore[arg-type]

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.npz"

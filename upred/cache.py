"""A disk cache for what upred can always make again, such as compiled kernels.

Its folder is named after all of the package's source, so an edit or an upgrade starts a new one.
An entry that is damaged or cannot be written is simply made again.
"""

import hashlib
import os
import shutil
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from upred.files import replacing

_PACKAGE = Path(__file__).parent
_PREFIX = "source-"
_VERSIONS_KEPT = 8  # enough for several environments side by side


def _source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.with_name("compressors").glob("*.py")]):
        with suppress(OSError):  # an editor's lock file is a link to nothing
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:20]


SOURCE_DIGEST = _source_digest()
"""Identifies the source as it was at import, which is the code that runs."""


def load(key: str) -> bytes | None:
    """What was stored under the key, if it is there and whole."""
    try:
        return zlib.decompress(_path(key).read_bytes())  # zlib verifies a checksum
    except OSError, zlib.error:
        return None


def store(key: str, data: bytes) -> None:
    """Keep the data under the key, if the cache can be written."""
    with suppress(OSError), replacing(_path(key)) as partial:
        partial.write_bytes(zlib.compress(data, 1))


def _path(key: str) -> Path:
    return _folder() / hashlib.sha256(key.encode()).hexdigest()[:32]


@cache
def _folder() -> Path:
    """This version's folder. Those of the versions least recently run are deleted."""
    root = Path(os.environ.get("UPRED_CACHE_DIR") or platformdirs.user_cache_dir("upred"))
    folder = root / f"{_PREFIX}{SOURCE_DIGEST}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        versions = sorted(root.glob(_PREFIX + "[0-9a-f]" * 20), key=os.path.getmtime)
        for old in versions[:-_VERSIONS_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
    return folder

"""The cache in a saved file: a model's state, signed so that only its author's upred trusts it.

Kernels do not check the indices in a state's arrays, so a forged state could write anywhere in
memory. The key is kept in the user's cache folder, beside the kernels.
"""

import hashlib
import hmac
import json
import secrets
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from upred import cache
from upred.core.model import Model
from upred.core.saving import objects
from upred.core.saving.recipes import json_bytes

_STATE, _ARRAYS, _SEAL = (
    f"cache/{cache.SOURCE_DIGEST}/{name}" for name in ("state.json", "arrays", "seal")
)
_KEY = "the key of saved states"
_DIGEST_BYTES = 32
_CHUNK = 1 << 18  # bytes read at once: few enough to be checked and copied in the CPU's cache


def write_state(archive: ZipFile, model: Model) -> None:
    """Add the model's state to the archive, unless it is more than plain data."""
    writer, digest = objects.Writer(), hashlib.sha256()
    try:
        state = json_bytes(writer.node(model))
    except objects.NotPlainData, RecursionError:
        return
    archive.writestr(ZipInfo(_STATE), state, ZIP_DEFLATED, compresslevel=1)
    with archive.open(_ARRAYS, "w", force_zip64=True) as stream:
        for buffer in writer.buffers:
            stream.write(buffer.data)
            digest.update(buffer.data)
    archive.writestr(ZipInfo(_SEAL), _seal(state, digest.digest()))


def read_state(archive: ZipFile) -> Model | None:
    """The model, if this user's upred of this version wrote its state, and nothing has changed."""
    if not {_STATE, _ARRAYS, _SEAL} <= set(archive.namelist()):
        return None
    state, seal, digest = archive.read(_STATE), archive.read(_SEAL), hashlib.sha256()
    if not hmac.compare_digest(seal, _seal(state, seal[:_DIGEST_BYTES])):
        return None

    def fill(buffer: NDArray[np.uint8]) -> None:
        for start in range(0, len(buffer), _CHUNK):
            part = buffer[start : start + _CHUNK].data
            part[:] = stream.read(len(part))
            digest.update(part)

    with archive.open(_ARRAYS) as stream:
        model: Model = objects.Reader(fill).value(json.loads(state))
    return model if seal.startswith(digest.digest()) else None


def _seal(state: bytes, arrays_digest: bytes) -> bytes:
    """The digest of the arrays, and then a signature of it and of the state."""
    if (key := cache.load(_KEY)) is None:
        cache.store(_KEY, key := secrets.token_bytes())
    return arrays_digest + hmac.digest(key, arrays_digest + state, "sha256")

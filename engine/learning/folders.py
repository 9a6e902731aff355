"""A stored model's files, which are read back only as they were written."""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from forewarn.engine.errors import ForewarnError

CHECKSUMS = "checksums.json"
_SUMS = TypeAdapter(dict[str, str])
# Up to release 0.2.0 there was no list, and each archive held one digest of these files.
_DIGESTED = {
    "parameters.npz": ("network.tflite",),
    "faults.npz": ("faults.json", "faults.tflite"),
}


def write_files(folder: Path, files: Mapping[str, bytes], listed_in: str = CHECKSUMS) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    sums = {name: _sha256(content) for name, content in files.items()}
    (folder / listed_in).write_bytes(_SUMS.dump_json(sums))


def read_listed(folder: Path, listed_in: str) -> dict[str, bytes]:
    files = {}
    for name, checksum in _SUMS.validate_json((folder / listed_in).read_bytes()).items():
        files[name] = (folder / Path(name).name).read_bytes()
        if _sha256(files[name]) != checksum:
            raise ValueError(f"{name} is not the one that was saved")
    return files


def read_files(folder: Path) -> dict[str, bytes]:
    """Of a model with a card, a network and parameters."""
    if (folder / CHECKSUMS).exists():
        return read_listed(folder, CHECKSUMS)
    files = {"card.json": (folder / "card.json").read_bytes()}
    for archive, others in _DIGESTED.items():
        if archive == "faults.npz" and not any(folder.glob("faults.*")):
            continue
        files |= {name: (folder / name).read_bytes() for name in (archive, *others)}
        if (digest := unpack(files[archive]).get("digest")) is None:
            raise ValueError(f"{CHECKSUMS} is missing")
        if digest != _sha256(b"".join(files[name] for name in others)):
            raise ValueError(f"{' or '.join(others)} is not the one that was saved")
    return files


def pack(**arrays: Any) -> bytes:
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    return packed.getvalue()


def unpack(packed: bytes) -> dict[str, NDArray[Any]]:
    # Unlike `np.load` this reads each member to its end, where its checksum is tested.
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        members = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
    return {name: np.load(io.BytesIO(one), allow_pickle=False) for name, one in members.items()}


@contextmanager
def naming_damage(folder: Path, kind: str = "model") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise ForewarnError(
            f"The {kind} in {folder} cannot be read ({_cause(error)}). "
            "Train it again, or copy its folder from a backup."
        ) from error


def _cause(error: Exception) -> str:
    match error:
        case OSError(filename=str(path)):
            return f"{Path(path).name}: {error.strerror}"
        case ValidationError():
            return "a JSON file of it is damaged"
        case KeyError():
            return f"it lacks {error}"
    return str(error)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

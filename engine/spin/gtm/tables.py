"""NASA's aerodynamic tables, which are not shipped: read from a path, or downloaded."""

import hashlib
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError

FILE_NAME = "T2_polynomial_aerodatabase.mat"
URL = (
    "https://raw.githubusercontent.com/nasa/GTM_DesignSim/"
    f"9717143270144aca1f5d38d7c24c0fce678d1589/gtm_design/config/{FILE_NAME}"
)
SHA256 = "7f34845a54bcecdd788f91226b6be6b386612b3cb691a42538854b4c49466f5c"
_SIZE = 1_154_557

_ALL, _LATERAL, _LONGITUDINAL = [0, 1, 2, 3, 4, 5], [1, 3, 5], [0, 2, 4]
_LAYOUT = {
    "C6_bas": (("alpha", "beta"), _ALL),
    "dC3_sym": (("alpha", "beta"), _LATERAL),
    "dC3_ele": (("alpha", "beta", "stab", "elev"), _LONGITUDINAL),
    "dC6_ail": (("alpha", "beta", "ail"), _ALL),
    "dC6_rud": (("alpha", "beta", "rud"), _ALL),
    "dC6_w": (("alpha", "what", "beta"), _ALL),
    "dC3_p": (("alpha", "phat"), _LATERAL),
    "dC3_q": (("alpha", "qhat"), _LONGITUDINAL),
    "dC3_r": (("alpha", "rhat"), _LATERAL),
}


@dataclass(frozen=True, eq=False)
class Table:
    axes: tuple[Floats, ...]
    values: Floats  # the last index is CX, CY, CZ, Cl, Cm, Cn


Tables = dict[str, Table]


def load_tables(path: Path) -> Tables:
    from scipy.io import loadmat

    try:
        with path.open("rb") as file:
            data = file.read(_SIZE + 1)
    except OSError as error:
        raise ForewarnError(f"{path}: {error.strerror}. It should be {FILE_NAME}.") from error
    _check(data, str(path))
    stored = loadmat(path, squeeze_me=True, struct_as_record=False)
    tables = {}
    for name, (axes, slots) in _LAYOUT.items():
        values = np.zeros((*stored[name].data.shape[:-1], 6))
        values[..., slots] = stored[name].data
        tables[name] = Table(tuple(getattr(stored[name], a).astype(float) for a in axes), values)
    return tables


def download_tables(folder: Path, url: str = URL) -> Path:
    """The tables' path in the folder. A good copy that is already there is not fetched again."""
    path = folder / FILE_NAME
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == SHA256:
        return path
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            data = response.read(_SIZE + 1)
    except (OSError, HTTPException) as error:
        raise ForewarnError(
            f"NASA's tables could not be downloaded from {url} ({error}). "
            "Fetch that file another way, and give its path."
        ) from error
    _check(data, url)
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def _check(data: bytes, origin: str) -> None:
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise ForewarnError(f"{origin} is not NASA's {FILE_NAME}: its SHA-256 checksum differs.")

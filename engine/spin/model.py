"""A trained spin model, how it is stored, and the one that is shipped."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.errors import ForewarnError
from forewarn.engine.learning.inference import Network
from forewarn.engine.spin.card import PaperReport, SpinCard
from forewarn.engine.spin.outputs import CHANGES, HORIZONS_S
from forewarn.engine.spin.window import FEATURES

# The features and the outputs' order are code, so a change to them is a new format.
FORMAT = 2
_FEATURES_READ = {1: FEATURES - 2, 2: FEATURES}  # by format: later ones add features at the end
SHIPPED = Path(__file__).parent / "shipped"
PAPER_REPORT = "paper_report.json"


@dataclass(frozen=True, eq=False)
class SpinModel:
    card: SpinCard
    network: Network
    widening: Floats  # of the intervals, by group and target; NaN for what was never learnt
    stall_deg: float  # a trace whose α stays under this is not stalled
    format: int = FORMAT

    def answer(self, features: Singles) -> Singles:
        return self.network(features[:, : _FEATURES_READ[self.format]])

    @property
    def horizon_s(self) -> float:
        return float(HORIZONS_S[np.isfinite(self.widening[0, CHANGES])].max())

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "card.json").write_bytes(TypeAdapter(SpinCard).dump_json(self.card))
        (folder / "network.tflite").write_bytes(self.network.flatbuffer)
        np.savez(
            folder / "parameters.npz",
            allow_pickle=False,
            format=self.format,
            digest=hashlib.sha256(self.network.flatbuffer).hexdigest(),
            widening=self.widening,
            stall_deg=self.stall_deg,
        )


def load_model(folder: Path) -> SpinModel:
    if (folder / PAPER_REPORT).is_file() and not (folder / "card.json").is_file():
        raise ForewarnError(
            f"{folder} holds the paper's network, which reconstructs a history and cannot forecast."
        )
    try:
        card = TypeAdapter(SpinCard).validate_json((folder / "card.json").read_bytes())
        flatbuffer = (folder / "network.tflite").read_bytes()
        with np.load(folder / "parameters.npz", allow_pickle=False) as stored:
            if (format_ := int(stored["format"])) not in _FEATURES_READ:
                raise ValueError(f"it has format {format_}, and this release reads up to {FORMAT}")
            if stored["digest"] != hashlib.sha256(flatbuffer).hexdigest():
                raise ValueError("the network is not the one that was saved")
            widening, stall_deg = stored["widening"], float(stored["stall_deg"])
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ForewarnError(f"{folder} holds no readable spin model ({error}).") from error
    return SpinModel(card, Network(flatbuffer), widening, stall_deg, format_)


def load_paper_report(folder: Path) -> PaperReport:
    try:
        return TypeAdapter(PaperReport).validate_json((folder / PAPER_REPORT).read_bytes())
    except (OSError, ValueError) as error:
        raise ForewarnError(f"{folder} holds no report of the paper's method ({error}).") from error


@cache
def default_model() -> SpinModel:
    return load_model(SHIPPED)


@cache
def default_paper_report() -> PaperReport:
    return load_paper_report(SHIPPED)

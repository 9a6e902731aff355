"""A trained spin model, how it is stored, and the one that is shipped."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.errors import ForewarnError
from forewarn.engine.learning.folders import (
    naming_damage,
    pack,
    read_files,
    read_listed,
    unpack,
    write_files,
)
from forewarn.engine.learning.inference import Network
from forewarn.engine.spin.card import PaperReport, SpinCard
from forewarn.engine.spin.outputs import CHANGES, HORIZONS_S
from forewarn.engine.spin.window import FEATURES

# The features and the outputs' order are code, so a change to them is a new format.
FORMAT = 2
_FEATURES_READ = {1: FEATURES - 2, 2: FEATURES}  # by format: later ones add features at the end
SHIPPED = Path(__file__).parent / "shipped"
PAPER_REPORT, PAPER_CHECKSUMS = "paper_report.json", "paper_checksums.json"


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
        parameters = pack(format=self.format, widening=self.widening, stall_deg=self.stall_deg)
        files = {
            "card.json": TypeAdapter(SpinCard).dump_json(self.card),
            "network.tflite": self.network.flatbuffer,
            "parameters.npz": parameters,
        }
        write_files(folder, files)


def load_model(folder: Path) -> SpinModel:
    if (folder / PAPER_REPORT).is_file() and not (folder / "card.json").is_file():
        raise ForewarnError(
            f"{folder} holds the paper's network, which reconstructs a history and cannot forecast."
        )
    with naming_damage(folder, "spin model"):
        files = read_files(folder)
        stored = unpack(files["parameters.npz"])
        if (format_ := int(stored["format"])) not in _FEATURES_READ:
            raise ValueError(f"it has format {format_}, and this release reads up to {FORMAT}")
        card = TypeAdapter(SpinCard).validate_json(files["card.json"])
        network = Network(files["network.tflite"])
        return SpinModel(card, network, stored["widening"], float(stored["stall_deg"]), format_)


def load_paper_report(folder: Path) -> PaperReport:
    with naming_damage(folder, "spin model"):
        if (folder / PAPER_CHECKSUMS).exists():  # from the release after 0.2.0
            read_listed(folder, PAPER_CHECKSUMS)
        return TypeAdapter(PaperReport).validate_json((folder / PAPER_REPORT).read_bytes())


@cache
def default_model() -> SpinModel:
    return load_model(SHIPPED)


@cache
def default_paper_report() -> PaperReport:
    return load_paper_report(SHIPPED)

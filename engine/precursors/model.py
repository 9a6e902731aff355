"""A trained model: what every method offers, and how it is stored."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray
from pydantic import TypeAdapter

from forewarn.engine.faults.model import FaultModel
from forewarn.engine.flight.filters import DEFAULT, PAPER, Preparation
from forewarn.engine.learning.folders import naming_damage, pack, read_files, unpack, write_files
from forewarn.engine.learning.inference import Network
from forewarn.engine.precursors.card import ModelCard
from forewarn.engine.precursors.masked.fitted import Fitted
from forewarn.engine.precursors.masked.scorer import MaskedScorer
from forewarn.engine.precursors.paper import PaperScorer
from forewarn.engine.precursors.scores import Scorer

# The features and the network's wiring are code, so a change to them is a new format.
FORMAT = 1


class Detector(Protocol):
    """What the monitor and the evaluation need of a method, once it is trained."""

    @property
    def preparation(self) -> Preparation: ...

    @property
    def inputs(self) -> tuple[str, ...]:
        """The variables of the frames that the scorer takes, in order."""

    def scorer(self) -> Scorer:
        """A new one for each flight."""


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    network: Network
    parameters: dict[str, NDArray[Any]]  # the scaling and the baselines
    faults: FaultModel | None = None  # of its sensors and its response to an autopilot

    @property
    def preparation(self) -> Preparation:
        return PAPER if self.card.method == "paper" else DEFAULT

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.parameters["inputs"].tolist())

    def scorer(self) -> Scorer:
        if self.card.method == "paper":
            return PaperScorer(self.inputs, self.network, self.parameters)
        return MaskedScorer(self._fitted)

    @cached_property
    def _fitted(self) -> Fitted:
        return Fitted.restore(self.network, self.parameters)

    def save(self, folder: Path) -> None:
        files = {
            "card.json": TypeAdapter(ModelCard).dump_json(self.card),
            "network.tflite": self.network.flatbuffer,
            "parameters.npz": pack(format=FORMAT, **self.parameters),
        }
        write_files(folder, files | (self.faults.files() if self.faults else {}))


def load_model(folder: Path) -> Model:
    with naming_damage(folder):
        files = read_files(folder)
        parameters = unpack(files["parameters.npz"])
        parameters.pop("digest", None)  # of the releases that had no list of checksums
        if (stored_format := parameters.pop("format")) != FORMAT:
            raise ValueError(f"it has format {stored_format}, and this release reads {FORMAT}")
        model = Model(
            TypeAdapter(ModelCard).validate_json(files["card.json"]),
            Network(files["network.tflite"]),
            parameters,
            FaultModel.restore(files) if "faults.npz" in files else None,
        )
        model.scorer()  # which needs every parameter
    return model

"""A trained model: what every method offers, and how it is stored."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from forewarn.engine.errors import ForewarnError
from forewarn.engine.faults.model import FaultModel, load_fault_model
from forewarn.engine.flight.filters import DEFAULT, PAPER, Preparation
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
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "card.json").write_bytes(TypeAdapter(ModelCard).dump_json(self.card))
        (folder / "network.tflite").write_bytes(self.network.flatbuffer)
        digest = hashlib.sha256(self.network.flatbuffer).hexdigest()
        np.savez(
            folder / "parameters.npz",
            allow_pickle=False,
            format=FORMAT,
            digest=digest,
            **self.parameters,
        )
        for stale in folder.glob("faults.*"):
            stale.unlink()
        if self.faults:
            self.faults.save(folder)


def load_model(folder: Path) -> Model:
    try:
        card = TypeAdapter(ModelCard).validate_json((folder / "card.json").read_bytes())
        flatbuffer = (folder / "network.tflite").read_bytes()
        with np.load(folder / "parameters.npz", allow_pickle=False) as stored:
            parameters = dict(stored)
        if (stored_format := parameters.pop("format")) != FORMAT:
            raise ValueError(f"it has format {stored_format}, and this release reads {FORMAT}")
        if parameters.pop("digest") != hashlib.sha256(flatbuffer).hexdigest():
            raise ValueError("the network is not the one that was saved")
        faults = load_fault_model(folder)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ForewarnError(
            f"The model in {folder} cannot be read ({error}). Train it again."
        ) from error
    return Model(card, Network(flatbuffer), parameters, faults)

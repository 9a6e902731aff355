"""All that is learnt of a type's sensors and responses, and how it is stored."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from forewarn.engine.faults.limits import Limits
from forewarn.engine.faults.mlstm import Mlstm
from forewarn.engine.faults.response.model import AxisModel
from forewarn.engine.faults.witnesses import Witnesses
from forewarn.engine.learning.inference import Network

# The terms and the network's wiring are code, so a change to them is a new format.
FORMAT = 1


@dataclass(frozen=True)
class Learnt:
    flights: int
    limits: tuple[Limits, ...]
    witnesses: Witnesses
    responses: tuple[AxisModel, ...]  # none, unless the flights record an autopilot's commands
    training_loss: tuple[float, ...]  # the MLSTM's, one for each epoch
    validation_loss: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class FaultModel:
    learnt: Learnt
    mlstm: Mlstm

    def save(self, folder: Path) -> None:
        learnt, flatbuffer = (
            TypeAdapter(Learnt).dump_json(self.learnt),
            self.mlstm.network.flatbuffer,
        )
        (folder / "faults.json").write_bytes(learnt)
        (folder / "faults.tflite").write_bytes(flatbuffer)
        np.savez(
            folder / "faults.npz",
            allow_pickle=False,
            format=FORMAT,
            digest=hashlib.sha256(learnt + flatbuffer).hexdigest(),
            weights=np.array([self.mlstm.weights[one.name] for one in self.learnt.limits]),
        )


def load_fault_model(folder: Path) -> FaultModel | None:
    """None for a model without this part."""
    if not any(folder.glob("faults.*")):
        return None
    text, flatbuffer = ((folder / f"faults.{kind}").read_bytes() for kind in ("json", "tflite"))
    with np.load(folder / "faults.npz", allow_pickle=False) as stored:
        if stored["format"] != FORMAT:
            raise ValueError(f"its sensor part has format {stored['format']}, and not {FORMAT}")
        if stored["digest"] != hashlib.sha256(text + flatbuffer).hexdigest():
            raise ValueError("its sensor part is not the one that was saved")
        learnt = TypeAdapter(Learnt).validate_json(text)
        weights = dict(zip((one.name for one in learnt.limits), stored["weights"], strict=True))
    return FaultModel(learnt, Mlstm(Network(flatbuffer), weights))

"""All that is learnt of a type's sensors and responses, and how it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter

from forewarn.engine.faults.limits import Limits
from forewarn.engine.faults.mlstm import Mlstm
from forewarn.engine.faults.response.model import AxisModel
from forewarn.engine.faults.witnesses import Witnesses
from forewarn.engine.learning.folders import pack, unpack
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

    def files(self) -> dict[str, bytes]:
        weights = np.array([self.mlstm.weights[one.name] for one in self.learnt.limits])
        return {
            "faults.json": TypeAdapter(Learnt).dump_json(self.learnt),
            "faults.tflite": self.mlstm.network.flatbuffer,
            "faults.npz": pack(format=FORMAT, weights=weights),
        }

    @classmethod
    def restore(cls, files: Mapping[str, bytes]) -> "FaultModel":
        stored = unpack(files["faults.npz"])
        if stored["format"] != FORMAT:
            raise ValueError(f"its sensor part has format {stored['format']}, and not {FORMAT}")
        learnt = TypeAdapter(Learnt).validate_json(files["faults.json"])
        weights = dict(zip((one.name for one in learnt.limits), stored["weights"], strict=True))
        return cls(learnt, Mlstm(Network(files["faults.tflite"]), weights))

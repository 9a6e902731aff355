"""What a model was trained on and how well it validated, for people to read."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["default", "paper"]


@dataclass(frozen=True)
class ErrorDistribution:
    """One variable's standardised errors on flights held out of training."""

    variable: str
    rmse: float  # in the variable's unit
    edges: tuple[float, ...]  # in standard deviations; the outer bins hold the tails too
    counts: tuple[int, ...]
    chi_square: float
    p_value: float  # under 0.05, the errors are not Gaussian


@dataclass(frozen=True)
class ModelCard:
    method: Method
    seed: int
    variables: tuple[str, ...]  # those that are scored
    settings: dict[str, float | int | str]
    simulated: bool
    training_flights: tuple[int, ...]  # positions in the list given to `train`
    validation_flights: tuple[int, ...]
    rows: int
    loss_name: str
    training_loss: tuple[float, ...]  # one for each epoch
    validation_loss: tuple[float, ...]
    validation_rmse: float  # on variables scaled from 0 to 1
    errors: tuple[ErrorDistribution, ...]

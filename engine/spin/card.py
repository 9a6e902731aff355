"""What a spin model was trained on and how well it validated, for people to read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Validation:
    """Forecasts from the first `now_s` of spins that training and calibration never saw."""

    name: str  # such as "Recipe A, with sensor noise"
    spins: int
    refused: int  # of those, which the figures leave out
    now_s: float
    time_s: tuple[float, ...]  # of the trace; each series below has a value for each
    rmse_ft: tuple[float, ...]
    coverage: tuple[float, ...]  # the share inside the 95% interval
    width_ft: tuple[float, ...]  # the interval's median
    baselines: dict[str, tuple[float, ...]]  # RMSE on the same spins


@dataclass(frozen=True)
class RecoveryValidation:
    """The height of a recovery, predicted at the moment it begins."""

    name: str
    recoveries: int
    median_ft: float
    rmse_ft: float
    baseline_rmse_ft: float  # of always answering the mean
    coverage: float


@dataclass(frozen=True)
class SpinCard:
    simulated: bool  # trained on the GTM, not on a user's traces
    trained_on: str
    command: str  # that rebuilds it
    seed: int
    spins: int
    settings: dict[str, float | int | str]
    ranges: dict[str, tuple[float, float]]  # of the inputs; outside them the model refuses
    departure_ranges: dict[str, tuple[float, float]]  # the same for a what-if; empty if it has none
    training_loss: tuple[float, ...]
    validation_loss: tuple[float, ...]
    validations: tuple[Validation, ...]
    recoveries: tuple[RecoveryValidation, ...]
    # Of the air that stood for an aircraft that flies slower than the GTM, over sea level's.
    densest: float = 1


@dataclass(frozen=True)
class Box:
    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float


@dataclass(frozen=True)
class PaperReport:
    """The paper's network reconstructs altitude over the history it is given: it is no forecast.

    All but the losses and the folds is measured on further spins, outside the 80/20 split.
    """

    simulated: bool
    seed: int
    spins: int
    test_spins: int
    settings: dict[str, float | int | str]
    training_loss: tuple[float, ...]  # RMSE of standardised altitude, for each epoch
    validation_loss: tuple[float, ...]
    validation_rmse_ft: float  # of the 80/20 split
    fold_rmse_ft: tuple[float, ...]
    rmse_ft: float
    r_squared: float  # over the first 6 s, as in the paper
    mean_curve_r_squared: float  # the same for the mean curve, which has no skill
    integral_rmse_ft: float  # of integrating TAS × sin γ over the same history, with no network
    # Parity, over the first 6 s.
    parity_true_ft: tuple[float, ...]
    parity_predicted_ft: tuple[float, ...]
    # Against time: predicted less true altitude, with the band that holds 95% of the spins.
    time_s: tuple[float, ...]
    mean_true_ft: tuple[float, ...]
    mean_predicted_ft: tuple[float, ...]
    error_mean_ft: tuple[float, ...]
    error_lower_ft: tuple[float, ...]
    error_upper_ft: tuple[float, ...]
    # The distribution of altitudes.
    histogram_edges_ft: tuple[float, ...]
    histogram_true: tuple[int, ...]
    histogram_predicted: tuple[int, ...]
    box_true: Box
    box_predicted: Box

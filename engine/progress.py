"""How long work tells its caller where it stands."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    fraction: float
    message: str
    # Given once for each epoch of training.
    training_loss: float | None = None
    validation_loss: float | None = None


# An exception raised by the callback cancels the work.
OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """For callers that do not follow the work."""


def part_of(on_progress: OnProgress, first: float, last: float, prefix: str = "") -> OnProgress:
    """For a step that takes the whole from `first` to `last`."""

    def report(step: Progress) -> None:
        fraction = first + (last - first) * step.fraction
        on_progress(replace(step, fraction=fraction, message=prefix + step.message))

    return report

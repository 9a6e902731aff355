"""One progress bar over several steps."""

from dataclasses import replace

from forewarn.engine.progress import OnProgress, Progress


def stage_of(on_progress: OnProgress, first: float, last: float, prefix: str = "") -> OnProgress:
    """For a step that takes the whole from `first` to `last`."""

    def report(step: Progress) -> None:
        fraction = first + (last - first) * step.fraction
        on_progress(replace(step, fraction=fraction, message=prefix + step.message))

    return report

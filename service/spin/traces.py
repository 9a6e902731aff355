"""Spin traces: read from files, and asked about."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.sources import scan
from forewarn.engine.spin.forecast import RefusalError
from forewarn.engine.spin.from_flight import Ground
from forewarn.engine.spin.trace import INPUTS, Trace, parse_trace
from forewarn.service.spin.answers import Answer, Forecaster
from forewarn.service.views import storable


def read_traces(paths: Iterable[Path]) -> Iterator[Trace | str]:
    """Each trace in those files, folders and zips, or why a file holds none."""
    for path in paths:
        found = False
        for source in scan(path):
            if source.skipped:
                continue
            found = True
            try:
                if source.problem:
                    raise ForewarnError(f"{source.location}: {source.problem}.")
                yield parse_trace(storable(source.name), source.data)
            except ForewarnError as error:
                yield str(error)
        if not found:
            yield f"{path}: it holds no spin trace."


def ask_trace(forecaster: Forecaster, trace: Trace, at_s: float) -> Answer:
    now = max(int(trace.time_s.searchsorted(at_s, "right")) - 1, 0)
    values = {"altitude_ft": trace.altitude_ft[now]} | dict(
        zip(INPUTS, trace.inputs[now], strict=True)
    )
    inputs = {name: (float(value), None) for name, value in values.items()}
    forecaster = forecaster.matched_to(trace, at_s)
    try:
        forecast = forecaster.forecast(trace, at_s)
    except RefusalError as error:
        return Answer(refusal=str(error), ground=Ground(0), inputs=dict(inputs))
    return Answer(
        forecast, caveat=forecaster.caveat, stalled=True, ground=Ground(0), inputs=dict(inputs)
    )

"""How far each sensor's differences go on sound flights."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forewarn.engine.arrays import Floats
from forewarn.engine.faults import differences
from forewarn.engine.faults.attributes import JOLTED, family, has_stops, rests_at_zero, tolerance
from forewarn.engine.faults.differences import Series
from forewarn.engine.flight.flight import AircraftClass

_FEWEST_MISSED = 20
_RUN_DOWN = 0.2  # of its mean, however low the training flights went
_ODD_FLIGHT = 4  # times what most flights reach: such a flight holds a fault, and sets no limit


@dataclass(frozen=True)
class Limits:
    """In the variable's unit. Each is beyond anything in the training flights, with a margin."""

    name: str
    rate_hz: float
    tolerance: float
    resolution: float
    lively_step: float  # exceeded by one step in a hundred
    doubtful_spike: float  # from here to `spike`, the network decides
    spike: float
    step: float
    noise: float
    freezing_step: float  # into a stretch of one value
    thawing_step: float  # out of one
    stuck_s: float  # the shortest stretch of one value that may be a fault
    missed_counts: float  # and the movement that it must have missed, going by how busy it was
    lowest: float  # the usual range, which has no margin
    highest: float
    run_down: float  # below this, an instrument may give up and read zero

    def may_be_a_stop(self, value: float) -> bool:
        return has_stops(self.name) and not self.lowest < value < self.highest


@dataclass(frozen=True)
class Extremes:
    """Of one channel in one flight."""

    rate_hz: float
    mean: float
    lowest: float
    highest: float
    lively_step: float
    resolution: float
    spike: float
    step: float
    noise: float
    freezing_step: float
    thawing_step: float
    stuck_s: float
    missed_counts: float


def extremes_of(series: Series) -> Extremes:
    every = np.arange(len(series.steps))
    sizes = np.abs(series.sizes(every))
    lively = float(np.quantile(sizes, 0.99))
    zigzags = np.minimum(sizes[1:], sizes[:-1]) * (series.steps[1:] * series.steps[:-1] < 0)
    stretches = sliding_window_view(zigzags, differences.NOISE_WINDOW)[::4]
    rank = -differences.NOISY_SAMPLES
    firsts, lasts = series.flats()
    flat_s = series.time_s[lasts] - series.time_s[firsts]
    held = (flat_s >= differences.CUT_S) & (lasts - firsts >= differences.CUT_SAMPLES - 1)
    edges = np.concatenate(([0], sizes, [0]))
    resolution = float(np.quantile(np.abs(series.steps[series.steps != 0]), 0.02))
    long = (flat_s >= differences.SHORTEST_STUCK_S) & (firsts > 0)
    missed = flat_s[long] * series.busyness(firsts[long], resolution)
    readings = series.values[series.values != 0]
    lowest, highest = np.quantile(readings, (0.001, 0.999)).tolist()
    return Extremes(
        rate_hz=series.rate_hz,
        mean=float(series.values.mean()),
        lowest=lowest,
        highest=highest,
        lively_step=lively,
        resolution=resolution,
        spike=float(np.abs(series.spikes(every[sizes >= np.quantile(sizes, 0.9)])[0]).max()),
        step=float(sizes.max()),
        noise=float(np.partition(stretches, rank)[:, rank].max()),
        freezing_step=float(edges[firsts[held]].max(initial=0)),
        thawing_step=float(edges[lasts[flat_s >= differences.FROZEN_S] + 1].max(initial=0)),
        stuck_s=float(flat_s.max()),
        missed_counts=float(missed.max(initial=0)),
    )


def sound_maximum(by_flight: Sequence[float] | Floats, least: float) -> float:
    """The largest, leaving out flights that stand far above the others."""
    reached = np.asarray(by_flight)
    usual = max(float(np.quantile(reached, 0.75, method="lower")), least)
    return float(reached[reached <= _ODD_FLIGHT * usual].max())


def margin(flights: int) -> float:
    """The fewer flights there are, the further the next may go beyond them."""
    return 1.4 + 2 / flights


def fit_limits(
    extremes: Mapping[str, Sequence[Extremes]], aircraft_class: AircraftClass
) -> tuple[Limits, ...]:
    """Engines teach each other's limits."""
    pooled: dict[str, list[Extremes]] = defaultdict(list)
    for name, flights in extremes.items():
        pooled[family(name)] += flights
    return tuple(
        _limits(name, pooled[family(name)], len(flights), aircraft_class)
        for name, flights in extremes.items()
    )


def _limits(
    name: str, seen: Sequence[Extremes], flights: int, aircraft_class: AircraftClass
) -> Limits:
    def typical(field: str) -> float:
        return float(np.median([getattr(one, field) for one in seen]))

    def limit(field: str, least: float, times: float) -> float:
        return max(times * sound_maximum([getattr(one, field) for one in seen], least), least)

    matters, grain = tolerance(name, typical("mean"), aircraft_class), 3.5 * typical("resolution")
    least, times = max(matters / 2, grain), margin(flights)
    # Samples a second apart zigzag in any lively flight.
    least *= 2 if typical("rate_hz") < 2 else 1
    # The next flight's air may be much rougher than any so far.
    rough = 1.3 if name in JOLTED else 1.0
    # A few flights that went further, by a stall or by a fault, do not make that usual.
    lowest = float(np.quantile([one.lowest for one in seen], 0.2, method="higher"))
    highest = float(np.quantile([one.highest for one in seen], 0.8, method="lower"))
    return Limits(
        name,
        rate_hz=typical("rate_hz"),
        tolerance=matters,
        resolution=typical("resolution"),
        lively_step=typical("lively_step"),
        doubtful_spike=min(limit("spike", least, 1.1 * rough), max(least, 2.5 * typical("spike"))),
        spike=limit("spike", least, times * rough),
        step=limit("step", 2 * least, times),
        noise=limit("noise", least / 2, times * rough),
        freezing_step=limit("freezing_step", max(matters / 8, grain), times),
        thawing_step=limit("thawing_step", max(matters / 8, grain), times),
        stuck_s=limit("stuck_s", max(differences.SHORTEST_STUCK_S, 6 / typical("rate_hz")), 0.5),
        missed_counts=limit("missed_counts", _FEWEST_MISSED, 1.3 * times),
        lowest=lowest,
        highest=highest,
        run_down=max(lowest, _RUN_DOWN * typical("mean")) if rests_at_zero(name) else 0.0,
    )

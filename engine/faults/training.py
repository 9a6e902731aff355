"""Learns a type's sensors. Flights are read one at a time, and only a digest of each is kept."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forewarn.engine.arrays import Floats, Indices
from forewarn.engine.faults import relations
from forewarn.engine.faults.attributes import ATTRIBUTES
from forewarn.engine.faults.differences import Series, as_recorded
from forewarn.engine.faults.limits import (
    Extremes,
    Limits,
    extremes_of,
    fit_limits,
    margin,
    sound_maximum,
)
from forewarn.engine.faults.model import FaultModel, Learnt
from forewarn.engine.faults.regression import robust_moments, solve
from forewarn.engine.faults.response.history import Readings
from forewarn.engine.faults.response.training import train_responses
from forewarn.engine.faults.witnesses import SPANS, Relation, Witnesses, disagreements, in_blocks
from forewarn.engine.flight.airborne import airborne_state
from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.flight.filters import DEFAULT
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.flight.frame import AIRBORNE, prepare
from forewarn.engine.progress import OnProgress, Progress, ignore_progress

MAX_FLIGHTS = 40  # a seeded sample of this many stands for a larger fleet
_LONGEST_S = 6 * 3600  # of a flight
_RESPONSE_S = 900
_WINDOWS = 4096  # for each attribute, from all flights together
_LEAST_SAMPLES = 40
_FITTED_SPAN = 8  # blocks
_SPREADS = 1.6
_FITTED_ROWS = 3000
_TERMS = (*ATTRIBUTES, *relations.CONTEXT, *relations.SOURCES)


@dataclass
class _Digests:
    extremes: dict[str, list[Extremes]] = field(default_factory=lambda: defaultdict(list))
    windows: dict[str, list[Floats]] = field(default_factory=lambda: defaultdict(list))
    blocks: list[dict[str, Floats]] = field(default_factory=list)  # each flight's, by term
    readings: list[Readings] = field(default_factory=list)


def train_faults(
    flights: Sequence[Flight], seed: int = 0, on_progress: OnProgress = ignore_progress
) -> FaultModel | None:
    """None where no sensor is alive in two of the flights. This loads TensorFlow."""
    from forewarn.engine.faults.mlstm_training import train_mlstm

    random = np.random.default_rng(seed)
    sample = random.permutation(len(flights))[:MAX_FLIGHTS].tolist()
    aircraft_class = flights[sample[0]].aircraft_class
    block_s = 1 if aircraft_class == "uav" else 4
    digests = _Digests()
    for done, index in enumerate(sample):
        on_progress(Progress(0.3 * done / len(sample), "Measuring the sensors"))
        _digest(flights[index], block_s, _WINDOWS // len(sample), random, digests)
    alive = {name: seen for name in ATTRIBUTES if len(seen := digests.extremes[name]) >= 2}
    if not alive:
        return None
    limits = fit_limits(alive, aircraft_class)
    witnesses = Witnesses(block_s, tuple(_fit_relations(limits, digests.blocks, aircraft_class)))

    def on_epoch(done: float, *_: float) -> None:
        on_progress(Progress(0.3 + 0.7 * done, "Training the sensor-fault networks"))

    mlstm, history = train_mlstm(limits, digests.windows, seed, on_epoch)
    losses = tuple(history.training_loss), tuple(history.validation_loss)
    responses = train_responses(digests.readings)
    return FaultModel(Learnt(len(sample), limits, witnesses, responses, *losses), mlstm)


def airborne_series(flight: Flight, state: Channel) -> dict[str, Series]:
    """Each live sensor's samples in the air, as the monitor judges that."""
    found, masks = {}, {}
    for name in ATTRIBUTES:
        if channel := flight.channels.get(name):
            time_s, values = as_recorded(channel)
            if id(time_s) not in masks:
                held = np.append(state.values, 0)[state.time_s.searchsorted(time_s, "right") - 1]
                masks[id(time_s)] = time_s, held == 1
            flying = masks[id(time_s)][1]
            if flying.sum() >= _LEAST_SAMPLES and np.ptp(values[flying]) > 0:
                found[name] = Series(name, time_s[flying], values[flying], channel.rate_hz)
    return found


def _digest(
    flight: Flight, block_s: int, windows: int, random: np.random.Generator, digests: _Digests
) -> None:
    state = airborne_state(flight.channels, flight.aircraft_class)
    if not state.values.any():
        return
    first_s = float(state.time_s[state.values.argmax()])
    alive = airborne_series(flight, state)
    for name, series in alive.items():
        digests.extremes[name].append(extremes_of(series))
        # The liveliest moments are the ones that could be taken for faults, and they are rare.
        sizes = np.abs(series.steps)
        lively = np.flatnonzero(sizes >= np.quantile(sizes, 0.995))
        steps = random.choice(lively, windows // 8), random.integers(len(sizes), size=windows)
        digests.windows[name].append(series.windows(np.concatenate(steps) + 1))
    channels = between({**flight.channels, AIRBORNE: state}, -math.inf, first_s + _LONGEST_S)
    variables = (*alive, *(name for name in relations.CONTEXT if name in channels))
    terms = [term for term in _TERMS if set(relations.sources(term)) <= set(variables)]
    _, moved = in_blocks(prepare(channels, (*variables, AIRBORNE), DEFAULT), terms, block_s)
    digests.blocks.append(dict(zip(terms, moved.T, strict=True)))
    if not channels.keys().isdisjoint(("roll_command", "pitch_command")):
        digests.readings.append(Readings())
        digests.readings[-1].append(between(channels, first_s, first_s + _RESPONSE_S), first_s)


def _fit_relations(
    limits: Sequence[Limits], flights: Sequence[Mapping[str, Floats]], aircraft_class: AircraftClass
) -> Iterator[Relation]:
    tolerances = {one.name: one.tolerance for one in limits}
    # A row of NaN parts the flights, so that no span reaches from one into the next.
    lengths = [len(flight["time"]) + 1 for flight in flights]
    starts = np.cumsum([0, *lengths[:-1]])
    columns = {}
    for term in _TERMS:
        columns[term] = np.full(sum(lengths), np.nan)
        for start, flight in zip(starts, flights, strict=True):
            if term in flight:
                columns[term][start : start + len(flight[term])] = flight[term]
    for candidate in relations.candidates([*tolerances, *relations.CONTEXT], aircraft_class):
        own = columns[candidate.variable]
        recorded = np.isfinite(own)
        witnesses = [
            term
            for term in candidate.witnesses
            if np.isfinite(columns[term][recorded]).sum() > 0.8 * recorded.sum()
        ]
        if len(witnesses) > 1:
            moved = np.column_stack([columns[term] for term in (*witnesses, candidate.variable)])
            matters = tolerances[candidate.variable]
            if fitted := _fit_relation(moved, starts, matters / 4):
                yield Relation(
                    candidate.variable, tuple(witnesses), fitted[0], matters, *fitted[1:]
                )


def _fit_relation(
    moved: Floats, starts: Indices, least: float
) -> tuple[tuple[tuple[float, ...], ...], tuple[float, ...], tuple[float, ...]] | None:
    spans = _summed(moved, _FITTED_SPAN)
    spans = spans[np.isfinite(spans).all(axis=1)]
    if len(spans) < 20 * moved.shape[1]:
        return None
    spans = spans[:: 1 + len(spans) // _FITTED_ROWS]
    moments = robust_moments(spans[:, :-1], spans[:, -1], least)
    implied = moved[:, :-1] @ solve(moments)
    judged = np.add.reduceat(np.isfinite(implied + moved[:, -1]), starts) > 0
    sizes = np.abs(list(disagreements(moved[:, -1:], implied[:, None], 0, len(moved))))[..., 0]
    by_flight = np.maximum.reduceat(sizes, starts, axis=2)[..., judged]
    times = margin(int(judged.sum()))
    drifts, freezes = (
        tuple(times * sound_maximum(reached, least) for reached in by_flight[:, sign])
        for sign in range(2)
    )
    # A few flights hold few long spans, whose largest says little. Their spread says more.
    errors = moved[:, -1] - implied
    spreads = [_SPREADS * _rms(_summed(errors, span)) for span in SPANS]
    drifts = tuple(np.fmax.accumulate(np.fmax(drifts, spreads)).tolist())
    return tuple(map(tuple, moments.tolist())), drifts, freezes


def _rms(errors: Floats) -> float:
    known = errors[np.isfinite(errors)]
    return float(np.sqrt(np.square(known).sum() / max(len(known), 1)))


def _summed(moved: Floats, span: int) -> Floats:
    return np.asarray(sliding_window_view(moved, span, axis=0).sum(axis=-1))

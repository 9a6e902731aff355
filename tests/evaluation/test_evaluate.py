import numpy as np
import pytest

from forewarn.engine.demo.fleet import simulate_fleet
from forewarn.engine.errors import ForewarnError
from forewarn.engine.evaluation.evaluate import evaluate, hold_out, summarise
from forewarn.engine.evaluation.faults import FAULTS
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.filters import DEFAULT
from forewarn.engine.precursors.scores import AlarmRule, Scores

BY_NAME = {fault.name: fault for fault in FAULTS}


@pytest.fixture(scope="module")
def flights():
    return [find_flights(demo.recording)[0] for demo in simulate_fleet(size=6)[:3]]


class FanSplit:
    """A detector whose answers are known: it sees fan speeds differ, and nothing else."""

    preparation, alarm_rule = DEFAULT, AlarmRule()
    inputs = ("n1_1", "n1_2", "n1_3", "n1_4")

    def __init__(self, band):
        self.band = band

    def scorer(self):
        return self

    def score(self, time_s, rows, airborne):
        expected = np.where(airborne[:, None], np.median(rows, axis=1, keepdims=True), np.nan)
        expected = np.broadcast_to(expected, rows.shape)
        excess = (rows - expected) / self.band
        band = np.full_like(rows, self.band)
        return Scores(time_s, self.inputs, rows, expected, band, excess, abs(excess).max(axis=1))


def evaluation_of(flights, band, trained_on=None):
    def fit(training, _):
        if trained_on is not None:
            trained_on.append({flights.index(flight) for flight in training})
        return FanSplit(band)

    faults = [BY_NAME["Fan speed split"], BY_NAME["Pitch error"]]
    return summarise(flights, hold_out(flights, fit, faults, seed=0), faults, "test", 0)


def test_each_flight_is_held_out_and_only_what_is_seen_counts_as_found(flights):
    trained_on = []
    evaluation = evaluation_of(flights, band=6, trained_on=trained_on)
    assert sorted(map(sorted, trained_on)) == [[0, 1], [0, 2], [1, 2]]
    split, pitch = evaluation.faults
    assert (split.found, split.planted, pitch.found, pitch.planted) == (12, 12, 0, 12)
    assert (split.localisation.value, pitch.localisation) == (1, None)
    assert 7 <= evaluation.step_delay_s.value <= 8.5
    assert (evaluation.false_alarms, evaluation.overall.recall.value) == (0, 0.5)
    assert evaluation.scored_hours == pytest.approx(sum(f.airborne_s for f in flights) / 3600, 0.01)
    assert evaluation.simulated


def test_a_detector_that_always_alarms_earns_no_recall(flights):
    evaluation = evaluation_of(flights, band=1e-4)
    assert evaluation.time_flagged > 0.99
    assert (evaluation.overall.recall, evaluation.overall.under_alarm) == (None, 24)


def test_a_planted_ramp_has_its_stated_shape(flights):
    recorded = flights[0].channels["n1_2"]
    planted = BY_NAME["Engine rollback"].plant(flights[0].channels, 1000, engine=2)
    assert set(planted) == {"n1_2", "n2_2", "fuel_flow_2", "egt_2"}
    times_s = [999, 1000, 1006, 1015, 1059, 1060]
    ratio = np.interp(times_s, recorded.time_s, planted["n1_2"].values / recorded.values.clip(1))
    assert ratio == pytest.approx([1, 1, 0.8, 0.5, 0.5, 1])


def test_two_flights_are_too_few(flights):
    with pytest.raises(ForewarnError, match="3 flights"):
        evaluate(flights[:2])

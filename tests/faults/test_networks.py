"""The MLSTM, the faults that it is trained on, and its comparison with the other methods."""

from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.evaluation import sensor_evaluation
from forewarn.engine.faults import convlstm
from forewarn.engine.faults.differences import WINDOW
from forewarn.engine.faults.mlstm import INPUTS, UNITS
from forewarn.engine.faults.planting import plant, plant_in_windows
from forewarn.engine.faults.training import train_faults
from forewarn.engine.flight.channel import between


def plain_lstm(weights, window):
    """The textbook's equations, one window at a time."""
    gates, head = np.split(weights, [4 * UNITS * INPUTS])
    output = cell = np.zeros(UNITS)
    for step in window:
        view = step / 2, abs(step) - 0.5, np.log(abs(step) + 1e-4) / 3 + 1.5, 1
        sums = gates.reshape(4, UNITS, INPUTS) @ np.append(output, view)
        admit, keep, show = 1 / (1 + np.exp(-sums[:3]))
        cell = keep * cell + admit * np.tanh(sums[3] / 2)
        output = show * np.tanh(cell)
    return head @ np.append(output, 1)


def test_the_batched_graph_is_one_lstm_for_each_attribute(sensors):
    random, mlstm = np.random.default_rng(0), sensors.mlstm
    counts = {"pitch": 70, "egt_2": 1, "roll": 0, "airspeed": 32}
    windows = {n: random.normal(size=(c, WINDOW)).astype(np.float32) for n, c in counts.items()}
    for name, odds in mlstm(windows).items():
        expected = [plain_lstm(mlstm.weights[name], window) for window in windows[name]]
        assert odds == pytest.approx(expected, abs=1e-3)
    assert not np.allclose(mlstm.weights["pitch"], mlstm.weights["egt_2"], atol=0.01)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("impulse", [1, 12, 13, 14, 5]),
        ("drift", [1, 12, 23, 34, 5]),
        ("cut", [1, 0, 0, 0, 5]),
        ("stuck", [1, 2, 2, 2, 5]),
    ],
)
def test_what_is_planted(kind, expected):
    during = np.array([False, True, True, True, False])
    assert plant(kind, np.arange(1.0, 6), during, 10, None).tolist() == expected


def test_a_window_is_abnormal_only_if_its_newest_point_was_changed(sensors):
    random = np.random.default_rng(0)
    sound = random.normal(50, 1, (2000, WINDOW + 1))
    planted, abnormal = plant_in_windows(sound, sensors.learnt.limits[0], random)
    assert (abnormal == (planted[:, -1] != sound[:, -1])).all()
    assert 0.3 < abnormal.mean() < 0.5
    assert (planted != sound)[~abnormal].any()


def test_training_is_repeatable_and_a_fault_in_it_does_not_blind_it(
    airline, unseen, sensors, altered
):
    first, *others = (flight for flight in airline if flight is not unseen)
    again = train_faults([first, *others])
    assert again.learnt == sensors.learnt
    assert (again.mlstm.weights["pitch"] == sensors.mlstm.weights["pitch"]).all()
    assert sensors.learnt.validation_loss[-1] < 0.4  # guessing gives 0.67

    channels = altered(first.channels, 1500, 1530, airspeed=lambda v, _: 0)
    dirty = train_faults(
        [replace(first, recording=replace(first.recording, channels=channels)), *others]
    )
    steps = [
        next(x.step for x in m.learnt.limits if x.name == "airspeed") for m in (dirty, sensors)
    ]
    assert steps[0] <= steps[1]


def test_flights_that_never_fly_teach_nothing(airline):
    parked = [
        replace(one, recording=replace(one.recording, channels=between(one.channels, 0, 100)))
        for one in airline[:2]
    ]
    assert train_faults(parked) is None


def test_every_method_is_measured_on_the_same_points(airline, sensors, unseen, monkeypatch):
    monkeypatch.setattr(convlstm, "SCHEDULE", replace(convlstm.SCHEDULE, epochs=2))
    rivals = sensor_evaluation.Rivals(sensors, airline[2:4], seed=0)
    trials = sensor_evaluation.run_sensor_trials(unseen, sensors, 12, (5,))
    result = sensor_evaluation.summarise_sensors([trials], rivals.judge(unseen, trials.trials))
    assert result.false_faults == 0
    for kind in result.kinds:
        assert kind.planted + kind.slight == 12
        assert kind.f_score >= 0.85
        assert [one.method for one in kind.points] == [
            *("MLSTM", "ConvLSTM", "Robust z-score", "Autoregression", "Combined (default)")
        ]
    impulses = {one.method: one for one in result.kinds[0].points}
    # It is raised as the channel comes back, and gets no credit for dating it back.
    assert (result.kinds[0].in_time, impulses["Combined (default)"].detection_rate) == (0, 0)
    drifts = result.kinds[1]
    assert drifts.in_time > drifts.found / 2
    assert 0.2 < drifts.points[-1].detection_rate < 0.7  # it takes 24 s of the 60 at least
    # A difference alone cannot tell an impulse from the return after it.
    assert impulses["MLSTM"].f_score > impulses["Robust z-score"].f_score > 0.3

"""The shipped model, on spins flown here."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forewarn.engine.learning.folders import read_files, write_files
from forewarn.engine.spin.examples import list_examples
from forewarn.engine.spin.forecast import Forecast, NotStalledError, Recovery, RefusalError
from forewarn.engine.spin.lessons import recovery_heights
from forewarn.engine.spin.model import SHIPPED, default_model, load_model
from forewarn.engine.spin.predict import predict, predict_departure, window_at
from forewarn.engine.spin.trace import ALPHA, EAS, GAMMA, TAS, Trace
from forewarn.engine.spin.window import encode


@pytest.fixture(scope="module")
def model():
    return default_model()


def example(key):
    return next(example.trace for example in list_examples() if example.key == key)


def keep(trace, rows):
    return Trace("", trace.time_s[rows], trace.altitude_ft[rows], trace.inputs[rows].copy())


def score(model, traces, truth, now_s, times_s):
    """RMSE and coverage at each time."""
    forecasts = [predict(model, trace, now_s) for trace in traces]
    altitude, lower, upper = (
        np.array([np.interp(times_s, one.time_s, getattr(one, part)) for one in forecasts])
        for part in ("altitude_ft", "lower_ft", "upper_ft")
    )
    true = truth[: len(traces), np.multiply(times_s, 20), 0]
    return np.sqrt(np.mean((altitude - true) ** 2, 0)), ((lower <= true) & (true <= upper)).mean(0)


@pytest.mark.parametrize(
    ("recipe", "noisy", "most_ft"),
    [
        ("A", False, (1.8, 16)),
        ("B", False, (3.8, 45)),
        ("A", True, (3.85, 29.4)),
        ("B", True, (5.95, 69.3)),
    ],
)
def test_accuracy_and_coverage_from_the_first_two_seconds(model, flown, recipe, noisy, most_ft):
    spins = flown[recipe].with_noise(np.random.default_rng(0)) if noisy else flown[recipe]
    traces = spins.traces("")[: 450 if noisy else None]
    rmse, coverage = score(model, traces, flown[recipe].samples, 2, [3, 6, 10, 15, 20])
    assert (rmse[[1, -1]] < most_ft).all(), rmse
    assert ((coverage >= 0.92) & (coverage <= 0.98)).all(), coverage


@pytest.mark.parametrize(
    ("rows", "now_s"),
    [
        (slice(0, None, 2), 2),
        (slice(0, None, 5), 2),
        (slice(0, None, 20), 2),
        (slice(None), 0.5),
        (slice(70, None), 4),
        (np.r_[0:20, 26:33, 35, 38:401], 2),
    ],
    ids=["10 Hz", "4 Hz", "1 Hz", "the first 0.5 s", "a later 0.5 s", "uneven"],
)
def test_the_interval_holds_at_other_rates_and_histories(model, flown, rows, now_s):
    traces = [keep(trace, rows) for trace in flown["B"].traces("")[:200]]
    rmse, coverage = score(model, traces, flown["B"].samples, now_s, [6, 20])
    # The mean curve's errors. In the first 0.5 s the controls have hardly moved, so it is a tie.
    assert (rmse < np.array([28, 154]) * (1.2 if now_s == 0.5 else 1)).all(), rmse
    assert (coverage > 0.88).all(), coverage


@given(st.floats(0.5, 15))
def test_nothing_after_now_is_read(at_s):
    trace = example("stall")
    whole = predict(default_model(), trace, at_s)
    cut = predict(default_model(), keep(trace, trace.time_s <= at_s + 1e-6), at_s)
    np.testing.assert_array_equal(whole.altitude_ft, cut.altitude_ft)
    assert whole.time_s[-1] - whole.time_s[0] == pytest.approx(20)
    assert ((whole.lower_ft <= whole.altitude_ft) & (whole.altitude_ft <= whole.upper_ft)).all()


def test_the_height_of_a_recovery_now_and_later(model, flown):
    spins = flown["C"]
    heights, inside = recovery_heights(spins), []
    for trace, start_s, height in zip(spins.traces(""), spins.recovery_s, heights, strict=True):
        now = predict(model, trace, start_s).recovery
        early = predict(model, trace, 2)
        bounds = (early.recovery.lower_ft, early.recovery.upper_ft)
        low, high = (np.interp(start_s, early.time_s, bound) for bound in bounds)
        inside.append([now.lower_ft[0] <= height <= now.upper_ft[0], low <= height <= high])
    assert np.mean(inside, axis=0) == pytest.approx(0.95, abs=0.03)


def test_the_stages_follow_each_other(model):
    stages = [predict(model, example("recovery"), at_s).stage for at_s in (0.5, 2.5, 7.5, 10)]
    assert stages == ["stall", "incipient", "developed", "recovering"]
    assert predict(model, example("recovery"), 10).time_to_recover() is None
    with pytest.raises(NotStalledError):
        predict(model, example("recovery"), 16)


def test_the_curves_stop_at_the_ground(model):
    forecast = predict(model, example("steep"), 2, ground_ft=3000)
    assert forecast.lower_ft.min() == forecast.upper_ft[-1] == 3000
    assert forecast.time_to(0).expected_s == pytest.approx(6, abs=1.5)
    with pytest.raises(RefusalError, match="below the ground"):
        predict(model, example("steep"), 2, ground_ft=3900)


def test_the_last_moment_to_recover():
    time_s = np.arange(10.0, 31)
    altitude, height = 4000 - 100 * (time_s - 10), np.full(21, 750.0)
    recovery = Recovery(height, height - 50, height + 50)
    forecast = Forecast(time_s, altitude, altitude - 100, altitude + 100, "developed", recovery, 0)
    assert vars(forecast.time_to_recover()) == {"expected_s": 12.5, "cautious_s": 11}
    assert vars(forecast.time_to_recover(3200)) == {"expected_s": 0.5, "cautious_s": None}
    assert forecast.time_to_recover(500).cautious_s == np.inf


def test_a_departure_covers_the_stall_entries(model, flown):
    samples = flown["B"].samples[:200]
    forecasts = [predict_departure(model, *spin[0, :2]) for spin in samples]
    lower, upper = np.array([[one.lower_ft[-1], one.upper_ft[-1]] for one in forecasts]).T
    assert ((lower <= samples[:, 400, 0]) & (samples[:, 400, 0] <= upper)).mean() > 0.92
    with pytest.raises(RefusalError, match="eas_kt is 150"):
        predict_departure(model, 5000, 150)


def test_a_refusal_names_each_input_out_of_range(model):
    trace = keep(example("stall"), slice(None))
    trace.inputs[:, [EAS, TAS]] *= 3
    trace.inputs[30, ALPHA] = 120
    with pytest.raises(RefusalError, match=r"eas_kt is .*alpha_deg is 120") as refusal:
        predict(model, trace, 2)
    assert [excess.name for excess in refusal.value.excesses] == ["eas_kt", "alpha_deg"]


def test_steady_flight_near_the_stall_is_no_spin(model):
    inputs = np.tile([60, 63.7, 9.3, 0, 0, 0, 0, 0], (100, 1))
    with pytest.raises(NotStalledError):
        predict(model, Trace("", np.arange(100) / 20, np.full(100, 4000.0), inputs), 3)


def test_wrong_units_and_signs_are_refused(model):
    trace = example("steep")
    upside_down = keep(trace, slice(None))
    upside_down.inputs[:, GAMMA] *= -0.3
    for wrong in (replace(trace, altitude_ft=trace.altitude_ft * 0.3048), upside_down):
        with pytest.raises(RefusalError, match="does not agree"):
            predict(model, wrong, 2)


@pytest.mark.parametrize(
    ("at_s", "cause"),
    [(-1, "no sample"), (0.3, "needs 0.5 s"), (99, "no complete sample"), (np.nan, "number")],
)
def test_a_moment_without_history_is_refused(model, at_s, cause):
    with pytest.raises(RefusalError, match=cause):
        predict(model, example("stall"), at_s)


def test_a_missing_sample_is_bridged_and_a_dead_channel_named(model):
    trace = keep(example("stall"), slice(None))
    whole = predict(model, trace, 4)
    trace.inputs[60, ALPHA] = np.nan
    assert predict(model, trace, 4).altitude_ft[:17] == pytest.approx(
        whole.altitude_ft[:17], abs=10
    )
    trace.inputs[40:, ALPHA] = np.nan
    with pytest.raises(RefusalError, match="missing in alpha_deg"):
        predict(model, trace, 4)


def test_the_shipped_model_is_small_and_needs_no_tensorflow():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000
    script = (
        "import sys; from forewarn.engine.spin import examples, model, predict;"
        "predict.predict(model.default_model(), examples.list_examples()[0].trace, 2);"
        "print({'tensorflow', 'keras', 'scipy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_model_of_the_first_format_is_given_the_features_that_it_learnt(model, tmp_path):
    replace(model, format=1).save(tmp_path)
    files = read_files(tmp_path)
    card = json.loads(files["card.json"])
    del card["densest"]
    write_files(tmp_path, files | {"card.json": json.dumps(card).encode()})
    old = replace(load_model(tmp_path), network=lambda features: features)
    (given,) = old.answer(encode(window_at(example("stall"), 2)[1])[0])
    # The figure is from the release that wrote that format.
    assert given @ np.cos(np.arange(690)) == pytest.approx(-44.825, abs=0.01)
    assert old.card.densest == 1

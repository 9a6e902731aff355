"""Aircraft that fly slower than the enlarged GTM can, on their flaps or a light load."""

from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.spin.examples import list_examples
from forewarn.engine.spin.forecast import RefusalError
from forewarn.engine.spin.gtm import dynamics
from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.model import default_model
from forewarn.engine.spin.scaling import Scale
from forewarn.engine.spin.simulate import Spins, simulate_all
from forewarn.engine.spin.trace import EAS, INPUTS, Trace
from forewarn.service.spin.answers import Forecaster

SIZE = Scale.of(100)
FORECASTER = Forecaster(default_model(), None, 100)


def full_size(trace, steady_samples=20):
    rows = np.arange(-steady_samples, len(trace.time_s))
    kept = rows.clip(min=0)
    altitude_ft = trace.altitude_ft[0] + (trace.altitude_ft - trace.altitude_ft[0]) * SIZE.length
    inputs = trace.inputs * [SIZE.factor(name) for name in INPUTS]
    return Trace("", rows / 20 * SIZE.time, altitude_ft[kept], inputs[kept])


def test_a_gtm_of_half_the_weight_is_forecast_from_its_stall_speed(tables, monkeypatch):
    for name, factor in (("_MASS", 0.5), ("INERTIA", 0.5), ("_INVERSE_INERTIA", 2)):
        monkeypatch.setattr(dynamics, name, factor * getattr(dynamics, name))
    recipe = replace(RECIPES["B"], must_spin=False, step_s=0.05, duration_s=6)
    spins = simulate_all(tables, recipe, 30, np.random.default_rng(0))
    now_s, errors = SIZE.time, []
    for trace in map(full_size, spins.traces("")):
        trace = replace(trace, estimated=True)
        matched = FORECASTER.matched_to(trace, now_s)
        assert matched.scale.denser == pytest.approx(2, rel=0.3)
        assert "given the lift to fly at" in matched.caveat
        forecasts = (one.forecast(trace, now_s, -1e5) for one in (FORECASTER, matched))
        ends = [np.interp(trace.time_s[-1], one.time_s, one.altitude_ft) for one in forecasts]
        errors.append((ends - trace.altitude_ft[-1]) / np.ptp(trace.altitude_ft))
    plain, matched = np.median(errors, axis=0)
    assert plain < -0.1
    assert abs(matched) < 0.04


def test_the_gtm_itself_is_never_taken_for_a_slower_aircraft(flown):
    some = Spins(flown["B"].samples[:200], flown["B"].recovery_s[:200])
    for trace in some.with_noise(np.random.default_rng(0)).traces(""):
        assert FORECASTER.matched_to(full_size(trace, 0), 30).scale.denser == 1


def test_a_what_if_at_approach_speed_loses_less_than_the_clean_model_would():
    plain, matched = (
        replace(FORECASTER, stall_speed_kt=kt).what_if(0, 9000, 130, 0) for kt in (np.inf, 130)
    )
    assert matched.recovery.height_ft[0] < plain.recovery.height_ft[0]
    assert matched.time_to(7000).expected_s > 1.2 * plain.time_to(7000).expected_s


def test_one_too_slow_to_match_is_refused_with_the_cause():
    with pytest.raises(RefusalError, match=r"flies at 70 kt.*no flaps.*slower than 8\d kt"):
        replace(FORECASTER, stall_speed_kt=70).what_if(0, 1000, 70, 0)


def test_a_traces_own_air_must_be_real():
    trace = list_examples()[0].trace
    inputs = trace.inputs.copy()
    inputs[:, EAS] *= 1.4
    with pytest.raises(RefusalError, match="air density"):
        Forecaster(default_model()).forecast(replace(trace, inputs=inputs), 2)

from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.engine.risk.backtest import COMBINED, back_test
from forewarn.engine.risk.forecast import TooShortError, forecast, pose
from forewarn.engine.risk.months import months_from
from forewarn.engine.risk.simulate import SHAPES, Shape, simulate_counts
from forewarn.engine.risk.smoothing import forecast_ets, forecast_theta

RULE_OF_THUMB = "Mean of the last 12 months"


def test_the_targets_of_the_calm_and_the_break_window(brazil):
    origins = months_from("2019-07", "2022-06") + months_from("2022-10", "2025-09")
    both = back_test(pose(brazil), origins)
    calm, broken = replace(both, trials=both.trials[:216]), replace(both, trials=both.trials[216:])
    # The protocol's own figures for the plain rules show that the windows are the right ones.
    for window, mean, naive in ((calm, 48.76, 66.47), (broken, 98.10, 114.32)):
        errors = window.errors()
        assert [errors[RULE_OF_THUMB], errors["Last month again"]] == pytest.approx(
            [mean, naive], abs=0.005
        )
    assert calm.errors()[COMBINED] <= 49
    assert broken.errors()[COMBINED] <= 80
    assert 0.92 <= calm.coverage(95) <= 0.99
    assert broken.coverage(95) >= 0.9


@pytest.mark.parametrize("name", ["flying club", "short history", "with gaps", "strong season"])
def test_other_registers_get_honest_intervals_and_no_worse_than_a_mean(make_history, name):
    shape = replace(SHAPES[name], months=min(SHAPES[name].months, 56))
    tested = back_test(pose(make_history(simulate_counts(shape, seed=20))))
    assert tested.coverage(95) >= 0.88
    limit = 0.85 if name == "strong season" else 1.1
    assert tested.errors()[COMBINED] <= limit * tested.errors()[RULE_OF_THUMB]


def test_a_back_test_says_what_the_forecast_said_whatever_came_later(make_history):
    counts = simulate_counts(Shape(36, (20, 2, 1, 0.2)), 0)
    then = forecast(pose(make_history(counts[:31])))
    counts[31:] *= 50
    trials = back_test(pose(make_history(counts)), [then.origin]).trials
    assert [trial.combined for trial in trials] == [month.index for month in then.months[:5]]
    assert 0 < then.mix["incident"]["Denoising network"] < 1
    for month in then.months:
        parts = sum(part.index.expected for part in month.categories.values())
        assert parts == pytest.approx(month.index.expected, rel=1e-3)


def test_a_short_history_gets_one_method_and_wider_intervals_and_a_shorter_one_a_message(
    make_history,
):
    short, longer = (forecast(pose(make_history([[20, 2, 0, 0]] * n))) for n in (6, 23))
    assert short.mix["incident"] == {"Count model": 1}
    assert short.months[0].index.expected == pytest.approx(26, rel=0.1)
    assert np.ptp(short.months[5].index.limits(95)) > 1.1 * np.ptp(
        longer.months[5].index.limits(95)
    )
    with pytest.raises(TooShortError, match="at least 6 complete months, and the register has 5"):
        pose(make_history([[20, 2, 0, 0]] * 5))


def test_a_missing_month_is_no_zero(make_history):
    counts = np.tile([40.0, 0, 0, 0], (30, 1))
    counts[[3, 26, 27, 28]] = np.nan
    assert forecast(pose(make_history(counts))).months[0].index.expected == pytest.approx(
        40, rel=0.05
    )


@pytest.mark.parametrize("scale", [0.001, 1000])
def test_a_table_s_own_index_is_forecast_on_its_own_scale(make_history, scale):
    history = make_history(simulate_counts(Shape(20, (30, 3, 1, 0)), 0))
    index = scale * history.index
    table = replace(history, listed=0 * history.listed, totals=history.events, stated_index=index)
    first = forecast(pose(table)).months[0]
    assert first.index.lower_80 < index.mean() < first.index.upper_80 < 2 * index.mean()
    assert first.categories["flight crew"].index is None
    assert first.categories["flight crew"].events.expected == pytest.approx(17, rel=0.25)


def test_more_flying_at_the_same_rate_is_a_level_rate(make_history):
    flights = np.linspace(1000, 4000, 20)
    history = make_history(np.outer(flights / 50, [1, 0, 0, 0]).round())
    rates = forecast(pose(replace(history, exposure={"flights": flights}), "flights"))
    assert rates.months[5].index.expected == pytest.approx(20, rel=0.05)


@settings(max_examples=8)
@given(
    st.integers(6, 27),
    st.lists(st.sampled_from([0, 0.02, 1, 30, 20_000]), min_size=4, max_size=4),
    st.sampled_from([0, 1, 500]),
)
def test_any_register_gets_ordered_finite_limits(make_history, months, rates, last_times):
    counts = simulate_counts(Shape(months, tuple(rates)), 0)
    counts[-1] *= last_times
    for month in forecast(pose(make_history(counts))).months:
        expected, *limits = astuple(month.index)
        assert np.isfinite(limits).all()
        assert 0 <= limits[0] <= limits[1] <= expected <= limits[2] <= limits[3]


def test_smoothing_finds_a_season_and_a_trend_across_gaps():
    months = np.arange(72)
    truth = np.column_stack([100 + 30 * np.sin(months * np.pi / 6), 50 + 2.0 * months])
    series = truth[:60] + np.random.default_rng(0).normal(0, 1, (60, 2))
    series[[5, 30, 31]] = np.nan
    assert forecast_ets(series)[:6] == pytest.approx(truth[60:66], rel=0.04)
    assert np.diff(forecast_theta(series)[:, 1]).mean() == pytest.approx(1, rel=0.1)

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.risk.alerts import alert_lines, triggered
from forewarn.engine.risk.matrix import LIKELIHOOD_LABELS, SEVERITY_LABELS, region
from forewarn.engine.risk.reporting import reporting_changes
from forewarn.engine.risk.simulate import SHAPES, Shape, simulate_counts
from forewarn.engine.risk.summary import drivers, headline, likelihoods, trend


def test_the_matrix_has_icao_s_regions():
    cells = Counter(region(letter, n) for letter in SEVERITY_LABELS for n in LIKELIHOOD_LABELS)
    assert cells == {"intolerable": 6, "tolerable": 12, "acceptable": 7}
    assert (region("B", 1), region("E", 4)) == ("acceptable", "tolerable")


def test_alerts_follow_the_worked_example(brazil):
    lines = alert_lines(brazil.months, brazil.index)
    assert (lines[2023].mean, lines[2023].deviation) == pytest.approx((229, 33.47), abs=0.005)
    alerts = triggered(brazil.months, brazil.index, lines)
    of_2023 = {month[5:]: levels for month, levels in alerts.items() if month.startswith("2023")}
    assert of_2023 == {"02": [3, 2], "03": [2, 1], "10": [3], "11": [3, 2, 1], "12": [2, 1]}
    assert not [month for month in alerts if month[:4] in ("2022", "2025")]


def test_the_change_of_2023_is_found_and_said_to_be_no_more_danger(brazil):
    whole = [change for change in reporting_changes(brazil) if not change.category]
    assert [(change.month, change.rose) for change in whole] == [
        ("2023-08", True),
        ("2025-04", False),
    ]
    assert "more reporting, not more danger" in whole[0].sentence

    then = brazil.until("2024-02")
    sentence = headline(then, "The index", trend(then), None, [3], reporting_changes(then))
    assert "614 in February 2024" in sentence
    assert "it is rising; but reporting changed in" in sentence


def test_a_monthly_table_shows_that_change_too(brazil):
    table = replace(
        brazil, listed=0 * brazil.listed, totals=brazil.events, stated_index=brazil.index
    )
    assert "2023-08" in [change.month for change in reporting_changes(table)]


@pytest.mark.parametrize("shape", ["flying club", "small airline", "strong season", "growing"])
def test_chance_seasons_and_growth_are_no_change_in_reporting(make_history, shape):
    for seed in range(3):
        changes = reporting_changes(make_history(simulate_counts(SHAPES[shape], seed)))
        assert not [change for change in changes if change.certain]


def test_more_danger_is_not_explained_away_as_more_reporting(make_history):
    counts = simulate_counts(Shape(48, (30, 4, 4, 1)), 0)
    counts[36:] = simulate_counts(Shape(12, (90, 12, 12, 3)), 1)
    history = make_history(counts)
    assert (reporting_changes(history), trend(history).direction) == ([], "rising")

    few = simulate_counts(Shape(48, (10, 0.05, 0, 0), step=3, step_at=36), 0)
    (change,) = reporting_changes(make_history(few))
    assert (change.month, change.certain) == ("2013-01", False)


def test_a_direction_needs_months_to_compare_and_is_not_the_season(make_history):
    shape = Shape(30, (200, 0, 0, 0), season=0.6, wander=0)
    found = [trend(make_history(simulate_counts(shape, seed))).direction for seed in range(40)]
    assert found.count("steady") >= 38
    assert trend(make_history(simulate_counts(shape, 0)[:7])).direction == "unknown"


def test_drivers_add_up_to_the_index_and_name_a_category_that_fell_silent(brazil):
    found, _ = drivers(brazil)
    assert sum(driver.recent for driver in found) == pytest.approx(brazil.index[-6:].mean())
    assert {d.category: d.silent_since for d in found if d.silent_since} == {
        "maintenance": "2023-06"
    }


def test_likelihood_is_how_often_it_has_occurred(make_history):
    history = make_history(np.zeros((120, 4)))
    history.listed[:, 0, 0], history.listed[::3, 0, 1] = 2, 1
    history.listed[::12, 0, 2], history.listed[-1, 0, 3] = 1, 1
    assert likelihoods(history)[:2] == [[5, 4, 3, 2], [1, 1, 1, 1]]

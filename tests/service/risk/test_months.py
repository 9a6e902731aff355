from datetime import date, timedelta

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.service.risk import importing, register
from forewarn.service.risk.history import mark_months, set_weights
from forewarn.service.risk.overview import monthly_index, risk_overview

from .helpers import PLAIN, index, steady


def test_two_lists_that_share_a_month_complete_it(workspace, load):
    rows = [f"{date(2022, 1, 1) + timedelta(n // 2)},weather,incident" for n in range(2 * 365)]
    load(PLAIN, *rows[2 * 165 :])
    assert monthly_index(workspace)[0].status == "unfinished"
    load(PLAIN, *rows[: 2 * 165])
    assert {month.status for month in monthly_index(workspace)} == {"complete"}


def test_a_quiet_list_does_not_finish_the_month_that_a_busy_one_leaves_open(workspace, load):
    load(*steady(5), "2020-06-09,weather,incident")
    load(PLAIN, "2020-02-03,crew,accident", "2020-06-05,crew,accident")
    assert monthly_index(workspace)[-1].status == "unfinished"


def test_undoing_an_import_gives_back_what_was_typed_in(workspace, load):
    load("month,index", "2022-01,7")
    mark_months(workspace, "2022-01", flights=500)
    importing.undo_import(workspace, load("month,flights", "2022-01,900").id)
    assert [(m.flights, m.events, m.index) for m in monthly_index(workspace)] == [(500, None, 7)]


def test_quiet_missing_and_unfinished_months(workspace, load):
    load(PLAIN, "2022-01-28,weather,incident", "2022-03-28,weather,accident")
    load(PLAIN, "2022-05-28,weather,incident")
    register.add_occurrence(workspace, date(2022, 6, 3), "maintenance", "serious incident")
    assert [(m.events, m.index, m.status) for m in monthly_index(workspace)] == [
        (1, 1, "complete"),
        (0, 0, "complete"),
        (1, 10, "complete"),
        (None, None, "missing"),
        (1, 1, "complete"),
        (1, 3, "unfinished"),
    ]
    assert risk_overview(workspace).standing.month == "2022-05"
    mark_months(workspace, "2022-04", "2022-06", status="complete", flights=500)
    set_weights(workspace, [2, 5, 10, 30])
    rates = [month.index_per_1000_flights for month in monthly_index(workspace)]
    assert rates == [None, None, None, 0, 4, 10]
    assert (
        "per 1,000 flights was 10 in June 2022"
        in risk_overview(workspace, "flights").standing.headline
    )


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda w: set_weights(w, [1, 3, 10, float("nan")]), "numbers from 0"),
        (lambda w: set_weights(w, [30, 10, 3, 1]), "graver"),
        (lambda w: mark_months(w, f"{date.today():%Y-%m}", status="complete"), "not over"),
        (lambda w: mark_months(w, "2023-13", hours=1), "not a month"),
        (lambda w: register.add_occurrence(w, date(2999, 1, 1), "weather", "incident"), "today"),
        (lambda w: register.add_occurrence(w, date(2022, 1, 1), "weather", "incident"), "table"),
    ],
)
def test_what_would_falsify_the_index_is_refused(workspace, load, attempt, cause):
    load("month,weather,index", "2022-01,2,7")
    with pytest.raises(ForewarnError, match=cause):
        attempt(workspace)
    assert index(workspace) == {"2022-01": 7}

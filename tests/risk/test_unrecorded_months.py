"""Months that nobody recorded must not pass for quiet ones, nor quiet ones for unrecorded."""

import numpy as np
import pytest

from forewarn.engine.risk.months import months_from
from forewarn.engine.risk.readers.reading import read_register

MONTHS = months_from("2020-01", "2021-12")
LATER = months_from("2022-01", "2022-08")


@pytest.fixture
def read(tmp_path):
    def read_rows(header, rows):
        (tmp_path / "register.csv").write_text("\n".join([header, *rows]))
        return read_register(tmp_path / "register.csv")

    return read_rows


@pytest.fixture
def listed(read):
    return lambda days: read("date,category,severity", [f"{day},crew,incident" for day in days])


def spread(counts):
    return [f"{month}-{day:02.0f}" for month, n in counts.items() for day in np.linspace(28, 1, n)]


def complete(contents):
    return [one.month for one in contents.months if one.status == "complete"]


@pytest.mark.parametrize("rate", [6, 20, 100])
@pytest.mark.parametrize(
    "strays",
    [
        ["2022-05-28"],
        ["2022-03-28"],
        ["2025-01-28"],
        ["2019-09-01"],
        ["2012-01-01"],
        ["2022-05-28", "2022-05-29"],
        ["2022-04-28", "2022-11-28", "2019-02-01"],
    ],
)
def test_stray_dates_cover_no_months(listed, rate, strays):
    contents = listed([*spread(dict.fromkeys(MONTHS, rate)), *strays])
    assert complete(contents) == MONTHS
    assert len(contents.lists[0]) == rate * len(MONTHS) + len(strays)
    assert "mistyped" in contents.notes[0]


@pytest.mark.parametrize("stray", ["2022-01-30", "2019-12-01"])
def test_a_stray_date_next_to_a_busy_list_completes_no_month(listed, stray):
    assert complete(listed([*spread(dict.fromkeys(MONTHS, 30)), stray])) == MONTHS


def test_a_stray_date_does_not_hide_where_the_list_was_cut(listed):
    days = [day for day in spread(dict.fromkeys(MONTHS, 60)) if day < "2021-12-15"]
    assert complete(listed([*days, "2022-05-28"])) == MONTHS[:-1]


def test_a_stray_date_does_not_fill_a_hole(listed):
    covered = MONTHS[:5] + MONTHS[-5:]
    assert complete(listed([*spread(dict.fromkeys(covered, 30)), "2020-12-15"])) == covered


@pytest.mark.parametrize(("rate", "is_hole"), [(10, False), (30, True)])
def test_two_empty_months_are_a_hole_in_a_busy_list(listed, rate, is_hole):
    covered = MONTHS[:10] + MONTHS[12:]
    assert complete(listed(spread(dict.fromkeys(covered, rate)))) == (
        covered if is_hole else MONTHS
    )


def test_a_closure_that_recurs_each_year_is_quiet(listed):
    counts = {m: 40 * (m[5:] not in ("06", "07", "08")) for m in MONTHS}
    assert complete(listed(spread(counts))) == MONTHS


def test_a_small_club_s_first_winter_is_quiet(read):
    counts = {m: 8 * ("04" <= m[5:] <= "10") for m in months_from("2020-04", "2021-03")}
    assert complete(read("month,crew", [f"{m},{n}" for m, n in counts.items()])) == list(counts)


def test_a_whole_month_after_a_hole_is_no_stray(listed):
    covered = [*MONTHS, "2022-12"]
    assert complete(listed(spread(dict.fromkeys(covered, 30)))) == covered


def test_a_club_s_closed_winter_is_quiet(listed, read):
    counts = {m: 8 * ("04" <= m[5:] <= "10") for m in months_from("2020-04", "2022-03")}
    assert complete(read("month,crew", [f"{m},{n}" for m, n in counts.items()])) == list(counts)
    assert "2022-02" in complete(listed([*spread(counts), "2022-03-30"]))


@pytest.mark.parametrize("rate", [0.3, 1, 2])
def test_a_small_operator_s_empty_months_are_zeros(listed, read, rate):
    for seed in range(15):
        numbers = np.random.default_rng(seed).poisson(rate, len(MONTHS))
        counts = dict(zip(MONTHS, numbers, strict=True)) | dict.fromkeys(LATER[:4], 0)
        found = listed([*spread(counts), "2022-05-28"])
        assert {one.status for one in found.months} == {"complete"}
        for cells in ("{0},{0}", "{1},{0}", ",{0}"):
            rows = [f"{m}," + cells.format(n, n or "") for m, n in counts.items()]
            assert complete(read("month,crew,risk index", rows)) == list(counts)


def busy_rows(months):
    return [f"{month},{20 + at % 5},0,{60 + 3 * (at % 5)}" for at, month in enumerate(months)]


@pytest.mark.parametrize("cells", [",,0", "0,0,0", "-,-,0"])
@pytest.mark.parametrize("unfilled", [LATER, LATER[:2], ["2019-11", "2019-12"]])
def test_a_busy_table_s_unfilled_rows_are_missing(read, cells, unfilled):
    rows = [*busy_rows(MONTHS), *(f"{month},{cells}" for month in unfilled)]
    contents = read("month,crew,weather,risk index", rows)
    assert [one.month for one in contents.months] == complete(contents) == MONTHS
    assert "not filled in" in contents.notes[0]


def test_the_last_row_that_was_filled_in_may_be_unfinished(read):
    rows = [*busy_rows(MONTHS[:-1]), "2021-12,2,0,2", *(f"{month},,,0" for month in LATER)]
    assert complete(read("month,crew,weather,risk index", rows)) == MONTHS[:-1]


@pytest.mark.parametrize(("cells", "is_zero"), [(",,0", False), ("0,0,0", True)])
def test_within_a_table_only_written_zeros_are_believed(read, cells, is_zero):
    rows = [*busy_rows(MONTHS[:9] + MONTHS[10:]), f"{MONTHS[9]},{cells}"]
    assert (MONTHS[9] in complete(read("month,crew,weather,risk index", rows))) == is_zero


def test_empty_cells_are_unfilled_in_a_small_table_that_writes_its_zeros(read):
    rows = [f"{m},{at % 2},{at % 2},90" for at, m in enumerate(MONTHS)]
    rows += ["2022-01,0,0,90", "2022-02,,0,80", "2022-03,,0,0"]
    contents = read("month,crew,risk index,flights", rows)
    assert complete(contents) == [*MONTHS, "2022-01"]
    assert (contents.months[-1].month, contents.months[-1].flights) == ("2022-02", 80)


def test_a_table_of_the_index_alone_has_unfilled_rows_too(read):
    rows = [f"{month},{2.5 + at % 4 / 3:.2f}" for at, month in enumerate(MONTHS)]
    assert complete(read("month,risk index", [*rows, *(f"{m},0" for m in LATER)])) == MONTHS

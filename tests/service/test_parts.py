"""One flight in several files, none of whose flown samples may be lost."""

from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from forewarn.engine.flight.detection import find_flights
from forewarn.service import cataloguing, identity
from forewarn.service.annotating import annotate_span
from forewarn.service.annotations import list_annotations
from forewarn.service.checking import check
from forewarn.service.copies import surplus
from forewarn.service.editing import delete_flights, relabel
from forewarn.service.fleet import get_summaries, list_flights
from forewarn.service.flights import load_channels
from forewarn.service.import_reports import get_overview
from forewarn.service.importing import import_files

from .test_identity import ANONYMOUS, from_second

ROWS = {"first": slice(2000), "second": slice(1940, None), "whole": slice(None)}


@pytest.fixture
def table(write_csv, tmp_path):
    return pd.read_csv(write_csv(tmp_path / "table.csv"))


@pytest.fixture
def bring(workspace, tmp_path):
    def import_tables(**tables):
        for name, one in tables.items():
            one.to_csv(tmp_path / f"{name}.csv", index=False)
        return import_files(workspace, [tmp_path / f"{name}.csv" for name in tables])

    return import_tables


def originals(workspace):
    return {path.read_bytes() for path in workspace.root.glob("originals/*/*")}


def files(folder, *names):
    return {(folder / f"{name}.csv").read_bytes() for name in names}


@pytest.mark.parametrize("order", list(permutations(["first", "second"])))
def test_overlapping_parts_both_stay_and_the_report_says_so(
    workspace, bring, table, tmp_path, order
):
    report = bring(**{name: table[ROWS[name]] for name in order})
    assert report.flight_ids == [1, 2]
    assert f"overlaps flight 1 ({order[0]}.csv)" in report.entries[1].message
    assert "counts twice" in report.summary
    assert get_overview(workspace, report.id).summary == report.summary

    again = bring(**{f"{name} again": table[ROWS[name]].round(1) for name in order})
    assert [(e.outcome, e.flight_ids) for e in again.entries] == [
        ("duplicate", (1,)),
        ("duplicate", (2,)),
    ]
    assert originals(workspace) == files(tmp_path, *order)


@pytest.mark.parametrize("order", list(permutations(ROWS)))
def test_parts_and_their_whole_end_as_one_flight(workspace, bring, table, tmp_path, order):
    report = bring(**{name: table[ROWS[name]] for name in order})
    (flight,) = get_summaries(workspace, report.flight_ids)
    assert (flight.source, len(list_flights(workspace))) == ("whole.csv", 1)
    assert originals(workspace) == files(tmp_path, "whole")
    assert len(list(workspace.root.glob("signals/*/*"))) == 1


@pytest.mark.parametrize("labels", [{}, {"aircraft": None}, ANONYMOUS])
def test_the_whole_takes_over_what_was_said_of_its_parts(workspace, add, recordings, labels):
    whole = recordings[0]
    first, second = add(whole, span=(0, 2000), **labels), add(from_second(whole, 1940), **labels)
    assert first != second
    annotate_span(workspace, first, 1000, 1010, note="early")
    annotate_span(workspace, second, 500, 510, verdict="confirmed", note="late")
    relabel(workspace, [second], type_name="Ours", plan="KAAA-KBBB")

    assert add(whole, **labels) == first
    assert add(from_second(whole, 1940), **labels) == first
    assert [(f.id, f.type, f.plan) for f in list_flights(workspace)] == [
        (first, "Ours", "KAAA-KBBB")
    ]
    said = {a.note: (a.start_s, a.verdict) for a in list_annotations(workspace, first)}
    assert said == {"early": (1000, None), "late": (2440, "confirmed")}


def test_a_part_whose_clock_has_drifted_is_placed_by_its_samples(workspace, add, recordings):
    part = from_second(recordings[0], 1940)
    flight_id = add(part, span=(0, 500), started=part.started - timedelta(seconds=8))
    annotate_span(workspace, flight_id, 100, 110, note="here")
    assert add(recordings[0]) == flight_id
    assert [one.start_s for one in list_annotations(workspace, flight_id)] == [2040]


def test_a_log_that_was_copied_at_lift_off_is_completed(add, recordings, monkeypatch):
    (whole,) = find_flights(recordings[0])
    monkeypatch.setattr(identity, "_MIN_SAMPLES", 25)  # as rare as five are in a log of 1 Hz
    flight_id = add(recordings[0], span=(0, whole.liftoff_s + 3))
    assert add(recordings[0]) == flight_id


def test_copies_that_lack_a_few_different_rows_are_one_flight(workspace, bring, table):
    report = bring(a=table.drop(range(1000, 1012)), b=table.drop(range(1500, 1512)))
    assert (report.flight_ids, len(originals(workspace))) == ([1], 2)


def test_a_copy_with_a_hole_does_not_hold_the_part_that_fills_it(workspace, bring, table):
    report = bring(first=table[:2000], holed=table.drop(range(1000, 1100)))
    assert (report.flight_ids, len(originals(workspace))) == ([1, 2], 2)
    assert bring(whole=table).flight_ids == [1]
    assert len(list_flights(workspace)) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_longer_copy_with_fewer_variables_stays_beside_the_part(workspace, bring, table, order):
    copies = [("part", table[:2000]), ("extract", table.drop(columns="Roll (deg)"))]
    assert bring(**dict(copies[::order])).flight_ids == [1, 2]
    assert bring(whole=table).flight_ids == [1]
    assert len(list_flights(workspace)) == len(originals(workspace)) == 1


def test_a_copy_without_what_tells_two_flights_apart_does_not_join_them(workspace, bring, table):
    sound = table.drop(columns="Pitch (deg)")
    bring(sound=sound, faulty=sound.assign(**{"Roll (deg)": table["Roll (deg)"] * 2}))
    bring(other=table.drop(columns="Roll (deg)").assign(**{"OAT (C)": table.index / 100}))
    assert len(list_flights(workspace)) == 3


def test_a_growing_log_stays_one_flight_to_its_last_seconds(workspace, bring, table, tmp_path):
    for rows in (1000, 2000, 2002, len(table) - 20, len(table)):
        assert bring(log=table[:rows]).flight_ids == [1]
        assert len(load_channels(workspace, 1)["altitude"].values) == rows
        assert originals(workspace) == files(tmp_path, "log")


def test_a_log_s_earlier_state_is_not_kept_for_a_column_that_reads_otherwise(
    workspace, bring, table, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        cataloguing, "surplus", lambda *pair: replace(surplus(*pair), other_columns=True)
    )
    for rows in (1000, 2000, 1500):
        bring(**{f"log{rows}": table[:rows]})
    assert originals(workspace) == files(tmp_path, "log2000")


@pytest.mark.parametrize("order", [1, -1])
def test_a_thinned_copy_gives_way_to_the_full_one(workspace, add, recordings, order):
    whole = recordings[0]
    thinned = {
        name: replace(
            one, time_s=one.time_s[::4], values=one.values[::4], rate_hz=one.rate_hz / 4, masked=()
        )
        for name, one in whole.channels.items()
    }
    (flight_id,) = {add(whole, channels=one) for one in [thinned, whole.channels][::order]}
    stored = load_channels(workspace, flight_id)["roll"]
    assert np.array_equal(stored.time_s, whole.channels["roll"].time_s)


def test_a_copy_that_is_left_with_a_variable_of_its_own_keeps_its_file(
    workspace, bring, table, tmp_path
):
    report = bring(a=table.drop(columns="Roll (deg)"), b=table.drop(columns="Pitch (deg)"))
    assert report.flight_ids == [1]
    assert "is kept as originals/" in report.entries[1].message
    assert originals(workspace) == files(tmp_path, "a", "b")
    assert check(workspace).defects == []
    delete_flights(workspace, [1])
    assert not originals(workspace)


def test_a_part_s_other_copy_goes_to_the_whole(workspace, bring, table, tmp_path):
    second = table[ROWS["second"]]
    bring(first=table[ROWS["first"]], second=second, noted=second.assign(Remark=second.index))
    assert bring(whole=table).flight_ids == [1]
    assert originals(workspace) == files(tmp_path, "whole", "noted")
    delete_flights(workspace, [1])
    assert not originals(workspace)

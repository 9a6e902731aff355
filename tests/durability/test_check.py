import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forewarn.db import store
from forewarn.db.signals import write_signals
from forewarn.engine.errors import ForewarnError
from forewarn.service import rebuilding
from forewarn.service.analysis import analyse_flights
from forewarn.service.checking import check
from forewarn.service.editing import delete_flights
from forewarn.service.findings import get_analysis, load_scores
from forewarn.service.flights import get_flight, load_flight
from forewarn.service.importing import import_files
from forewarn.service.mapping import delete_profile

from .contents import flip_a_bit, rows_in
from .samples import as_csv, circuit

MAPPED, STEEP = 4, 5
harms = pytest.mark.parametrize("harm", [flip_a_bit, store.remove], ids=["flipped", "gone"])


def stored(workspace, kind, flight_id):
    if kind == "scores":
        return workspace.store.scores(get_analysis(workspace, flight_id).scores)
    (row,) = (row for row in rows_in(workspace)["flights"] if row.id == flight_id)
    return getattr(workspace.store, kind)(getattr(row, kind))


def outcomes(workspace):
    return [(defect.outcome, defect.message) for defect in check(workspace).defects]


@harms
def test_samples_are_rebuilt_and_nothing_else_changes(workspace, harm):
    rows, roll = rows_in(workspace), load_flight(workspace, STEEP).channels["roll"].values
    for flight_id in (MAPPED, STEEP):
        harm(stored(workspace, "signals", flight_id))
    with pytest.raises(ForewarnError, match="missing or damaged"):
        load_flight(workspace, STEEP)
    assert [outcome for outcome, _ in outcomes(workspace)] == ["rebuilt", "rebuilt"]
    np.testing.assert_array_equal(load_flight(workspace, STEEP).channels["roll"].values, roll)
    assert rows_in(workspace) == rows
    assert outcomes(workspace) == []


@harms
def test_scores_are_rebuilt_and_verdicts_stay(workspace, harm):
    harm(stored(workspace, "scores", STEEP))
    with pytest.raises(ForewarnError, match="missing or damaged"):
        load_scores(workspace, STEEP)
    assert [outcome for outcome, _ in outcomes(workspace)] == ["rebuilt"]
    assert load_scores(workspace, STEEP)
    assert "confirmed" in {one.verdict for one in get_analysis(workspace, STEEP).findings}


def test_a_flight_that_now_reads_differently_is_analysed_again(workspace):
    with closing(sqlite3.connect(workspace.root / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE flights SET end_s = end_s - 9")
    end_s = get_flight(workspace, STEEP).end_s
    store.remove(stored(workspace, "signals", STEEP))
    ((outcome, message),) = outcomes(workspace)
    assert (outcome, "reads differently. It has been analysed again" in message) == (
        "rebuilt",
        True,
    )
    assert get_flight(workspace, STEEP).end_s == end_s + 9
    assert "confirmed" in {one.verdict for one in get_analysis(workspace, STEEP).findings}
    assert get_analysis(workspace, STEEP, "paper")
    assert outcomes(workspace) == []


def test_rereading_replaces_just_the_flights_whose_samples_have_changed(workspace):
    check(workspace, reread=True)  # the readers have moved on since that release
    channels = dict(load_flight(workspace, STEEP).channels)
    roll, imported_at = channels["roll"], get_flight(workspace, STEEP).imported_at
    channels["roll"] = replace(roll, values=roll.values / 1.12)
    write_signals(stored(workspace, "signals", STEEP), channels)
    delete_profile(workspace, "Simulated logger")
    assert outcomes(workspace) == []

    rebuilt, unread = check(workspace, reread=True).defects
    assert (rebuilt.outcome, f"(flight {STEEP})" in rebuilt.subject) == ("rebuilt", True)
    assert (unread.outcome, "stays as it was. No saved profile" in unread.message) == ("lost", True)
    np.testing.assert_array_equal(
        load_flight(workspace, STEEP).channels["roll"].values, roll.values
    )
    assert "confirmed" in {one.verdict for one in get_analysis(workspace, STEEP).findings}
    assert get_analysis(workspace, STEEP, "paper")
    assert get_flight(workspace, STEEP).imported_at == imported_at
    assert len(list(workspace.root.glob("signals/*/*.parquet"))) == 5


def test_an_interrupted_reread_has_analysed_each_full_batch(workspace, monkeypatch):
    check(workspace, reread=True)
    for flight_id in (MAPPED, STEEP):
        channels = dict(load_flight(workspace, flight_id).channels)
        channels["altitude"] = replace(channels["altitude"], values=channels["altitude"].values + 9)
        write_signals(stored(workspace, "signals", flight_id), channels)
    monkeypatch.setattr(rebuilding, "_MOST_UNANALYSED", 1)
    damaged = {stored(workspace, "signals", flight_id) for flight_id in (MAPPED, STEEP)}

    def interrupt_after_the_first(_):
        if not all(path.exists() for path in damaged):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rebuilding.reread_flights(workspace, interrupt_after_the_first)
    assert sum(path.exists() for path in damaged) == 1
    assert all(get_analysis(workspace, flight_id) for flight_id in (MAPPED, STEEP))
    assert len(rebuilding.reread_flights(workspace, lambda _: None).replaced) == 1


def test_a_deleted_flight_of_the_same_file_stays_deleted(workspace, tmp_path):
    table = pd.concat([circuit(30), circuit(30).iloc[[-1] * 400], circuit(31)])
    table["Time (s)"] = np.arange(len(table))
    (tmp_path / "two.csv").write_bytes(as_csv(table))
    first, second = import_files(workspace, [tmp_path / "two.csv"]).flight_ids
    delete_flights(workspace, [first])
    rows, pitch = rows_in(workspace), load_flight(workspace, second).channels["pitch"].values
    store.remove(stored(workspace, "signals", second))
    assert [outcome for outcome, _ in outcomes(workspace)] == ["rebuilt"]
    np.testing.assert_array_equal(load_flight(workspace, second).channels["pitch"].values, pitch)
    assert rows_in(workspace) == rows


@harms
def test_a_lost_original_is_owned_up_to_until_its_file_is_imported(workspace, tmp_path, harm):
    original = stored(workspace, "original", STEEP)
    (tmp_path / "again.csv").write_bytes(original.read_bytes())
    harm(original)
    harm(stored(workspace, "signals", STEEP))
    for _ in range(2):
        (first, _), (second, message) = outcomes(workspace)
        assert (first, second, "original is lost too" in message) == ("lost", "lost", True)
    assert import_files(workspace, [tmp_path / "again.csv"]).flight_ids == [STEEP]
    assert outcomes(workspace) == []


def test_samples_that_need_a_deleted_profile_are_not_guessed_at(workspace):
    delete_profile(workspace, "Simulated logger")
    store.remove(stored(workspace, "signals", MAPPED))
    ((outcome, message),) = outcomes(workspace)
    assert (outcome, "No saved profile fits" in message) == ("lost", True)


@harms
@pytest.mark.parametrize("part", ["network.tflite", "parameters.npz"])
def test_a_damaged_model_scores_nothing_and_old_findings_stay(workspace, harm, part):
    before = get_analysis(workspace, STEEP)
    for path in workspace.root.glob(f"models/*/{part}"):
        harm(path)
    (failure,) = analyse_flights(workspace, [STEEP]).failures
    assert "cannot be read" in failure
    assert get_analysis(workspace, STEEP) == before
    assert [outcome for outcome, _ in outcomes(workspace)] == ["lost", "lost"]


@harms
def test_a_damaged_spin_trace_is_named(workspace, harm):
    harm(next(workspace.root.glob("spin/traces/*.data")))
    (defect,) = check(workspace).defects
    assert (defect.subject, defect.outcome) == ("Spin trace simulated-spin.csv", "lost")


def test_an_original_without_a_flight_is_named_and_kept(workspace):
    with store.writing(stray := workspace.store.original("ab" * 32)) as partial:
        partial.write_bytes(b"from before a return to an older catalog")
    assert [outcome for outcome, _ in outcomes(workspace)] == ["harmless"]
    assert stray.exists()


def test_flights_that_are_deleted_during_a_check_are_no_damage(workspace):
    doomed = [1, 2, 3, 4]

    def delete_one(progress):
        if doomed and progress.fraction:
            delete_flights(workspace, [doomed.pop()])

    assert check(workspace, delete_one).defects == []
    assert doomed == []


def test_a_damaged_catalog_is_told_and_not_acted_on(workspace):
    workspace.catalog.close()
    path = workspace.root / "catalog.sqlite"
    with closing(sqlite3.connect(path)) as catalog:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'findings'"
        (page,) = catalog.execute(query).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with pytest.raises(ForewarnError, match=r"malformed\. Restore a backup"):
        get_analysis(workspace, STEEP)
    ((outcome, message),) = outcomes(workspace)
    assert (outcome, "Restore a backup" in message) == ("lost", True)

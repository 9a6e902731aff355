import hashlib
import os
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.mapping import Choice
from forewarn.service.editing import delete_flights
from forewarn.service.fleet import list_flights, totals
from forewarn.service.flights import get_flight, load_channels
from forewarn.service.import_reports import list_reports
from forewarn.service.importing import import_files
from forewarn.service.mapping import (
    answer,
    discard_pending,
    list_pending,
    list_profiles,
    save_profile,
)

UNCLEAR = {"altitude": "Altitude (ft)", "airspeed": "Spd", "pitch": "Pitch (deg)"}


def outcomes(report):
    return [(entry.source, entry.outcome) for entry in report.entries]


def stored_files(workspace):
    return sorted(path.parts[-3] for path in workspace.root.glob("*/*/*") if path.is_file())


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_bad_file_is_named_and_the_rest_go_in(workspace, write_csv, tmp_path):
    folder = tmp_path / "logs"
    good = write_csv(folder / "b.csv")
    write_csv(folder / "c_parked.csv", rows=slice(40))
    (folder / "a.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (folder / "README.md").write_text("Flights of May")
    report = import_files(workspace, [folder, tmp_path / "absent.csv"])
    assert outcomes(report) == [
        ("README.md", "skipped"),
        ("a.csv", "failed"),
        ("b.csv", "imported"),
        ("c_parked.csv", "no_flight"),
        ("absent.csv", "failed"),
    ]
    assert [entry.source for entry in report.problems] == ["a.csv", "absent.csv"]
    assert "no such file" in report.problems[1].message
    assert not report.failed
    assert list_reports(workspace) == [report]

    original = get_flight(workspace, report.flight_ids[0]).original
    assert original == hashlib.sha256(good.read_bytes()).hexdigest()
    assert workspace.store.original(original).read_bytes() == good.read_bytes()
    assert stored_files(workspace) == ["originals", "signals"]


def test_an_archive_of_junk_is_a_failed_import(workspace, tmp_path):
    junk = {"photo.jpg": b"\xff\xd8\xff\xe0" + bytes(200), "empty.csv": b"", "readme.txt": b"Hello"}
    report = import_files(workspace, [zipped(tmp_path / "logs (1).zip", junk)])
    assert report.failed
    assert [entry.location for entry in report.problems] == [f"logs (1).zip/{n}" for n in junk]
    assert all(entry.message for entry in report.problems)
    (tmp_path / "nothing").mkdir()
    assert import_files(workspace, [tmp_path / "nothing"]).failed
    assert stored_files(workspace) == []


def test_copies_are_recognised_and_take_no_room(workspace, write_csv, tmp_path):
    first = write_csv(tmp_path / "first.csv")
    resaved = write_csv(tmp_path / "resaved.csv", separator=";")
    archive = zipped(tmp_path / "backup.zip", {"deep/other name.csv": first.read_bytes()})
    report = import_files(workspace, [first, first, resaved, archive])
    assert [entry.outcome for entry in report.entries] == ["imported", *["duplicate"] * 3]
    assert "flight 1 (first.csv)" in report.entries[3].message
    assert report.flight_ids == [1]
    assert stored_files(workspace) == ["originals", "signals"]


def test_imports_at_the_same_moment_add_each_flight_once(workspace, write_csv, tmp_path):
    paths = [write_csv(tmp_path / f"{number}.csv", number) for number in range(2)]
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: import_files(workspace, paths), range(3)))
    assert [sorted(report.flight_ids) for report in reports] == [[1, 2]] * 3
    assert stored_files(workspace) == ["originals"] * 2 + ["signals"] * 2


@pytest.fixture
def two_flights(write_csv, tmp_path):
    path = write_csv(tmp_path / "day.csv", 0)
    _, *later = write_csv(tmp_path / "later.csv", 1).read_text().splitlines()
    cells = (line.split(",", 1) for line in later)
    with path.open("a") as file:
        file.writelines(f"{float(time_s) + 20000},{rest}\n" for time_s, rest in cells)
    return path


def test_a_file_goes_in_whole_or_not_at_all(workspace, two_flights, monkeypatch):
    from forewarn.service import cataloguing

    def fail_on_the_second(session, staged, *others, add=cataloguing.add_flight):
        if staged.flight.start_s > 0:
            raise OSError(28, "No space left on device")
        return add(session, staged, *others)

    with monkeypatch.context() as patch:
        patch.setattr(cataloguing, "add_flight", fail_on_the_second)
        (entry,) = import_files(workspace, [two_flights]).entries
    assert (entry.outcome, entry.message) == ("failed", "No space left on device")
    assert (totals(workspace).flights, stored_files(workspace)) == (0, [])
    assert len(import_files(workspace, [two_flights]).flight_ids) == 2


def test_deleting_takes_the_original_with_its_last_flight(workspace, two_flights):
    first, second = import_files(workspace, [two_flights]).flight_ids
    delete_flights(workspace, [first])
    assert stored_files(workspace) == ["originals", "signals"]
    again = import_files(workspace, [two_flights]).flight_ids
    assert again == [second + 1, second]
    delete_flights(workspace, again)
    assert stored_files(workspace) == []


def test_importing_again_mends_damaged_signals(workspace, write_csv, tmp_path):
    path = write_csv(tmp_path / "flight.csv")
    (flight_id,) = import_files(workspace, [path]).flight_ids
    next(workspace.root.glob("signals/*/*")).write_bytes(b"damaged")
    with pytest.raises(ForewarnError, match="Import the flight's file again"):
        load_channels(workspace, flight_id)
    assert import_files(workspace, [path]).flight_ids == [flight_id]
    assert "airspeed" in load_channels(workspace, flight_id)
    assert stored_files(workspace) == ["originals", "signals"]


def test_a_type_given_later_replaces_only_a_provisional_one(workspace, write_csv, tmp_path):
    path = write_csv(tmp_path / "flight.csv")
    for type_name in (None, "Ours", "Theirs"):
        report = import_files(workspace, [path], type_name=type_name)
    assert [flight.type for flight in list_flights(workspace)] == ["Ours"]
    assert 'stays "Ours"' in report.entries[0].message


def test_a_workspace_inside_the_folder_is_not_imported(workspace, write_csv, tmp_path):
    write_csv(tmp_path / "flight.csv")
    for outcome in ("imported", "duplicate"):
        assert outcomes(import_files(workspace, [tmp_path])) == [("flight.csv", outcome)]


def test_a_name_that_is_not_text_is_imported(workspace, write_csv, tmp_path):
    path = write_csv(tmp_path / os.fsdecode(b"vol d'\xe9t\xe9.csv"))
    assert len(import_files(workspace, [path]).flight_ids) == 1


def test_a_zip_is_read_a_member_at_a_time(workspace, write_csv, tmp_path):
    flight = write_csv(tmp_path / "flight.csv").read_bytes()
    import_files(workspace, [tmp_path / "flight.csv"])
    archive = zipped(tmp_path / "many.zip", {f"{number}.csv": flight for number in range(60)})
    tracemalloc.start()
    report = import_files(workspace, [archive])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(report.entries) == 60
    assert peak < archive.stat().st_size / 4


class TestUnclearColumns:
    @pytest.fixture
    def waiting(self, workspace, write_csv, tmp_path):
        path = write_csv(tmp_path / "first.csv", headings=UNCLEAR)
        report = import_files(workspace, [path, path], type_name="Ours")
        assert outcomes(report) == [("first.csv", "needs_mapping")] * 2
        assert (len(report.problems), report.failed) == (2, False)
        path.unlink()
        (pending,) = list_pending(workspace)
        return pending

    def test_a_profile_lets_it_in_and_later_files_too(
        self, workspace, waiting, write_csv, tmp_path
    ):
        columns = waiting.preview.suggestions | {"Spd": Choice(variable="airspeed", unit="kt")}
        save_profile(workspace, waiting.preview.profile("Our logger", columns))
        assert outcomes(import_files(workspace, [], pending=True)) == [("first.csv", "imported")]
        assert list_pending(workspace) == []

        later = write_csv(tmp_path / "later.csv", 1, headings=UNCLEAR)
        assert outcomes(import_files(workspace, [later])) == [("later.csv", "imported")]
        assert [flight.type for flight in list_flights(workspace)] == ["Ours", "Ours"]
        assert 250 < load_channels(workspace, 2)["airspeed"].values.max() < 330

    def test_a_lost_one_does_not_stop_the_others(self, workspace, waiting, write_csv, tmp_path):
        columns = waiting.preview.suggestions | {"Spd": Choice(variable="airspeed", unit="kt")}
        save_profile(workspace, waiting.preview.profile("Our logger", columns))
        next(workspace.root.glob("originals/*/*")).unlink()
        report = import_files(workspace, [write_csv(tmp_path / "other.csv", 1)], pending=True)
        assert outcomes(report) == [("first.csv", "failed"), ("other.csv", "imported")]

    def test_a_doubt_is_never_answered_for_the_user(self, workspace, waiting):
        for answers, message in (
            ([], "still needs an answer"),
            (["Speed=airspeed:kt"], "column of"),
        ):
            with pytest.raises(ForewarnError, match=message):
                answer(waiting.preview, "Ours", answers, None)
        assert list_profiles(workspace) == []

    def test_a_discarded_file_is_gone(self, workspace, waiting):
        discard_pending(workspace, waiting.id)
        assert (list_pending(workspace), stored_files(workspace)) == ([], [])


def test_an_import_clears_away_what_a_killed_one_left(workspace, write_csv, tmp_path):
    files, path = workspace.store, write_csv(tmp_path / "a.csv")
    import_files(workspace, [path])
    needed = {*files.root.glob("signals/*/*"), *files.root.glob("originals/*/*")}
    being_written = files.signals("cd")
    left = {files.signals("ab"), files.scores("ab"), files.original("ab").with_name(".a.partial")}
    for file in (*left, being_written):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for file in {*needed, *left, files.root / ".swept"}:
        os.utime(file, (0, 0))
    import_files(workspace, [path])
    assert set(files.root.glob("*/*/*")) == needed | {being_written}

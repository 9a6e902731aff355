"""Every real recording, imported together with no configuration."""

import zipfile
from collections import defaultdict

import pytest

from forewarn.service.analysis import analyse_flights
from forewarn.service.findings import get_analysis
from forewarn.service.fleet import list_flights
from forewarn.service.importing import import_files
from forewarn.service.workspace import Workspace

FOLDERS = ("a320", "alfa", "dashlink", "dynon", "garmin", "ngafid", "ntsb")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    opened = Workspace(tmp_path_factory.mktemp("real"))
    yield opened
    opened.catalog.close()


@pytest.fixture(scope="module")
def report(fleet, data):
    return import_files(fleet, [data / folder for folder in FOLDERS])


def test_each_goes_in_and_none_is_taken_for_another(report):
    assert report.problems == []
    outcomes = defaultdict(list)
    for entry in report.entries:
        outcomes[entry.outcome].append(entry.source)
    assert outcomes.keys() == {"imported", "no_flight", "skipped"}
    assert outcomes["no_flight"] == [
        "skyview_ground.csv",
        "log_190413_161856_LFQA.csv",
        "log_190429_095923______.csv",
    ]
    assert (len(outcomes["imported"]), len(report.flight_ids)) == (89, 90)


def test_extracts_that_name_no_type_sort_themselves_by_aircraft(fleet, report):
    type_of = {flight.id: flight.type for flight in list_flights(fleet)}
    types = [
        {type_of[e.flight_ids[0]] for e in report.entries if f"ngafid/{name}.zip" in e.location}
        for name in ("c172", "pa28", "pa44", "untyped")
    ]
    assert [len(names) for names in types] == [1, 1, 1, 1]
    assert len(set.union(*types)) == 4


def test_one_flight_of_each_type_gets_an_answer_without_a_model(fleet, report):
    ids = list({flight.type: flight.id for flight in list_flights(fleet)}.values())
    assert analyse_flights(fleet, ids).failures == []
    for flight_id in ids:
        precursors, *rules = get_analysis(fleet, flight_id).coverage
        assert not precursors.assessed
        assert any(check.assessed for check in rules)
        assert all(check.reason for check in rules if not check.assessed)


@pytest.mark.parametrize(
    ("archive", "member"),
    [("garmin/pa46.zip", "log_171101_101117_EGTF.csv"), ("ngafid/c172.zip", "c172_file_6.csv")],
)
def test_a_copy_saved_again_is_recognised(fleet, report, data, tmp_path, archive, member):
    with zipfile.ZipFile(data / archive) as opened:
        lines = opened.read(member).decode("latin-1").splitlines()
    trimmed = (",".join(cell.strip() for cell in line.split(",")) for line in lines)
    (copy := tmp_path / "Copy of flight.csv").write_text("\r\n".join(trimmed), "latin-1")
    (entry,) = import_files(fleet, [copy]).entries
    original = next(e for e in report.entries if e.source == member)
    assert (entry.outcome, entry.flight_ids) == ("duplicate", original.flight_ids)

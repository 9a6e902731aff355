import pytest

from forewarn.db.tables.flights import FlightRow
from forewarn.service.access import Actor
from forewarn.service.analysis import analyse_flights
from forewarn.service.findings import get_analysis, replace_findings


@pytest.fixture
def plant(workspace):
    """Stands in for an analysis that finds just these, and gives their ids by start."""

    def analyse(flight_id, *findings):
        if get_analysis(workspace, flight_id) is None:
            assert not analyse_flights(workspace, [flight_id]).failures
        coverage = get_analysis(workspace, flight_id).coverage
        with workspace.catalog.writing() as session:
            flight = session.get(FlightRow, flight_id)
            replace_findings(session, flight, "default", findings, coverage)
        return [finding.id for finding in get_analysis(workspace, flight_id).findings]

    return analyse


@pytest.fixture
def flight(add, recordings):
    return add(recordings[0], span=(0, 1500))


@pytest.fixture
def people(workspace):
    return [workspace.acting_as(Actor(name, "investigator")) for name in ("first", "second")]

from datetime import datetime, timedelta

import pytest
from sqlalchemy import insert, select, update

from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.findings import Finding
from forewarn.service.access import Actor, ForbiddenError
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_finding, annotate_span
from forewarn.service.findings import get_analysis, replace_findings
from forewarn.service.groups import find_type
from forewarn.service.risk.fleet_findings import confirmed_findings, fleet_trend
from forewarn.service.rules import get_rules, save_rules


def finding(start_s, kind="precursor"):
    return Finding(kind, start_s, start_s + 20, start_s + 1, "low", ("pitch",), "Pitch rose.")


@pytest.fixture
def findings(workspace, add, recordings):
    """Jets: 5 in January, of which one has three episodes, and 10 in March. Props: 2 in March."""
    jet = add(recordings[0], span=(0, 1500), started=datetime(2023, 1, 9))
    prop = add(recordings[1], "Prop", span=(0, 1500), started=datetime(2023, 3, 9))
    analyse_flights(workspace, [jet, prop])
    with workspace.catalog.writing() as session:
        for flight_id in (jet, prop):
            replace_findings(session, session.get(FlightRow, flight_id), "default", [], [])
        session.flush()
        rows = session.execute(select(FlightRow.__table__).order_by(FlightRow.id)).mappings()
        jets, props = ({name: v for name, v in row.items() if name != "id"} for row in rows)
        march = jets | {"flown_at": datetime(2023, 3, 5)}
        unknown = march | {"status": "not_analysed", "episode_count": None, "awaiting_count": None}
        session.execute(insert(FlightRow), [*[jets] * 4, *[march] * 10, unknown, props])
        planted = [finding(600), finding(605, "stall"), finding(800), finding(1000)]
        replace_findings(session, session.get(FlightRow, jet), "default", planted, [])
    return [one.id for one in get_analysis(workspace, jet).findings]


def test_a_backlog_shows_beside_what_is_confirmed_once_an_episode(workspace, findings):
    waiting = fleet_trend(workspace).months[0]
    assert (waiting.confirmed, waiting.unreviewed_rate, waiting.share_reviewed) == (0, 600, 0)

    rating = {"category": "weather", "severity": "B", "likelihood": 3}
    for verdict, waiting in (("follow_up", 3), ("confirmed", 2)):
        for one in findings[:2]:  # of one episode
            annotate_finding(workspace, one, verdict=verdict, **rating)
            assert fleet_trend(workspace).overall.unreviewed == waiting
    annotate_finding(workspace, findings[2], verdict="false_alarm")
    annotate_finding(workspace, findings[3], verdict="follow_up")
    trend = fleet_trend(workspace)
    january, february, march = trend.months
    assert (january.confirmed_rate.value, january.index_rate) == (200, 2000)
    assert (january.unreviewed_rate, january.share_reviewed) == (200, pytest.approx(2 / 3))
    assert (february.flights, february.confirmed_rate) == (0, None)
    assert (march.flights, march.not_analysed, march.confirmed_rate.value) == (12, 1, 0)
    assert (trend.matrix, trend.overall.categories) == ({"3B": 1}, {"weather": 1})

    props = fleet_trend(workspace, find_type(workspace, "Prop").id).overall
    assert (props.flights, props.confirmed_rate.value) == (2, 0)
    assert fleet_trend(workspace, category="mechanical").overall.confirmed_rate.value == 0
    assert len(confirmed_findings(workspace, category="weather", month="2023-01", cell="3B")) == 1
    assert confirmed_findings(workspace, month="2023-03") == []


def test_undated_flights_stand_apart_and_one_not_analysed_is_in_no_rate(workspace, findings):
    annotate_finding(workspace, findings[0], verdict="confirmed")
    with workspace.catalog.writing() as session:
        session.get(FlightRow, 1).date_doubtful = True
        session.get(FlightRow, 2).flown_at = None
        unknown = session.scalar(select(FlightRow.id).filter_by(status="not_analysed"))
    annotate_span(workspace, unknown, 600, 610, verdict="confirmed")
    assert [(m.month, m.flights, m.confirmed) for m in fleet_trend(workspace).months] == [
        ("2023-01", 4, 0),
        ("2023-02", 0, 0),
        ("2023-03", 11, 0),
        ("undated", 2, 1),
    ]
    assert [one.flight.id for one in confirmed_findings(workspace, month="undated")] == [1]
    reported = fleet_trend(workspace, until="2023-01").months
    assert [(m.month, m.confirmed) for m in reported] == [("2023-01", 0), ("undated", 1)]


def test_a_manager_gets_no_flight_and_no_group_that_points_to_one(workspace, findings):
    manager = workspace.acting_as(Actor("Manager", "manager"))
    trend = fleet_trend(manager)
    assert ([month.flights for month in trend.months], trend.withheld) == ([5, 0, 10], 2)
    assert fleet_trend(manager, find_type(workspace, "Prop").id).months == []
    with pytest.raises(ForbiddenError):
        confirmed_findings(manager)


def test_edited_rules_and_a_new_model_are_marked_on_the_trend(workspace, findings):
    jet = find_type(workspace, "Jet").id
    rules = get_rules(workspace, jet)
    save_rules(workspace, jet, rules)
    assert fleet_trend(workspace).changes == []
    save_rules(workspace, jet, rules.model_copy(update={"rules": rules.rules[1:]}))
    model = {"scope": "type", "aircraft_class": "jet", "simulated": False, "method": "default"}
    model |= {"seed": 0, "automatic": True, "files": "", "flight_ids": [], "flight_count": 5}
    with workspace.catalog.writing() as session:
        for version in (1, 2):
            row = ModelRow(type_id=jet, version=version, variables=[], validation_rmse=1, **model)
            session.add(row)
        session.flush()
        march = update(FlightRow).where(FlightRow.flown_at > datetime(2023, 3, 1))
        session.execute(march.values(imported_at=row.trained_at + timedelta(seconds=1)))
    assert [(change.month, change.text) for change in fleet_trend(workspace).changes] == [
        ("2023-01", "Jet: rules edited"),
        ("2023-01", "Jet: model version 2"),
    ]

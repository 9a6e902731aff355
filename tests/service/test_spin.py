from dataclasses import replace

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.model import default_model
from forewarn.engine.spin.trace import COLUMNS
from forewarn.service.access import Actor
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_finding
from forewarn.service.demo import store_demo
from forewarn.service.findings import get_analysis
from forewarn.service.fleet import list_flights
from forewarn.service.groups import Group
from forewarn.service.rules import get_rules, save_rules
from forewarn.service.spin import flights, models, uploads
from forewarn.service.workspace import Workspace


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("spin"))
    store_demo(workspace, size=3)
    listed = list_flights(workspace)
    analyse_flights(workspace, [flight.id for flight in listed])
    return workspace, listed[0].type_id


def events_of(fleet, **options):
    workspace, type_id = fleet
    forecaster = flights.forecaster_for(workspace, type_id, **options)
    answers = flights.ask_events(
        workspace, flights.list_events(workspace, Group(type_id)), forecaster
    )
    return {event.finding.rule: event for event in answers}


def test_a_stall_is_forecast_to_the_ground_and_a_spiral_is_a_what_if(fleet):
    events = events_of(fleet)
    stall, spiral = events["stall"].answer, events["upset_bank"].answer
    assert (stall.what_if, spiral.what_if) == (False, True)
    assert len(stall.inputs) == 9
    assert list(spiral.inputs) == ["altitude_ft", "eas_kt"]
    for answer, event in ((stall, events["stall"]), (spiral, events["upset_bank"])):
        assert answer.forecast.time_s[0] == pytest.approx(event.finding.raised_s, abs=0.5)
        assert answer.forecast.altitude_ft[0] == pytest.approx(
            answer.inputs["altitude_ft"][0], abs=30
        )
        assert "not your aircraft" in answer.caveat
    assert (
        stall.forecast.lower_ft.min() == stall.forecast.altitude_ft[-1] == stall.ground.altitude_ft
    )
    # All of its 96 kt would buy 410 ft.
    assert stall.forecast.upper_ft.max() < stall.forecast.altitude_ft[0] + 420
    assert stall.forecast.time_to_recover(stall.floor_ft(2000)).expected_s is None
    assert spiral.forecast.time_to_recover(spiral.floor_ft(2000)).expected_s > 0


def test_a_refusal_speaks_at_the_aircrafts_size(fleet):
    answer = events_of(fleet, wingspan_ft=300)["stall"].answer
    assert answer.forecast is None
    assert "no flaps, and at a span of 300 ft" in answer.refusal


def test_a_report_gets_the_figures_with_their_caveat(fleet):
    event = events_of(fleet)["stall"]
    statement = flights.state_finding(fleet[0], event.flight.id, event.finding)
    assert statement.figures[2].value == "Too late"
    assert "not your aircraft" in statement.text
    assert "given the lift to fly at" in statement.text
    other = replace(event.finding, kind="exceedance")
    assert flights.state_finding(fleet[0], event.flight.id, other) is None


def test_an_upload_is_nameless_to_an_analyst_and_refused_once_damaged(fleet):
    workspace, rows = fleet[0], (",".join(COLUMNS), "0" + ",1" * 9, "1" + ",1" * 9)
    key = uploads.add_upload(workspace, "N123AB.csv", "\n".join(rows).encode())
    analyst = workspace.acting_as(Actor("analyst", "analyst"))
    assert uploads.open_upload(workspace, key).source == "N123AB.csv"
    assert uploads.open_upload(analyst, key).source == f"Trace {key[:6]}"
    next(workspace.root.rglob(f"{key}.data")).unlink()
    with pytest.raises(ForewarnError, match="damaged"):
        uploads.open_upload(workspace, key)
    next(workspace.root.rglob(f"{key}.name")).write_bytes(b"\xff")
    with pytest.raises(ForewarnError, match="damaged"):
        uploads.open_upload(workspace, key)


def test_only_a_curator_removes_an_upload(fleet):
    workspace, rows = fleet[0], (",".join(COLUMNS), "0" + ",2" * 9, "1" + ",2" * 9)
    key = uploads.add_upload(workspace, "spin.csv", "\n".join(rows).encode())
    with pytest.raises(ForewarnError):
        uploads.delete_upload(workspace.acting_as(Actor("investigator", "investigator")), key)
    assert key in uploads.list_uploads(workspace)
    uploads.delete_upload(workspace.acting_as(Actor("analyst", "analyst")), key)
    assert key not in uploads.list_uploads(workspace)


def test_only_the_events_asked_for_are_answered(fleet):
    workspace, type_id = fleet
    asked = flights.list_events(workspace, Group(type_id))[1:3]
    answers = flights.ask_events(workspace, asked, flights.forecaster_for(workspace, type_id))
    assert {(one.flight.id, one.finding.id) for one in answers} == set(asked)


def test_a_false_alarm_is_left_out(fleet):
    finding = events_of(fleet)["upset_nose_down"].finding
    annotate_finding(fleet[0], finding.id, verdict="false_alarm")
    assert "upset_nose_down" not in events_of(fleet)


def test_a_kept_wingspan_is_used_and_leaves_the_analyses_current(fleet):
    workspace, type_id = fleet
    flights.save_wingspan(workspace, type_id, 94.5)
    assert flights.forecaster_for(workspace, type_id).wingspan_ft == 94.5
    assert not get_analysis(workspace, 1).out_of_date
    save_rules(workspace, type_id, None)


@pytest.mark.parametrize("aircraft_class", ["light", "uav"])
def test_other_classes_get_a_figure_only_from_their_own_model(fleet, aircraft_class):
    workspace, type_id = fleet
    rules = get_rules(workspace, type_id).model_copy(update={"aircraft_class": aircraft_class})
    save_rules(workspace, type_id, rules)
    with pytest.raises(ForewarnError, match="several times wrong"):
        flights.forecaster_for(workspace, type_id, wingspan_ft=90)
    own = replace(default_model(), card=replace(default_model().card, simulated=False))
    models.keep_model(workspace, "default", aircraft_class, own)
    forecaster = flights.forecaster_for(workspace, type_id, aircraft_class)
    assert forecaster.scale.length == 1
    assert "your own traces" in forecaster.caveat
    for name, cause in ((aircraft_class, "already"), ("../up", "cannot name")):
        with pytest.raises(ForewarnError, match=cause):
            models.keep_model(workspace, "default", name, own)
    save_rules(workspace, type_id, None)

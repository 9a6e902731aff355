"""Similar findings, the band of a phase, and overlays."""

from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import Engine, event, insert, select

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.findings import Finding
from forewarn.service.access import Actor, ForbiddenError
from forewarn.service.annotating import annotate_finding
from forewarn.service.findings import replace_findings
from forewarn.service.flights import get_flight, load_channels
from forewarn.service.overlays import align
from forewarn.service.phase_bands import phase_band
from forewarn.service.similar import similar_findings

SLOW = Finding("precursor", 900, 930, 910, "medium", ("airspeed", "pitch"), "30 kt below expected")


@pytest.fixture
def fly(add, recordings):
    """The same flight again, by another aircraft, and so many knots faster."""
    names = iter(range(1000))

    def catalogue(faster_kt=0, plan="AAAA-BBBB", **changes):
        kept = ("altitude", "airspeed", "ground_speed", "on_ground", "heading")
        channels = {name: recordings[0].channels[name] for name in kept}
        speed = channels["airspeed"]
        channels["airspeed"] = replace(speed, values=speed.values + faster_kt)
        recording = replace(recordings[0], channels=channels, aircraft=f"N{next(names)}")
        return add(recording, plan=plan, **changes)

    return catalogue


@pytest.fixture
def found(workspace):
    def store(flight_id, *findings):
        with workspace.catalog.writing() as session:
            replace_findings(session, session.get(FlightRow, flight_id), "default", findings, [])
            return session.scalar(select(FindingRow.id).filter_by(flight_id=flight_id).limit(1))

    return store


def phase_of(workspace, flight_id, name):
    return next(one for one in get_flight(workspace, flight_id).phases if one.name == name)


def test_the_likest_come_first_with_their_verdicts_and_one_from_each_flight(workspace, fly, found):
    own = found(fly(), SLOW, replace(SLOW, start_s=1000, end_s=1030))
    swapped = found(fly(), replace(SLOW, variables=("pitch", "airspeed")))
    twin = found(fly(), SLOW, replace(SLOW, start_s=1000, end_s=1010))
    too_fast = found(fly(), replace(SLOW, summary="30 kt above expected"))
    found(fly(), replace(SLOW, kind="exceedance"))
    found(fly(), replace(SLOW, variables=("egt_1",)))
    found(fly(simulated=True, type="Simulated jet"), SLOW)
    annotate_finding(workspace, twin, verdict="false_alarm")

    likes = similar_findings(workspace, own)
    assert [(one.id, one.verdict) for one in likes] == [
        (twin, "false_alarm"),
        (swapped, None),
        (too_fast, None),
    ]
    assert likes[0].likeness == pytest.approx(1)
    as_analyst = similar_findings(workspace.acting_as(Actor("Ana", "analyst")), own)
    assert likes[0].flight.source not in repr(as_analyst)


def test_another_engine_is_alike_and_another_rule_is_not(workspace, fly, found):
    hot = Finding("exceedance", 900, 930, 910, "low", ("egt_1",), "Hot.", "egt")
    own = found(fly(), hot)
    other_engine = found(fly(), replace(hot, variables=("egt_3",)))
    found(fly(), replace(hot, rule="egt_split"))
    assert [one.id for one in similar_findings(workspace, own)] == [other_engine]


def test_the_search_does_not_grow_with_the_fleet_and_still_finds_an_old_verdict(
    workspace, database, fly, found
):
    own, old, crowded = found(fly(), SLOW), found(fly(), SLOW), fly()
    annotate_finding(workspace, old, verdict="confirmed")
    copied = [column for column in FindingRow.__table__.c if column.name != "id"]
    found(crowded, SLOW)

    def steps_after_doubling(times):
        """Of SQLite's virtual machine, which no busy moment can change."""
        with workspace.catalog.writing() as session:
            for _ in range(times):
                rows = select(*copied).where(FindingRow.flight_id == crowded)
                session.execute(insert(FindingRow).from_select(copied, rows))
        steps = []

        def count(connection, *_):
            if database == "sqlite":
                connection.connection.set_progress_handler(lambda: steps.append(1), 100)

        event.listen(Engine, "before_cursor_execute", count)
        assert similar_findings(workspace, own)[0].id == old
        event.remove(Engine, "before_cursor_execute", count)
        return len(steps)

    few, many = steps_after_doubling(9), steps_after_doubling(5)
    assert many <= 1.2 * few
    assert few or database != "sqlite"


def test_a_band_is_of_the_same_phase_of_the_plans_other_flights(workspace, fly):
    own = fly(faster_kt=-9)
    for faster_kt in (0, 4, 8):
        fly(faster_kt)
    fly(12, plan="AAAA-CCCC")
    climb = phase_of(workspace, own, "climb")

    band = phase_band(workspace, own, climb.start_s + 5, "airspeed")
    speed = load_channels(workspace, own, ["airspeed"])["airspeed"]
    above = band.percentiles - np.interp(band.time_s, speed.time_s, speed.values)
    assert (band.phase, band.plan, band.flights) == (climb, "AAAA-BBBB", 3)
    assert band.usual_s == pytest.approx(climb.end_s - climb.start_s, abs=5)
    np.testing.assert_allclose(np.nanmedian(above, axis=1), [9.4, 11, 13, 15, 16.6], atol=0.3)


def test_the_type_stands_in_for_a_rare_plan_and_too_few_flights_give_no_band(workspace, fly):
    own = fly(plan="AAAA-CCCC")
    fly(), fly()
    with pytest.raises(ForewarnError, match="has 2 such flights"):
        phase_band(workspace, own, 900, "airspeed")
    fly()
    assert phase_band(workspace, own, 900, "airspeed").plan is None
    with pytest.raises(ForewarnError, match="has 0 such flights"):
        phase_band(workspace, own, 900, "pitch")
    with pytest.raises(ForewarnError, match="no percentiles"):
        phase_band(workspace, own, 900, "heading")


def test_flights_meet_on_the_moment_asked_for_or_not_at_all(workspace, add, recordings, fly, found):
    one, two = fly(), add(recordings[1])
    own, other = (get_flight(workspace, flight).summary for flight in (one, two))
    assert other.liftoff_s + align(workspace, one, two, "lift-off").shift_s == own.liftoff_s
    landing = align(workspace, one, two, "touch-down")
    assert other.touchdown_s + landing.shift_s == pytest.approx(own.touchdown_s)
    pair = found(one, SLOW), found(two, replace(SLOW, start_s=850))
    assert align(workspace, one, two, pair).shift_s == 50

    with pytest.raises(ForewarnError, match="is gone"):
        align(workspace, one, two, pair[::-1])
    with pytest.raises(ForewarnError, match="other flight’s recording holds no touch-down"):
        align(workspace, one, fly(span=(0, own.liftoff_s + 600)), "touch-down")
    with pytest.raises(ForbiddenError):
        align(workspace.acting_as(Actor("Max", "manager")), one, two, "lift-off")

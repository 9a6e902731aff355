"""Every ground-truth table of the real recordings, within its own tolerances."""

from datetime import datetime

import pytest

from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.phases import find_phases


def since_start(recording, time_of_day):
    started = recording.started.replace(tzinfo=None)
    moment = datetime.combine(started, datetime.strptime(time_of_day, "%H:%M:%S").time())
    return (moment - started).total_seconds()


def test_dashlink(recordings, truth):
    rows = truth("dashlink", "Lift-off")
    assert len(rows) == 5
    for row in rows:
        (flight,) = find_flights(recordings("dashlink")[row["File"]])
        assert (flight.origin, flight.destination) == (row["From"], row["To"])
        assert flight.liftoff_s == pytest.approx(float(row["Lift-off"]), abs=1)
        assert flight.touchdown_s == pytest.approx(float(row["Touch-down"]), abs=1)
        assert (flight.aircraft_class, len(flight.airborne)) == ("transport", 1)
        names = [phase.name for phase in find_phases(flight)]
        assert names[:3] == ["taxi", "take-off", "climb"]
        assert names[-3:] == ["approach", "landing", "taxi"]
        assert {"cruise", "descent"} <= set(names)


def test_garmin(recordings, truth):
    rows = truth("garmin", "Landings")
    assert len(rows) == 19
    for row in rows:
        recording = recordings("garmin")[row["File"]]
        flights = find_flights(recording)
        if row["Origin"] == "none":
            assert not flights
            continue
        (flight,) = flights
        assert (flight.origin, flight.destination) == (row["Origin"], row["Destination"])
        assert flight.aircraft_class == "light"
        for found_s, column in (
            (flight.liftoff_s, "First lift-off"),
            (flight.touchdown_s, "Last touch-down"),
        ):
            assert found_s == pytest.approx(since_start(recording, row[column]), abs=30), row
        assert flight.airborne_s == pytest.approx(float(row["Airborne s"]), rel=0.05, abs=60), row
        counts = [int(count) for count in row["Landings"].split("-")]
        assert counts[0] <= len(flight.airborne) <= counts[-1], row
        assert [phase.name for phase in find_phases(flight)].count("landing") == len(
            flight.airborne
        )


def test_ngafid(recordings, truth):
    rows = truth("ngafid", "First airborne row")
    assert len(rows) == 34
    for row in rows:
        (flight,) = find_flights(recordings("ngafid")[row["File"]])
        if first := int(row["First airborne row"]):
            assert flight.liftoff_s == pytest.approx(first, abs=30), row
        else:
            assert (flight.liftoff_s, flight.airborne[0][0]) == (None, 0)
        assert flight.touchdown_s == pytest.approx(int(row["Last airborne row"]), abs=30), row
        assert flight.airborne_s == pytest.approx(int(row["Airborne s"]), rel=0.05), row
        assert (flight.aircraft_class, flight.plan) == ("light", None)


def test_two_test_flights_with_a_gap_between_and_a_crash(recordings):
    recording = recordings("ntsb")["486142.csv"]
    normal, fatal = find_flights(recording)
    clock_s = recording.recorder_start_s
    assert normal.liftoff_s + clock_s == pytest.approx(33985.8, abs=0.5)
    assert (normal.origin, normal.destination, normal.touchdown_s) == ("KROW", None, None)
    assert normal.airborne[0][1] == pytest.approx(80)
    assert (normal.end_s, fatal.start_s) == pytest.approx((80, 465), abs=0.01)
    # After the impact the gear switches and the radio altimeter say that it flies on.
    assert fatal.airborne == (pytest.approx((34431 - clock_s, 34440 - clock_s), abs=0.5),)
    assert (fatal.origin, fatal.aircraft_class) == ("KROW", "transport")


def test_a_take_off_with_no_position(recordings):
    recording = recordings("ntsb")["486144.csv"]
    (flight,) = find_flights(recording)
    assert flight.liftoff_s + recording.recorder_start_s == pytest.approx(48796.2, abs=0.5)
    assert (flight.origin, flight.touchdown_s) == (None, None)


def test_a_flight_with_no_altitude(recordings):
    recording = recordings("ntsb")["570991.xlsx"]
    (flight,) = find_flights(recording)
    assert flight.liftoff_s + recording.recorder_start_s == pytest.approx(144116.7, abs=1)
    assert flight.touchdown_s + recording.recorder_start_s == pytest.approx(146967.2, abs=1)
    names = [phase.name for phase in find_phases(flight)]
    assert names == ["taxi", "take-off", "airborne", "landing", "taxi"]


def test_a_recording_of_the_airborne_part_alone(recordings):
    (recording,) = recordings("a320").values()
    (flight,) = find_flights(recording)
    assert (flight.aircraft_class, flight.liftoff_s) == ("transport", None)
    assert flight.airborne_s == pytest.approx(11807, abs=5)
    names = [phase.name for phase in find_phases(flight)]
    assert names[0] == "climb"
    assert "taxi" not in names


def test_a_parked_aircraft_whose_gps_altitude_wanders(recordings):
    (recording,) = recordings("dynon").values()
    assert find_flights(recording) == []


def test_drones_are_airborne_throughout_even_with_a_dead_pitot(recordings, truth):
    rows = truth("alfa", "Duration s")
    assert len(rows) == 29
    for row in rows:
        (flight,) = find_flights(recordings("alfa")[f"{row['Sequence']}.zip"])
        assert (flight.aircraft_class, flight.liftoff_s, flight.touchdown_s) == ("uav", None, None)
        assert flight.airborne_s == pytest.approx(float(row["Duration s"]), abs=1)

from itertools import pairwise

import pytest

from forewarn.engine.flight.airports import airport, nearest_airport
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.phases import find_phases, phase_at

from ..recordings import small_fleet


def test_phases_cover_each_flight_without_a_hole(recordings):
    for folder in ("garmin", "ngafid", "ntsb", "alfa"):
        for recording in recordings(folder).values():
            for flight in find_flights(recording):
                phases = find_phases(flight)
                assert (phases[0].start_s, phases[-1].end_s) == (flight.start_s, flight.end_s)
                assert all(phase.start_s < phase.end_s for phase in phases), recording.source
                assert all(a.end_s == b.start_s and a.name != b.name for a, b in pairwise(phases))


def test_the_phases_of_a_flight_that_goes_around():
    demo = small_fleet()[-1]
    (flight,) = find_flights(demo.recording)
    phases = find_phases(flight)
    assert phase_at(phases, flight.liftoff_s - 15) == "take-off"
    assert phase_at(phases, demo.event.stall_warning_s) == "approach"
    assert phase_at(phases, demo.event.stall_warning_s + 70) == "climb"
    assert phase_at(phases, flight.touchdown_s - 60) == "approach"
    assert phase_at(phases, flight.touchdown_s + 10) == "landing"
    assert phase_at(phases, flight.end_s + 1) is None


def test_airports_by_code_and_position():
    minneapolis = airport("kmsp")
    assert minneapolis.elevation_ft == pytest.approx(841, abs=3)
    assert nearest_airport(44.89, -93.24) == minneapolis
    assert airport("ZZZZ") is None
    assert nearest_airport(0, 0.35) is None


def test_the_nearest_airport_across_the_date_line():
    assert nearest_airport(-16.69, 179.99, within_km=20).code == "NFNM"


def test_a_runway_end_belongs_to_the_larger_airport_and_the_strip_beside_it_to_itself():
    larger, strip = airport("KGUS"), airport("54II")
    between_them = 0.45 * larger.latitude + 0.55 * strip.latitude
    assert nearest_airport(between_them, strip.longitude) == larger
    assert nearest_airport(strip.latitude, strip.longitude) == strip

"""The causal tracker: prompt, close to hindsight, and blind to how the samples are cut up."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.engine.flight.airborne import AirborneTracker
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights

OPTIONAL = ("on_ground", "radio_height", "altitude", "airspeed", "ground_speed", "pitch")


def track(channels, aircraft_class, cuts=()):
    tracker, edges = AirborneTracker(aircraft_class), [-math.inf, *sorted(cuts), math.inf]
    parts = [
        tracker.push(between(channels, *edges[n : n + 2]), edges[n + 1])
        for n in range(len(edges) - 1)
    ]
    return np.concatenate([p.time_s for p in parts]), np.concatenate([p.values for p in parts])


@pytest.fixture(scope="module")
def circuits(recordings):
    return between(recordings("garmin")["log_180801_114937_KGFK.csv"].channels, 500, 1600)


@pytest.fixture(scope="module")
def at_once(circuits):
    return track(circuits, "light")


@given(cuts=st.lists(st.floats(0, 1), max_size=25), lacking=st.sets(st.sampled_from(OPTIONAL)))
def test_chunking_changes_nothing(simulated, without, cuts, lacking):
    channels = without(simulated, *lacking).channels
    cuts = [share * channels["roll"].time_s[-1] for share in cuts]
    np.testing.assert_array_equal(track(channels, "transport", cuts), track(channels, "transport"))


@settings(max_examples=8)
@given(step_s=st.floats(7, 200))
def test_chunking_changes_nothing_on_touch_and_goes(circuits, at_once, step_s):
    cuts = np.arange(500, 1600, step_s)
    np.testing.assert_array_equal(track(circuits, "light", cuts), at_once)


@given(end_s=st.floats(510, 1600))
def test_no_state_depends_on_a_later_sample(circuits, at_once, end_s):
    _, early = track(between(circuits, 0, end_s), "light")
    np.testing.assert_array_equal(early, at_once[1][: len(early)])


def test_it_is_prompt_at_the_fatal_lift_off_and_stays_down_after_the_impact(recordings):
    time_s, state = track(recordings("ntsb")["486142.csv"].channels, "transport")
    airborne_s = time_s[(state == 1) & (time_s > 465)]
    assert (airborne_s[0], airborne_s[-1]) == pytest.approx((501, 510), abs=0.5)


@pytest.mark.parametrize(("folder", "within_s"), [("dashlink", 1), ("garmin", 45), ("ngafid", 20)])
def test_it_differs_from_hindsight_only_around_lift_off_and_touch_down(
    recordings, folder, within_s
):
    for recording in recordings(folder).values():
        for flight in find_flights(recording):
            time_s, state = track(flight.channels, flight.aircraft_class)
            edges = np.ravel(flight.airborne)
            differing_s = time_s[state != edges.searchsorted(time_s, "right") % 2]
            assert len(differing_s) < 0.04 * 2 * flight.airborne_s, recording.source
            far = np.abs(differing_s[:, None] - edges).min(axis=1, initial=math.inf) > within_s
            assert not far.any(), (recording.source, differing_s[far])

import base64
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forewarn.dashboard.clocks import ELAPSED, clocks_of
from forewarn.dashboard.figures.heat_map import heat_map_row
from forewarn.dashboard.figures.thinning import COLUMNS, thin
from forewarn.dashboard.figures.traces import variable_row
from forewarn.dashboard.figures.track import track_map
from forewarn.dashboard.readout import sample_at
from forewarn.dashboard.wording import clock
from forewarn.engine.flight.channel import Channel
from forewarn.engine.precursors.scores import Scores


def unpacked(array):
    return np.frombuffer(base64.b64decode(array["bdata"]), array["dtype"])


def channel_of(values, rate_hz=1.0, unit=""):
    return Channel(np.arange(len(values)) / rate_hz, np.asarray(values, float), rate_hz, unit)


@given(st.integers(0, 2**32 - 1), st.integers(3_000, 200_000))
def test_thinning_keeps_peaks_and_gaps_even_side_by_side(seed, count):
    random = np.random.default_rng(seed)
    values = random.normal(size=count)
    gap = random.integers(1, count - 300)
    values[gap : gap + 240] = np.nan
    values[gap - 1], values[gap + 245] = 50, -50
    channel = channel_of(values, 8)
    time_s, drawn = thin(channel, (0, count / 8))

    assert len(drawn) < 3 * COLUMNS
    assert (np.nanmax(drawn), np.nanmin(drawn)) == (50, -50)
    (broken,) = np.flatnonzero(np.isnan(drawn))
    assert (time_s[broken - 1], time_s[broken + 1]) == ((gap - 1) / 8, (gap + 240) / 8)


def test_countless_dropouts_do_not_swell_the_line():
    values = np.where(np.arange(500_000) % 5 < 3, np.nan, 1.0)
    assert len(thin(channel_of(values), (0, 500_000))[0]) < 6 * COLUMNS


def test_a_heading_is_not_drawn_through_south_as_it_passes_north():
    traces, _ = variable_row("heading", channel_of([358, 359, 1, 2]), None, (0, 3))
    np.testing.assert_equal(unpacked(traces[0]["y"]), [358, 359, np.nan, 1, 2])


def test_a_masked_value_shows_without_flattening_the_line_and_its_hover_stays_text():
    recorded = channel_of([140, 141, 4000, 140], unit="<a href='x'>kt</a>")
    traces, axis = variable_row(
        "airspeed", recorded.mask(recorded.values > 999, "a spike"), None, (0, 3)
    )
    assert axis["range"][1] < 142
    assert traces[-1]["hovertext"] == [
        "Masked: a spike. Raw value 4,000 &lt;a href='x'&gt;kt&lt;/a&gt;"
    ]


def test_one_second_of_violation_survives_in_the_heat_map_and_unscored_time_stays_blank():
    excess = np.zeros((20_000, 3), np.float32)
    excess[:1000], excess[12_345, 2] = np.nan, -2.5
    scores = Scores(np.arange(20_000.0), ("airspeed", "pitch", "roll"), *[excess] * 4, excess[:, 0])
    (shown, others), _ = heat_map_row(scores, ["airspeed"], (0, 20_000))
    worst = np.nanargmax(unpacked(others["z"]))
    assert unpacked(others["z"])[worst] == 2.5
    assert unpacked(others["x"])[worst] <= 12_345 <= unpacked(others["x"])[worst + 1]
    assert others["text"][0][worst] == "Roll"
    assert np.isnan(unpacked(shown["z"])[0])


def test_a_track_fills_its_map_across_the_date_line_and_despite_a_wild_fix():
    east = (np.linspace(175, 185, 500) + 180) % 360 - 180
    north = np.full(500, 52.0)
    north[-3:] = east[-3:] = 0
    figure = track_map(channel_of(north), channel_of(east), [], [], (0, 500))
    assert np.ptp(figure["layout"]["xaxis"]["range"]) < 20


def test_the_readout_gives_nothing_in_a_gap_or_for_a_masked_sample():
    channel = Channel(np.array([0.0, 1, 2, 40]), np.array([1, np.nan, 3, 4]), 1)
    assert [sample_at(channel, at) for at in (0.3, 1, 2, 20, 40, 50)] == [1, None, 3, None, 4, None]


def test_clocks_read_as_their_names_say():
    local = datetime(2024, 1, 31, 18, 59, 58, tzinfo=timezone(timedelta(hours=-5)))
    clocks = clocks_of(local, 33930)
    assert [clock.read(503) for clock in clocks.values()] == ["0:08:23", "34433", "0:08:21"]
    assert clocks["utc"].ticks(0, 400)[2] == "0:00:00"
    assert "utc" not in clocks_of(local.astimezone(UTC).replace(tzinfo=None), None)


@pytest.mark.parametrize("length_s", [1, 7, 95, 5000, 48 * 3600])
def test_any_window_has_a_readable_number_of_ticks(length_s):
    assert 3 <= len(set(ELAPSED.ticks(100, 100 + length_s).values())) <= 10


def test_a_time_rounds_into_the_next_minute():
    assert (clock(59.6), clock(3599.96, 1)) == ("0:01:00", "1:00:00.0")

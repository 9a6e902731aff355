import json
import re
from datetime import UTC, datetime, timedelta, timezone
from xml.etree import ElementTree

import numpy as np
import pytest
from dash import html
from hypothesis import given
from hypothesis import strategies as st

from forewarn.dashboard.clocks import ELAPSED, clocks_of
from forewarn.dashboard.figures.base import unpacked
from forewarn.dashboard.figures.drawing import FINENESS, WIDTH, drawing
from forewarn.dashboard.figures.heat_map import heat_map_row
from forewarn.dashboard.figures.thinning import COLUMNS, thin
from forewarn.dashboard.figures.timeline import timeline
from forewarn.dashboard.figures.traces import variable_row
from forewarn.dashboard.figures.track import MOST_POINTS, surroundings, track_of
from forewarn.dashboard.markup import markup
from forewarn.dashboard.tiles import TileServer
from forewarn.dashboard.wording import clock, percent
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel
from forewarn.engine.precursors.scores import Scores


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


def test_a_track_runs_on_across_the_date_line_and_leaves_out_a_wild_fix():
    east = (np.linspace(179, 181, 500) + 180) % 360 - 180
    north = np.full(500, 52.0)
    north[-3:] = east[-3:] = 0
    track = track_of(channel_of(north), channel_of(east), None, None)
    assert track.time_s.size == 497
    assert np.ptp(track.east) == pytest.approx(2, abs=0.02)
    shores = surroundings(track, [])["shores"]["east"]
    assert np.nanmin(shores) < 180 < np.nanmax(shores)  # the Aleutians
    assert track_of(channel_of([np.nan] * 9), channel_of([1] * 9), None, None) is None


def test_one_bad_second_colours_a_long_track_and_unscored_time_stays_unscored():
    count = 5 * MOST_POINTS
    score = np.full(count - 2000, 0.5, np.float32)
    score[12_346] = 1.01
    scores = Scores(1000 + np.arange(score.size), (), *[score[:, None]] * 4, score)
    north, east = channel_of(np.linspace(44.88, 46, count)), channel_of(np.full(count, -93.22))
    track = track_of(north, east, None, scores)
    assert track.time_s[track.score > 1].tolist() == [13_345]
    assert np.isnan(track.score[(track.time_s < 990) | (track.time_s > count - 990)]).all()
    assert np.diff(track.time_s).max() <= track.longest_step_s
    assert surroundings(track, [])["airports"][0]["code"] == "KMSP"


def drawn(row, window):
    return ElementTree.fromstring(drawing(timeline([(100, row)], window, ELAPSED), "A chart"))


@given(st.integers(0, 2**32 - 1), st.floats(-3, 6))
def test_a_drawn_line_reads_true_against_its_own_tick_labels(seed, power):
    values = np.random.default_rng(seed).normal(3, size=61) * 10**power
    values[20:30] = np.nan
    svg = drawn(variable_row("X", channel_of(values), None, (0, 60)), (0, 60))

    runs = svg.find(".//*[@data-name='Recorded']").get("d").split("M")[1:]
    points = [np.array(re.split("[l,]", run), int).reshape(-1, 2).cumsum(axis=0) for run in runs]
    assert [len(run) for run in points] == [20, 31]
    x, y = np.concatenate(points).T
    ticks = [
        (float(text.get("y")) - 4, float(text.text.replace(",", "").replace("−", "-")))
        for text in svg.findall("text")
    ]
    read = np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), y / FINENESS + 12)
    known = np.isfinite(values)
    np.testing.assert_allclose(x / WIDTH * 60, np.flatnonzero(known), atol=0.01)
    np.testing.assert_allclose(read, values[known], atol=np.ptp(values[known]) / 100)


def test_a_cell_just_beyond_its_band_is_drawn_amber_and_names_stay_text():
    excess = np.array([[np.nan], [0.99], [1.0], [1.01]], np.float32)
    scores = Scores(np.arange(4.0), ("<b>&",), *[excess] * 4, excess[:, 0])
    svg = drawn(heat_map_row(scores, ["<b>&"], (0, 3)), (-0.5, 3.5))
    strokes = {path.get("d"): path.get("stroke") for path in svg.find(".//g").iter("path")}
    assert list(strokes) == ["M900,0h1800", "M2700,0h900"]
    assert [colour[:6] for colour in strokes.values()] == ["rgba(4", "rgba(2"]  # blue, then amber
    assert json.loads(svg.find(".//rect").get("data-cells"))["variables"] == [["<b>&", "<b>&"]]
    assert svg.find("text").text == "<b>&"


def test_markup_keeps_text_as_text():
    words = '"><img src=x>'
    element = ElementTree.fromstring(markup(html.A([words, None, html.B(0)], title=words)))
    assert (element.text, element.attrib, element[0].text) == (words, {"title": words}, "0")


@pytest.mark.parametrize(
    "template",
    [
        "tiles.example.org/{z}/{x}/{y}.png",
        "https://tiles.example.org/{z}/{x}.png",
        "https://{s}.example.org/{z}/{x}/{y}.png",
        "https://me:secret@tiles.example.org/{z}/{x}/{y}.png",
        "https://tiles.example.org;script-src/{z}/{x}/{y}.png",
    ],
)
def test_a_tile_server_is_one_host_and_a_whole_template(template):
    with pytest.raises(ForewarnError, match="cannot be a tile server"):
        TileServer(template)


def test_clocks_read_as_their_names_say():
    local = datetime(2024, 1, 31, 18, 59, 58, tzinfo=timezone(timedelta(hours=-5)))
    clocks = clocks_of(local, 33930)
    assert [clock.read(503) for clock in clocks.values()] == ["0:08:23", "34433", "0:08:21"]
    assert clocks["utc"].ticks(0, 400)[2] == "0:00:00"
    assert "utc" not in clocks_of(local.astimezone(UTC).replace(tzinfo=None), None)


@pytest.mark.parametrize("length_s", [1, 7, 95, 5000, 48 * 3600])
def test_any_window_has_a_readable_number_of_ticks(length_s):
    assert 3 <= len(set(ELAPSED.ticks(100, 100 + length_s).values())) <= 10


def test_a_share_rounds_neither_to_none_nor_to_all():
    assert [*map(percent, (0, 0.0004, 0.0999, 0.5, 0.998, 1))] == [
        "0%", "0.04%", "10%", "50%", "99%", "100%"
    ]  # fmt: skip


def test_a_time_rounds_into_the_next_minute():
    assert (clock(59.6), clock(3599.96, 1)) == ("0:01:00", "1:00:00.0")

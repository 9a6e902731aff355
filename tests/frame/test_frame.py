import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import decimate, savgol_filter

from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.flight.filters import DEFAULT, PAPER
from forewarn.engine.flight.frame import Framer, prepare

both_preparations = pytest.mark.parametrize(
    "preparation", [DEFAULT, PAPER], ids=["default", "paper"]
)


def channel(values, rate=1.0, start_s=0.0):
    return Channel(start_s + np.arange(len(values)) / rate, np.array(values, float), rate)


@pytest.mark.parametrize("rate", [4, 8, 16])
def test_paper_decimation_is_scipys_fir_of_order_30(rate):
    values = np.random.default_rng(rate).normal(size=100 * rate).cumsum()
    frame = prepare({"pitch": channel(values, rate)}, preparation=PAPER)
    reference = decimate(values, rate, n=30, ftype="fir")
    assert frame.column("pitch")[5:-5] == pytest.approx(reference[5:-5])


def test_paper_smooths_one_hertz_channels_with_savitzky_golay():
    values = np.random.default_rng(0).normal(size=60)
    frame = prepare({"oil_temp_1": channel(values)}, preparation=PAPER)
    assert frame.column("oil_temp_1")[3:-3] == pytest.approx(savgol_filter(values, 7, 2)[3:-3])


@both_preparations
@pytest.mark.parametrize("rate", [0.25, 1, 2, 4, 10, 19])
def test_a_constant_stays_constant_to_its_very_ends(preparation, rate):
    frame = prepare({"airspeed": channel([250] * 200, rate)}, preparation=preparation)
    assert frame.column("airspeed") == pytest.approx(250)


@both_preparations
def test_heading_passes_through_north(preparation):
    frame = prepare({"heading": channel([359, np.nan, 1])}, preparation=preparation)
    assert frame.column("heading") == pytest.approx([359, 0, 1])


@both_preparations
@pytest.mark.parametrize(("name", "lowest"), [("heading", 0), ("roll", -180), ("longitude", -180)])
def test_a_steady_turn_is_not_disturbed_by_the_wrap(preparation, name, lowest):
    turning = (3 * np.arange(0, 300, 0.25) + 0.5 - lowest) % 360 + lowest
    frame = prepare({name: channel(turning, 4)}, preparation=preparation)
    assert frame.column(name) == pytest.approx(turning[::4])


@both_preparations
@pytest.mark.parametrize("rate", [1, 8])
def test_a_gap_stays_a_gap_of_the_same_length(preparation, rate):
    values = np.full(100 * rate, 5.0)
    values[40 * rate : 70 * rate] = np.nan
    pitch = prepare({"pitch": channel(values, rate)}, preparation=preparation).column("pitch")
    assert np.flatnonzero(np.isnan(pitch)).tolist() == list(range(40, 70))
    assert pitch[np.isfinite(pitch)] == pytest.approx(5)


@both_preparations
def test_masked_markers_leave_no_trace(preparation):
    values = np.ones(800)
    values[::37] = -3.375
    recorded = channel(values, 8)
    masked = recorded.mask(recorded.values < -3, "marker")
    frame = prepare({"accel_vert": masked}, preparation=preparation)
    assert frame.column("accel_vert")[1:] == pytest.approx(1)


def test_a_state_is_held_and_never_averaged():
    frame = prepare({"on_ground": channel([1, 1, 1, 0, 0, 0, 0, 1], 2)})
    assert frame.column("on_ground").tolist() == [1, 1, 0, 0]


@both_preparations
@given(seed=st.integers(0, 2**32 - 1), cuts=st.lists(st.floats(0, 120), max_size=12))
def test_chunks_give_the_whole_flights_frame_within_the_stated_delay(preparation, seed, cuts):
    random = np.random.default_rng(seed)
    channels = {}
    for name, rate in {"pitch": 8, "heading": 4, "egt_1": 1, "n1_1": 0.25, "gear_down": 1}.items():
        count = int(120 * rate)
        time_s = (np.arange(count) + random.integers(2) * random.uniform(0, 0.9, count)) / rate
        values = random.normal(0, 20, count).cumsum() % 360
        values[random.random(count) < 0.2] = np.nan
        hole = random.integers(count)
        values[hole : hole + random.integers(count // 4)] = np.nan
        channels[name] = Channel(time_s, values, rate)
    whole = prepare(channels, list(channels), preparation)

    framer, parts, start_s = Framer(list(channels), preparation), [], -math.inf
    for until_s in [*sorted(cuts), math.inf]:
        parts.append(framer.push(between(channels, start_s, until_s), until_s))
        given_rows = sum(len(part.time_s) for part in parts)
        assert given_rows >= (whole.time_s + preparation.delay_s < until_s).sum()
        start_s = until_s
    np.testing.assert_array_equal(np.concatenate([part.time_s for part in parts]), whole.time_s)
    np.testing.assert_allclose(np.concatenate([p.values for p in parts]), whole.values, atol=1e-7)

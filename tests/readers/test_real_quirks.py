"""The quirks that the data sets' READMEs list."""

import io
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy.io import loadmat, savemat

from forewarn.engine.flight.variables import lookup, per_engine
from forewarn.engine.precursors.inputs import PAPER_VARIABLES
from forewarn.engine.readers import read

MAT = "666200402020631.mat"
CONVERTED = ("FLAP", "GLS", "LOC", "LGDN", "GPWS", "WSHR")


def edges(channel):
    return channel.time_s[1:][np.diff(channel.values) != 0].tolist()


def at(channel, time_s):
    return channel.values[channel.time_s.searchsorted(time_s - 1e-6)]


def raw(channel):
    return np.concatenate([mask.raw for mask in channel.masked])


def test_matlab_values_are_those_that_scipy_reads(real, data):
    expected = loadmat(data / "dashlink" / MAT, simplify_cells=True)
    compared = 0
    for channel in real("dashlink", MAT).channels.values():
        if channel.source in expected and channel.source not in CONVERTED:
            valid = ~np.isnan(channel.values)
            np.testing.assert_array_equal(
                channel.values[valid] % 360, expected[channel.source]["data"][valid] % 360.0
            )
            assert channel.rate_hz == expected[channel.source]["Rate"]
            compared += 1
    assert compared > 170


@pytest.mark.parametrize(
    ("name", "liftoff", "touchdown", "altitude", "airspeed", "lowest_g", "highest_g"),
    [
        (MAT, 719.0, 6106.5, 28054, 298.2, 0.80, 1.26),
        ("652200111131616.parquet", 403.5, 3616.5, 23026, 280.9, 0.80, 1.23),
        ("652200111141225.parquet", 531.0, 2357.0, 10082, 283.7, 0.77, 1.28),
        ("652200111141403.parquet", 1499.0, 4576.5, 21998, 277.1, 0.74, 1.30),
        ("652200111151348.parquet", 936.0, 3631.0, 20018, 286.8, 0.78, 1.21),
    ],
)
def test_dashlink(real, name, liftoff, touchdown, altitude, airspeed, lowest_g, highest_g):
    recording = real("dashlink", name)
    channels = recording.channels
    assert recording.aircraft == name[:3]
    named = datetime.strptime(name[3:15], "%Y%m%d%H%M").replace(tzinfo=UTC)
    assert abs((recording.started - named).total_seconds()) < 120
    assert edges(channels["on_ground"])[:2] == [liftoff, touchdown]
    assert channels["altitude"].values.max() == altitude
    assert np.nanmax(channels["airspeed"].values) == pytest.approx(airspeed, abs=0.06)
    flown = {key: c.between(liftoff, touchdown).values for key, c in channels.items()}
    load = channels["accel_vert"].between(*edges(channels["WOW"])[:2]).values
    extremes = np.nanmin(load), np.nanmax(load)
    assert extremes == pytest.approx((lowest_g, highest_g), abs=0.011)
    assert min(np.nanmin(flown["accel_long"]), np.nanmin(flown["accel_lat"])) > -0.5
    assert all(np.nanmin(flown[key]) > 10 for key in per_engine("oil_temp", "oil_pressure"))
    assert not flown["terrain_warning"].any()
    assert not flown["windshear_warning"].any()
    assert "stall_warning" not in channels
    assert at(channels["gear_down"], liftoff - 10) == 1
    assert at(channels["gear_down"], liftoff + 120) == 0
    assert (at(channels["flap"], liftoff), at(channels["flap"], touchdown)) == (18, 33)
    assert channels["airspeed"].values[0] == channels["ground_speed"].values[0] == 0
    assert channels["pitch"].time_s is channels["roll"].time_s


def test_dashlink_markers_keep_their_raw_values(real):
    airspeed = real("dashlink", "652200111141225.parquet").channels["airspeed"]
    assert (airspeed.masked[0].time_s.tolist(), raw(airspeed).tolist()) == ([681.0], [511.875])
    channels = real("dashlink", MAT).channels
    assert edges(channels["on_ground"])[2:] == [6107.5, 6108.5]
    for name in ("latitude", "longitude"):
        assert np.isnan(channels[name].between(6340, np.inf).values).all()
        assert not np.isnan(channels[name].between(0, 6340).values).any()


def test_garmin_types_and_aircraft(real):
    expected = {
        "log_110701_131851_KGFK.csv": ("Cessna 172S", "000000001"),
        "flight_1934579.csv": ("PA-28-181", "000000003"),
        "flight_1936026.csv": (None, "0000000000005"),
        "log_170815_163446_LFTF.csv": ("Piper PA-46-350P", "N0TEST"),
        "log_180620_141501_TEST1.csv": ("Cirrus SR22 Turbo", "000000007"),
        "log_20230324_152821_KOAK.csv": (None, "N0TEST"),
    }
    for name, facts in expected.items():
        assert (real("garmin", name).type, real("garmin", name).aircraft) == facts


def test_garmin_clocks(real, notes):
    jittery = real("garmin", "log_180801_114937_KGFK.csv")
    assert "470 rows" in notes(jittery, "repaired")
    assert jittery.started.isoformat() == "2018-08-01T11:49:29-05:00"
    assert jittery.channels["pitch"].time_s[-1] == 6175
    assert np.diff(jittery.channels["pitch"].time_s).max() <= 3
    assert "fell 8 s behind" in notes(real("garmin", "log_170302_084527_EGTF.csv"), "repaired")
    assert "gap of 63 s" in notes(real("garmin", "log_171214_130641_EGBE.csv"), "gap")
    resaved = real("garmin", "log_180620_141501_TEST1.csv")
    assert resaved.started == datetime(2018, 6, 20, 14, 13, 51, tzinfo=UTC)


def test_garmin_damaged_rows(real, notes):
    spliced = real("garmin", "log_171101_101117_EGTF.csv")
    assert len(spliced.channels["pitch"].values) == 3180 - 1
    assert np.nanmax(spliced.channels["pitch"].values) < 20
    assert "1 row with too many cells" in notes(spliced, "repaired")
    padded = real("garmin", "flight_1936026.csv")
    assert len(padded.channels["pitch"].values) == 7647 - 1
    assert "507,904 NUL bytes" in notes(padded, "repaired")
    assert "1 row cut off" in notes(padded, "repaired")
    assert "rpm_1" not in padded.channels
    assert at(padded.channels["pitch"], padded.channels["pitch"].time_s[917]) < -17
    assert {"latitude", "pitch"}.isdisjoint(real("garmin", "log_190429_095923______.csv").channels)


def test_garmin_columns(real):
    twin = real("garmin", "flight_1936336.csv").channels
    assert np.nanmax(twin["cht_1"].values) < 260
    assert raw(twin["E1 CHT4"]).min() > 10_000
    assert np.nanmedian(twin["wind_direction"].values) == pytest.approx(93, abs=1)
    assert twin["altitude"].source == "AltInd"
    g3x = real("garmin", "log_20230324_152821_KOAK.csv").channels
    assert (g3x["latitude"].values[0], g3x["accel_vert"].values[0]) == (37.7335452, 0.995)
    assert "aoa" not in g3x
    assert {"AOA", "height_agl", "radio_height", "altitude_gps"} <= set(g3x)
    malibu = real("garmin", "log_180818_100048_LIMG.csv").channels
    assert "on_ground" not in malibu
    assert np.nanmax(malibu["E1 %Pwr"].values) > 80


def test_other_garmin_units_are_converted(sources, real, load):
    name = "log_190414_125002_LFQA.csv"
    title, units, rest = sources("garmin")[name].data.split(b"\n", 2)
    metric = units.replace(b"kt", b"kph").replace(b"deg F", b"deg C").replace(b"gph", b"lph")
    channels = load(b"\n".join((title, metric, rest))).channels
    usual = real("garmin", name).channels
    assert channels["airspeed"].values[999] == pytest.approx(usual["airspeed"].values[999] / 1.852)
    assert channels["oil_temp_1"].values[999] == pytest.approx(
        usual["oil_temp_1"].values[999] * 1.8 + 32
    )


def test_a_garmin_log_is_dated_by_its_name_once_excel_has_rewritten_the_dates(sources, load):
    data = sources("garmin")["log_190413_161856_LFQA.csv"].data.replace(
        b"2019-04-13", b"04/03/2019"
    )
    assert load(data, "log_190403_161856_LFQA.csv").started.month == 4
    assert load(data, "log_190304_161856_LFQA.csv").started.month == 3
    assert load(data, "renamed.csv").date_doubtful


def test_ngafid_rows_are_seconds_and_its_own_indices_are_no_variables(real):
    channels = real("ngafid", "Cessna_172S_flight_4171.csv").channels
    assert len(channels["airspeed"].values) == 5147
    assert channels["airspeed"].between(2121, 2126).values.min() == pytest.approx(26.9, abs=0.05)
    derived = {"AOASimple", "Stall Index", "LOC-I Index", "Coordination Index", "CAS"}
    assert derived <= set(channels)
    assert derived.isdisjoint(channel.source for name, channel in channels.items() if lookup(name))
    assert real("ngafid", "c172_file_2.csv").channels["height_agl"].values[0] == 1083
    untyped = real("ngafid", "flight_0.csv").channels
    assert len(untyped["pitch"].values) == 4876
    assert {"altitude", "heading"}.isdisjoint(untyped)
    assert {"rpm_2", "manifold_pressure_1"} <= set(real("ngafid", "pa44_file_1.csv").channels)


def test_ntsb_accident(real, notes):
    recording = real("ntsb", "486142.csv")
    channels, start = recording.channels, recording.recorder_start_s
    assert (recording.type, recording.aircraft, start) == ("Gulfstream G650", "N652GD", 33930)
    assert recording.started is None
    assert "gap of 385 s" in notes(recording, "gap")
    assert np.diff(channels["roll"].time_s).max() == 385
    assert at(channels["roll"], 34438.8 - start) == 32.06
    assert edges(channels["stall_warning"])[0] == pytest.approx(34432.3 - start)
    assert edges(channels["on_ground"])[0] == pytest.approx(33985.8 - start)
    assert at(channels["on_ground"], 34430.9 - start) == 1
    assert channels["air_temp"].values[0] == 20.54
    assert channels["altitude_gps"].source == "Altitude DPGS"
    assert "Gear Compressed" in channels["Gear WOW-N LGCU1"].unit
    assert "Gear Compressed" not in channels["flap"].unit
    assert "wind_speed" not in channels  # that of a weather station
    rolloff = real("ntsb", "486144.csv").channels
    assert np.nanmin(rolloff["Eng1 Thrust Net-LA"].values) > 0
    assert (rolloff["pitch"].values.max(), rolloff["roll"].values.max()) == pytest.approx(
        (12.13, 8.34), abs=0.05
    )


def test_ntsb_sparse_workbook(real):
    recording = real("ntsb", "570991.xlsx")
    channels, start = recording.channels, recording.recorder_start_s
    rates = [channels[name].rate_hz for name in ("accel_vert", "pitch", "roll", "airspeed", "n1_1")]
    assert rates == [8, 4, 2, 1, 0.25]
    assert (recording.aircraft, recording.started) == ("N121JM", None)
    flips = np.array(edges(channels["on_ground"])) + start
    assert (flips[0], flips[1]) == pytest.approx((144116.7, 146967.2), abs=0.1)
    assert (channels["accel_vert"].values.min(), channels["accel_vert"].values.max()) == (
        0.733,
        1.319,
    )
    assert edges(channels["Master Amber"])[0] + start == pytest.approx(144149.1, abs=0.1)
    assert at(channels["flap"], 146960 - start) == 39
    assert {"altitude", "latitude"}.isdisjoint(channels)


def test_dynon(real):
    recording = real("dynon", "skyview_ground.csv")
    channels = recording.channels
    assert recording.started == datetime(2015, 7, 24, 8, 29, 59, tzinfo=UTC)
    assert (channels["pitch"].rate_hz, len(channels["pitch"].values)) == (4, 561)
    assert channels["pitch"].values[0] == 4.6
    assert {"aoa", "rpm_2", "column 103"}.isdisjoint(channels)
    assert {"oil_pressure_1", "OIL PRESSURE (PSI)"} <= set(channels)


def test_a320(real, notes):
    recording = real("a320", "fuelflow_a320.json.gz")
    channels = recording.channels
    altitude = channels["altitude"]
    assert (altitude.values[0], altitude.values.max(), altitude.time_s[-1]) == (232, 36052, 11807)
    assert channels["airspeed"].values.max() == 302.75
    assert channels["pitch"].values.max() == 33.75
    assert "Pitch changes 2.2 times" in notes(recording, "doubtful")
    assert {"heading", "weight", "fuel_flow"}.isdisjoint(channels)
    assert channels["fuelflow"].values.sum() / 3600 == pytest.approx(8477, abs=1)


def test_alfa_labels_reach_no_variable(sources, real, data):
    rows = [line.split("\t") for line in (data / "alfa" / "SEQUENCES.tsv").read_text().splitlines()]
    for sequence, _, _, _, duration in rows[1:]:
        channels = real("alfa", f"{sequence}.zip").channels
        assert max(c.time_s[-1] for c in channels.values()) == pytest.approx(
            float(duration), abs=0.6
        )
        assert not any("failure" in name or "header" in name for name in channels)
        known = " ".join(channel.source for name, channel in channels.items() if lookup(name))
        assert not any(word in known for word in ("rc-out", "throttle"))
        assert np.isnan(channels["airspeed"].values).all() == ("2018-07" not in sequence)


def test_alfa_axes_agree_with_its_attitude(real):
    channels = real("alfa", "carbonZ_2018-07-18-15-53-31_1_engine_failure.zip").channels
    time_s = channels["roll_rate"].time_s
    on = {name: np.interp(time_s, c.time_s, c.values) for name, c in channels.items()}
    assert np.corrcoef(on["yaw_rate"], on["roll"])[0, 1] > 0.5
    assert np.corrcoef(on["pitch_rate"], on["accel_vert"])[0, 1] > 0.5
    assert np.corrcoef(on["vertical_speed"], np.gradient(on["altitude"]))[0, 1] > 0.5


@pytest.mark.parametrize("compressed", [False, True])
def test_dashlink_saved_again_by_scipy(real, data, load, assert_same, compressed):
    parameters = loadmat(data / "dashlink" / MAT, simplify_cells=True)
    file = io.BytesIO()
    savemat(file, {k: v for k, v in parameters.items() if k[0] != "_"}, do_compression=compressed)
    assert_same(load(file.getvalue()), real("dashlink", MAT))


@pytest.mark.parametrize("save", ["to_parquet", "to_csv"])
def test_a_part_of_a_dashlink_table(real, data, load, save):
    name = "652200111141225.parquet"
    part = pd.read_parquet(data / "dashlink" / name)[500 * 16 : 600 * 16]
    channels = load(getattr(part, save)(index=False)).channels
    for variable in ("altitude", "accel_vert", "flap", "n1_3"):
        whole = real("dashlink", name).channels[variable].between(500, 600)
        assert channels[variable].rate_hz == whole.rate_hz
        np.testing.assert_allclose(channels[variable].values, whole.values)
    assert edges(channels["on_ground"]) == [35]


@pytest.mark.parametrize("name", ["652200111131616.parquet", "666200402020631.mat"])
def test_the_papers_variables_come_from_their_own_mnemonics(data, name):
    """`OIPL`, the low-pressure lights, is one misread character from `OIP_1`."""
    dynamics = "ALT LATP LONP PTCH ROLL MH DA IVV GS CAS LONG VRTG LATG"
    engines = (
        f"{stem}_{n}" for stem in ("PLA", "N1", "N2", "FF", "EGT", "OIT", "OIP") for n in "1234"
    )
    channels = read(data / "dashlink" / name).channels
    assert [channels[variable].source for variable in PAPER_VARIABLES] == [
        *dynamics.split(),
        *engines,
    ]


def test_a_g3x_log_in_lower_case_with_row_numbers_or_without_its_title(
    sources, real, load, assert_same
):
    (name,) = (n for n, one in sources("garmin").items() if b"GDU 460" in one.data[:300])
    lines, clean = sources("garmin")[name].data.splitlines(True), real("garmin", name)
    numbered = (b"%s,%s" % (b"%d" % n if n > 2 else b"", line) for n, line in enumerate(lines))
    for changed in (b"".join(lines).lower(), b"".join(numbered)):
        assert_same(recording := load(changed), clean)
        assert recording.aircraft == clean.aircraft
    assert_same(load(b"".join(lines[1:])), clean)


@pytest.mark.parametrize("left_out", ["ALT", "CAS", "PTCH", "ROLL", "VRTG"])
def test_a_dashlink_flight_is_known_without_any_one_parameter(data, tmp_path, left_out):
    table = pq.read_table(min((data / "dashlink").glob("*.parquet"))).drop_columns(left_out)
    pq.write_table(table, path := tmp_path / "extract.parquet")
    recording = read(path)
    assert (recording.format, recording.aircraft) == ("NASA DASHlink", "652")
    assert np.nanmin(recording.channels["accel_lat"].values) > -1

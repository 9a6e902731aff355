from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forewarn.engine.errors import ForewarnError

TIME = "Time (s)"
POSITION = ["Latitude", "Longitude"]


def stamped(flight, start, **formats):
    moments = pd.Timestamp(start) + pd.to_timedelta(flight[TIME], unit="s")
    return flight.drop(columns=TIME).assign(
        **{k: moments.dt.strftime(f) for k, f in formats.items()}
    )


def elapsed(recording):
    return recording.channels["pitch"].time_s


@pytest.mark.parametrize(
    "formats",
    [
        {"Time": "%H:%M:%S"},
        {"Time": "%I:%M:%S %p"},
        {"Date": "%Y-%m-%d", "Time": "%H:%M:%S"},
        {"Date": "%Y%m%d", "Time": "%H:%M:%S"},
        {"Date": "%d.%m.%y", "Time": "%H:%M:%S"},
        {"Timestamp": "%m/%d/%Y %H:%M:%S"},
        {"Timestamp": "%d %b %Y %H:%M:%S.%f"},
        {"Timestamp": "%Y-%m-%dT%H:%M:%S+05:30"},
        {"Timestamp": "%d/%m/%Y %H:%M"},
        {"Time": "%M:%S.0"},
        {"Time": "%M:%S"},
        {"Time": "%H:%M"},
        {"UTC": "%H%M%S"},
    ],
    ids=str,
)
def test_midnight_at_the_end_of_a_month(flight, load, formats):
    recording = load(stamped(flight, "2023-01-31 23:55:00", **formats))
    np.testing.assert_allclose(elapsed(recording), flight[TIME])
    if len(formats) == 2 or "Timestamp" in formats:
        assert recording.started.replace(tzinfo=None) == datetime(2023, 1, 31, 23, 55)
        assert not recording.date_doubtful


def test_seconds_after_midnight_and_a_date_that_does_not_turn(flight, load):
    wrapped = flight.assign(**{TIME: (flight[TIME] + 86_100) % 86_400})
    np.testing.assert_allclose(elapsed(load(wrapped)), flight[TIME])
    stuck = stamped(flight, "2023-01-31 23:55:00", Date="2023-01-31", Time="%H:%M:%S")
    np.testing.assert_allclose(elapsed(load(stuck)), flight[TIME])


@pytest.mark.parametrize("unit", [1, 1e3, 1e6, 1e9])
def test_unix_time_in_any_unit(flight, load, unit):
    stamps = ((flight.pop(TIME) + 1.7e9) * unit).astype("int64")
    recording = load(flight.assign(timestamp=stamps))
    np.testing.assert_allclose(elapsed(recording), np.arange(600), atol=1e-5)
    assert recording.started == datetime.fromtimestamp(1.7e9, UTC)


def test_milliseconds_from_power_on_and_spreadsheet_days(flight, load, notes):
    seconds = flight.pop(TIME)
    recording = load(flight.assign(timestamp=seconds * 1000 + 5000))
    np.testing.assert_allclose(elapsed(recording), seconds)
    assert "in ms" in notes(recording, "assumed")
    assert load(flight.assign(Time=45009.5 + seconds / 86_400)).started == datetime(2023, 3, 24, 12)
    serial = flight.assign(Date=45009, Time=(seconds / 86_400 + 0.5))
    assert load(serial).started == datetime(2023, 3, 24, 12)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(row=st.integers(70, 590), step=st.sampled_from([-3600, -90, -20, 20, 90, 3600]))
def test_a_step_in_flight_leaves_time_continuous(flight, load, notes, row, step):
    recording = load(flight.assign(**{TIME: flight[TIME] + 40_000 + step * (flight.index >= row)}))
    np.testing.assert_allclose(elapsed(recording), flight[TIME])
    assert f"{abs(step):,} s" in notes(recording, "repaired")


def test_a_step_shows_without_a_position_while_the_altitude_changes(flight, load):
    stepped = flight.assign(**{TIME: flight[TIME] + 90 * (flight.index >= 150)})
    np.testing.assert_allclose(elapsed(load(stepped.drop(columns=POSITION))), flight[TIME])


@pytest.mark.parametrize("dropped", [[], POSITION])
@pytest.mark.parametrize("missing", [8, 30, 90])
def test_missing_rows_stay_a_gap(flight, load, notes, dropped, missing):
    for start in range(70, 500, 60):
        kept = flight.drop(index=range(start, start + missing), columns=dropped)
        recording = load(kept)
        np.testing.assert_allclose(elapsed(recording), kept[TIME])
        assert f"gap of {missing} s" in notes(recording, "gap")


def test_repeated_stuck_and_stray_seconds(flight, load, notes):
    clock = flight[TIME].copy()
    clock[50::50] -= 1
    clock[210:220] = 209
    clock[320] = 99_999
    clock[420:425] = -1
    clock[[470, 471]] = 471, 470
    recording = load(flight.assign(**{TIME: clock}))
    np.testing.assert_allclose(elapsed(recording), flight[TIME], atol=1)
    assert (np.diff(elapsed(recording)) > 0).all()
    assert "stray time" in notes(recording, "repaired")


def test_whole_seconds_on_a_faster_log(flight, load):
    recording = load(flight[["Pitch (deg)"]].assign(time=(flight[TIME] + 2) // 4))
    np.testing.assert_allclose(elapsed(recording), flight[TIME] / 4)
    assert recording.channels["pitch"].rate_hz == 4


@pytest.mark.parametrize("formats", [{"Timestamp": "%Y-%m-%d %H:%M:%S"}, {"Time": "%H:%M:%S"}])
def test_a_night_between_two_flights_stays(flight, load, formats):
    days = (stamped(flight, start, **formats) for start in ("2023-05-01 17:00", "2023-05-02 09:00"))
    assert elapsed(load(pd.concat(days)))[600] == 16 * 3600


def test_a_night_on_the_same_stand_is_no_clock_step(flight, load):
    parked = flight.assign(**{name: flight[name][0] for name in flight.columns[1:]})
    parked[["Airspeed (kt)", "Ground speed (kt)"]] = 0
    parked.loc[300:, TIME] += 50_000
    assert elapsed(load(parked))[300] == 50_300


def test_a_night_stays_though_the_next_log_starts_without_a_clock(sources, load):
    lines = sources("garmin")["log_171101_101117_EGTF.csv"].data.splitlines(keepends=True)
    next_day = b"".join(lines[3:-1]).replace(b"2017-11-01", b"2017-11-02")
    once, twice = (load(b"".join(lines[:-1]) + more) for more in (b"", next_day))
    assert elapsed(twice)[-1] == pytest.approx(elapsed(once)[-1] + 86_400)


def test_a_receiver_that_finds_the_date_late(flight, load):
    table = stamped(flight, "2023-05-01 17:00", Timestamp="%Y-%m-%d %H:%M:%S")
    table.loc[:39, "Timestamp"] = [f"2000-01-01 00:00:{second:02}" for second in range(40)]
    recording = load(table)
    np.testing.assert_allclose(elapsed(recording), flight[TIME])
    assert recording.started == datetime(2023, 5, 1, 17)


def test_rows_in_another_order_are_sorted(flight, load, assert_same):
    assert_same(load(flight[::-1]), load(flight))
    assert_same(load(flight.sample(frac=1, random_state=0)), load(flight))


@pytest.mark.parametrize(
    ("start", "spelling", "why"),
    [("2199-05-21", "%Y-%m-%d", "in the future"), ("2023-03-04", "%d/%m/%Y", "could be 03 April")],
)
def test_a_doubtful_date_is_imported_and_marked(flight, load, notes, start, spelling, why):
    recording = load(stamped(flight, start, Date=spelling, Time="%H:%M:%S"))
    assert recording.date_doubtful
    assert why in notes(recording, "doubtful")
    np.testing.assert_allclose(elapsed(recording), flight[TIME])


def test_no_year_or_zone_is_made_up(flight, load):
    yearless = load(stamped(flight, "2023-03-04 23:55", Date="%d-%b", Time="%H:%M:%S"))
    assert yearless.started is None
    np.testing.assert_allclose(elapsed(yearless), flight[TIME])
    table = stamped(flight, "2023-03-04 12:00", Timestamp="%Y-%m-%d %H:%M:%S")
    for offset, started in ((-5, "2023-03-04T12:00:00-05:00"), (-500, "2023-03-04T12:00:00")):
        assert load(table.assign(UTCOfst=offset)).started.isoformat() == started


def test_more_than_two_days_is_refused(load):
    with pytest.raises(ForewarnError, match=r"49\.0 h, and the limit is 48 h"):
        load(f"time (s),pitch\n0,3\n1,3\n2,3\n{49 * 3600},3\n")


@pytest.mark.parametrize(
    "formats", [{"Date": "%d.%m.%Y", "Time": "%H.%M.%S"}, {"Time": "%d.%m.%Y %H.%M.%S"}]
)
def test_a_clock_with_points(load, flight, formats):
    recording = load(stamped(flight, "2017-10-24 08:22:54", **formats))
    assert (recording.started, elapsed(recording)[-1]) == (datetime(2017, 10, 24, 8, 22, 54), 599)


@pytest.mark.parametrize(
    ("start", "spelling", "doubtful"),
    [
        ("2017-10-24 08:00", "%d-%m-%y", True),
        ("2017-10-24 08:00", "%d/%m/%y", False),
        ("2017-10-24 23:55", "%y-%m-%d", False),  # midnight shows which part is the day
    ],
)
def test_a_year_of_two_digits_may_come_first(load, flight, start, spelling, doubtful):
    recording = load(stamped(flight, start, Date=spelling, Time="%H:%M:%S"))
    assert (recording.started, recording.date_doubtful) == (pd.Timestamp(start), doubtful)

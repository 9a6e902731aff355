import io
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.variables import lookup
from forewarn.engine.readers.follow import Follower


def followed(data, sizes):
    follower, chunks, at = Follower("log.csv"), [], 0
    while at < len(data):
        size = sizes(at)
        chunks.append(follower.feed(data[at : at + size]))
        at += size
    return [*filter(None, chunks), follower.close()]


def assert_as_in_batch(chunks, recording):
    assert chunks[-1].until_s == math.inf
    promised_s = -math.inf
    for channels, until_s in chunks:
        assert all(
            ((promised_s <= c.time_s) & (c.time_s < until_s)).all() for c in channels.values()
        )
        promised_s = until_s
    for name, whole in recording.channels.items():
        if lookup(name):
            parts = [channels[name] for channels, _ in chunks if name in channels]
            time_s = np.concatenate([part.time_s for part in parts])
            values = np.concatenate([part.values for part in parts])
            valid, expected = ~np.isnan(values), ~np.isnan(whole.values)
            np.testing.assert_array_equal(values[valid], whole.values[expected], err_msg=name)
            np.testing.assert_allclose(time_s[valid], whole.time_s[expected], atol=1e-5)


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 999), encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_any_cuts_through_a_faulty_log_give_the_batch_values(flight, load, seed, encoding):
    table = flight.copy()
    table.loc[[100, 150, 151], "Airspeed (kt)"] = 400
    table.loc[200:211, table.columns[1:]] = -1
    table.loc[:60, "Latitude"] = np.nan
    table.loc[300:, "Time (s)"] += 90
    table.loc[420:, "Time (s)"] -= 50
    table.loc[500, "Time (s)"] = 7
    table.loc[520:529, "Pitch (deg)"] = np.nan
    data = (
        table.drop(index=range(550, 570))
        .to_csv(index=False, lineterminator="\r\n")
        .encode(encoding)
    )
    random = np.random.default_rng(seed)
    assert_as_in_batch(followed(data, lambda _: random.integers(1, 900)), load(data))


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("garmin", "log_171004_082254_EGTF.csv"),
        ("garmin", "log_180801_114937_KGFK.csv"),
        ("ngafid", "Cessna_172S_flight_7.csv"),
        ("ntsb", "486142.csv"),
        ("dynon", "skyview_ground.csv"),
    ],
)
def test_real_logs_give_the_batch_values(sources, real, folder, name):
    chunks = followed(sources(folder)[name].data, lambda at: 2999 if at < 90_000 else 150_001)
    assert_as_in_batch(chunks, real(folder, name))


def test_a_row_is_handed_on_when_the_next_arrives(flight):
    lines = flight.to_csv(index=False).encode().splitlines(keepends=True)
    follower = Follower("log.csv")
    follower.feed(b"".join(lines[:101]))
    assert follower.recording.format == "Table"
    assert [follower.feed(line).until_s for line in lines[101:104]] == [100, 101, 102]


def test_a_unit_that_was_assumed_is_checked_once_the_flight_shows_it(flight):
    def log(scale):
        table = flight[["Time (s)", "Latitude", "Longitude"]]
        return table.assign(GS=flight["Ground speed (kt)"] * scale).to_csv(index=False).encode()

    with pytest.raises(ForewarnError, match="taken to be in kt, but the flight shows m/s"):
        followed(log(0.5144), lambda _: 800)
    late_fix = np.where(flight.index < 40, np.nan, 0.5144)
    with pytest.raises(ForewarnError, match="the flight shows m/s"):
        followed(log(late_fix), lambda _: 800)
    fails_later = np.where(flight.index < 180, 1, 0.5144)
    assert followed(log(fails_later), lambda _: 800)[-1].until_s == math.inf


def test_memory_stays_flat_for_a_day():
    follower = Follower("log.csv")
    follower.feed(b"time (s),IAS (kt),pitch (deg)\n")
    held = []
    for start in range(0, 86_400, 600):
        if start == 72_000:
            tracemalloc.start()
        chunk = follower.feed(b"".join(b"%d,90,3\n" % t for t in range(start, start + 600)))
        held.append(tracemalloc.get_traced_memory()[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert chunk.until_s == 86_399
    assert held[-1] - held[-20] < 50_000
    assert peak < 1_000_000


@pytest.mark.parametrize(
    "data", [b"", b"Dear all,\nno logs today.\n", b"PAR1" + bytes(range(256)) * 40]
)
def test_what_is_no_text_log_is_refused_by_name(data):
    with pytest.raises(ForewarnError, match=r"^log\.bin: "):
        list(Follower("log.bin").follow(io.BufferedReader(io.BytesIO(data))))

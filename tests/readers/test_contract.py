"""What every reader promises, on every real recording."""

from pathlib import Path

import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.variables import AIRCRAFT_VARIABLES, ENGINE_VARIABLES, lookup
from forewarn.engine.readers import read_source
from forewarn.engine.readers.jumps import plausible
from forewarn.engine.readers.sources import Source

DATA_SETS = {
    "dashlink": ("NASA DASHlink", 5),
    "garmin": ("Garmin flight data log", 19),
    "ngafid": ("NGAFID extract", 34),
    "ntsb": ("NTSB docket table", 3),
    "dynon": ("Dynon SkyView log", 1),
    "alfa": ("ALFA sequence", 29),
    "a320": ("Table", 1),
}


@pytest.mark.parametrize("folder", DATA_SETS)
def test_every_recording_keeps_the_contract(sources, real, folder):
    format_name, files = DATA_SETS[folder]
    assert len(sources(folder)) == files
    for name in sources(folder):
        recording = real(folder, name)
        assert (recording.source, recording.format) == (name, format_name)
        assert not recording.date_doubtful
        assert min(channel.time_s[0] for channel in recording.channels.values()) < 0.1
        for key, channel in recording.channels.items():
            check_channel(key, channel, recording.notes)
        if "accel_vert" in recording.channels:
            assert np.nanmedian(recording.channels["accel_vert"].values) == pytest.approx(
                1, abs=0.35
            )


def check_channel(name, channel, notes):
    assert channel.values.dtype == channel.time_s.dtype == np.float64
    assert channel.values.shape == channel.time_s.shape
    assert (np.diff(channel.time_s) > 0).all()
    assert not np.isinf(channel.values).any()
    assert np.median(np.diff(channel.time_s)) == pytest.approx(1 / channel.rate_hz, rel=0.05)
    assert channel.source
    for mask in channel.masked:
        assert np.isnan(channel.values[channel.time_s.searchsorted(mask.time_s)]).all()
        assert np.isfinite(mask.raw).all()
        assert any(note.channel == name and mask.reason in note.text for note in notes)
    if variable := lookup(name):
        assert channel.unit == variable.unit
        valid = channel.values[~np.isnan(channel.values)]
        assert variable.kind != "state" or set(valid) <= {0, 1}
        if limits := plausible(name):
            assert ((limits.low <= valid) & (valid <= limits.high)).all()


@pytest.mark.parametrize("folder", DATA_SETS)
def test_content_chooses_the_reader_and_a_hint_changes_no_value(sources, real, folder):
    name, source = next(iter(sources(folder).items()))
    wanted = {"pitch", "airspeed"}
    part = read_source(Source("x.bin", "x.bin", source.data), variables=wanted)
    assert part.format == real(folder, name).format
    assert set(part.channels) == wanted
    for variable in wanted:
        whole = real(folder, name).channels[variable]
        np.testing.assert_array_equal(part.channels[variable].values, whole.values)


@pytest.mark.parametrize("folder", DATA_SETS)
def test_damage_gives_a_recording_or_an_error_that_names_the_file(sources, folder):
    random = np.random.default_rng(0)
    failures = []
    chosen = list(sources(folder).values())
    for source in (chosen[0], chosen[-1 if folder == "dashlink" else len(chosen) // 2]):
        data = source.data
        for at in (1, 150, *random.integers(200, min(len(data), 200_000), 3)):
            for damaged in (data[:at], data[:at] + random.bytes(300) + data[at + 300 :]):
                try:
                    assert read_source(Source("x.bin", "x.bin", damaged)).channels
                except ForewarnError as error:
                    failures.append(str(error))
    assert failures
    assert all(message.startswith("x.bin: ") for message in failures)


def test_the_manual_names_every_variable_and_format():
    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    names = [*AIRCRAFT_VARIABLES, *(f"{stem}_1" for stem in ENGINE_VARIABLES)]
    assert [name for name in names if f"`{name}`" not in manual] == []
    assert [name for name, _ in DATA_SETS.values() if name not in manual] == []

import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import between
from forewarn.service.export import FORMATS, export_flight

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

FORMULA = '=HYPERLINK("x","y")'
READERS = {
    ".csv": pd.read_csv,
    ".parquet": pd.read_parquet,
    ".xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    ".json": lambda path: pd.DataFrame(json.loads(path.read_text())),
}


@pytest.fixture(scope="module")
def channels(recordings):
    names = ("altitude", "airspeed", "pitch", "accel_vert")
    kept = between({name: recordings[0].channels[name] for name in names}, 0, 1200)
    kept["airspeed"] = kept["airspeed"].mask(kept["airspeed"].time_s == 900, "a marker")
    return kept | {FORMULA: replace(kept["pitch"], unit="")}


@pytest.fixture
def flight_id(add, recordings, channels):
    return add(recordings[0], channels=channels)


@pytest.mark.parametrize("extension", FORMATS)
def test_every_format_holds_the_frame(workspace, flight_id, channels, tmp_path, extension):
    path = tmp_path / f"flight{extension.upper()}"
    rows = export_flight(workspace, flight_id, path)
    table = READERS[extension](path)
    assert list(table) == ["time_s", "altitude", "pitch", "airspeed", "accel_vert"]
    assert (len(table), set(np.diff(table.time_s))) == (rows, {1})
    recorded = channels["altitude"].between(1000, 1001).values[0]
    assert table.set_index("time_s").altitude[1000] == pytest.approx(recorded, abs=15)


@pytest.mark.parametrize("extension", FORMATS)
def test_native_is_the_recorded_samples(workspace, flight_id, channels, tmp_path, extension):
    export_flight(workspace, flight_id, path := tmp_path / f"flight{extension}", native=True)
    table = READERS[extension](path).set_index("time_s")
    for name in ("altitude", "accel_vert"):
        np.testing.assert_allclose(table[name].dropna(), channels[name].values, rtol=1e-12)
        np.testing.assert_allclose(table[name].dropna().index, channels[name].time_s)
    assert np.isnan(table.airspeed[900])
    assert table.airspeed_masked.dropna().to_dict() == {
        900: pytest.approx(channels["airspeed"].masked[-1].raw[0])
    }


def test_a_name_like_a_formula_stays_text(workspace, flight_id, tmp_path):
    for name in ("flight.csv", "flight.xlsx"):
        export_flight(workspace, flight_id, tmp_path / name, native=True)
    with (tmp_path / "flight.csv").open() as file:
        assert f"'{FORMULA}" in next(csv.reader(file))
    sheet = CalamineWorkbook.from_path(tmp_path / "flight.xlsx").get_sheet_by_index(0)
    assert FORMULA in sheet.to_python(nrows=1)[0]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("flight.doc", {}, "must be one of .csv"),
        ("absent/flight.csv", {}, "does not exist"),
        ("flight.csv", {"method": "paper"}, "no model of the paper method"),
    ],
)
def test_a_refusal_writes_nothing(workspace, flight_id, tmp_path, name, options, message):
    with pytest.raises(ForewarnError, match=message):
        export_flight(workspace, flight_id, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == [workspace.root]

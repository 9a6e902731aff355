"""One flight, saved in every way that people save it, and damaged as cards damage it."""

import gzip
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from forewarn.engine.errors import ForewarnError


def csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def units_apart(table, *, above):
    names, units = zip(
        *(re.fullmatch(r"(.*?)(?: \((.*)\))?", c).groups("") for c in table), strict=True
    )
    head = [",".join(units), ",".join(names)]
    return "\n".join(head if above else head[::-1]) + "\n" + csv(table, header=False)


def workbook(table):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Flight 12", "checked"])
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Morning flight")
        sheet.write_row(2, 1, [name.replace(" (", "\n(") for name in table])
        for row, cells in enumerate(table.to_numpy().tolist(), 3):
            sheet.write_row(row, 1, cells)
    return file.getvalue()


SPELLINGS = {
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "tabs": lambda t: csv(t, sep="\t"),
    "spaces": lambda t: t.rename(columns=lambda c: c.replace(" ", "_")).to_string(index=False),
    "all quoted": lambda t: csv(t, quoting=1),
    "thousands": lambda t: csv(t.map(lambda x: f"{x:,.6f}".rstrip("0"))),
    "title": lambda t: "Flight 12, Cessna, morning\nDate:,2023-05-01\n\n" + csv(t),
    "a title like a file's mark": lambda t: "MATLAB export\n" + csv(t),
    "units above": lambda t: units_apart(t, above=True),
    "units below": lambda t: units_apart(t, above=False),
    "upper case": lambda t: csv(t).upper(),
    "empty rows": lambda t: csv(t).replace("\n3", "\n\n" + "," * 11 + "\n  \n3"),
    "trailing separators": lambda t: csv(t).replace("\n", ",,\n"),
    "header again": lambda t: csv(t[:300]) + csv(t[300:]),
    "totals": lambda t: csv(t) + "Total" + ",999" * 11 + "\n",
    "no final line end": lambda t: csv(t).rstrip(),
    "Windows": lambda t: csv(t).replace("\n", "\r\n").encode("cp1252"),
    "Mac": lambda t: csv(t).replace("\n", "\r"),
    "UTF-8 with a mark": lambda t: csv(t).encode("utf-8-sig"),
    "UTF-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "UTF-16 without a mark": lambda t: csv(t).encode("utf-16-be"),
    "gzip": lambda t: gzip.compress(csv(t).encode()),
    "Excel": workbook,
    "Parquet": lambda t: t.to_parquet(),
    "JSON lines": lambda t: t.to_json(orient="records", lines=True),
    "JSON lists": lambda t: json.dumps(t.to_dict("list")),
    **{
        f"JSON {orient}": lambda t, orient=orient: t.to_json(orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_flight(flight, load, assert_same, spelling):
    clean = load(flight)
    assert len(clean.channels) == 11
    assert_same(load(SPELLINGS[spelling](flight)), clean)


def test_typed_times_in_parquet(flight, load, assert_same):
    clean, span = load(flight), pd.to_timedelta(flight.pop("Time (s)"), unit="s")
    assert_same(load(flight.assign(time=span).to_parquet()), clean)
    indexed = load(flight.set_index(span + pd.Timestamp("2023-05-01", tz="UTC")).to_parquet())
    assert_same(indexed, clean)
    assert indexed.started.isoformat() == "2023-05-01T00:00:00+00:00"


def test_damaged_rows_are_left_out_and_counted(flight, load, notes, assert_same):
    head, *rows = csv(flight).splitlines(keepends=True)
    rows[100] = rows[100][:30] + rows[100]
    rows[200] = rows[200][:20] + "\0" * 9 + rows[200][29:]
    rows[300] = "\0" * 512 + rows[300]
    rows[400] = rows[400][:15] + '"\n'
    recording = load(head + "".join(rows)[:-40] + "\0" * 4096)
    assert_same(recording, load(flight.drop(index=[100, 200, 400, 599])))
    for told in ("2 rows cut off", "1 row with too many", "1 row broken", "4,617 NUL bytes"):
        assert told in notes(recording, "repaired")


def test_cells_without_a_number_are_empty_and_counted(flight, load, notes):
    table = flight.astype(object)
    table.loc[[7, 8, 9], "Pitch (deg)"] = ["#DIV/0!", "err", "inf"]
    recording = load(table)
    assert np.flatnonzero(np.isnan(recording.channels["pitch"].values)).tolist() == [7, 8, 9]
    assert "no number in 3 cells" in notes(recording, "masked")
    flight.loc[7, "Pitch (deg)"] = np.nan
    assert np.isnan(load(json.dumps(flight.to_dict("list"))).channels["pitch"].values[7])


def test_a_repeated_name_keeps_both_columns(load, notes):
    recording = load("time,pitch,pitch\n0,3,7\n1,4,8\n2,5,9\n")
    assert recording.channels["pitch"].values.tolist() == [3, 4, 5]
    assert recording.channels["pitch (2)"].values.tolist() == [7, 8, 9]
    assert "More than one column is called 'pitch'" in notes(recording, "doubtful")


def test_a_comma_that_could_be_either_is_refused(load):
    with pytest.raises(ForewarnError, match="1,250 could mark decimals or thousands"):
        load("time;altitude\n0;1,250\n1;1,260\n2;1,270\n")

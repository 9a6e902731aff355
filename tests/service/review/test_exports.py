import csv
from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from forewarn.engine.errors import ForewarnError
from forewarn.service.annotating import (
    annotate_finding,
)
from forewarn.service.review_exports import export_annotations, export_findings

from .helpers import found

HOSTILE = ['=HYPERLINK("http://example.org")', "+1", "-1", "@SUM(A1)", "<r><t>bold</t></r>"]


def test_exports_keep_text_as_text(workspace, add, recordings, plant, tmp_path):
    flight = add(recordings[0], source="=1+1.csv", span=(0, 1500))
    with pytest.raises(ForewarnError, match="not been analysed"):
        export_findings(workspace, tmp_path / "findings.csv", flight_id=flight)
    ids = plant(flight, *(found(100 * n, 100 * n + 5) for n in range(3, 9)))
    for finding, note in zip(ids, HOSTILE, strict=False):
        annotate_finding(workspace, finding, note=note, action=note, owner="°", due="2030-04-30")

    assert export_findings(workspace, tmp_path / "findings.csv") == 6
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["note"] for row in rows] == [*(f"'{n}" for n in HOSTILE[:4]), HOSTILE[4], ""]
    assert (rows[0]["source"], float(rows[0]["start_s"])) == ("'=1+1.csv", 300)

    assert export_annotations(workspace, tmp_path / "annotations.XLSX") == 5
    book = CalamineWorkbook.from_path(tmp_path / "annotations.XLSX")
    assert book.sheet_names == ["Annotations", "Actions", "History", "About"]
    headers, *actions = book.get_sheet_by_name("Actions", load_merged_cells=False).to_python()
    assert [row[headers.index("action")] for row in actions] == HOSTILE
    assert actions[0][headers.index("due")] == date(2030, 4, 30)
    with pytest.raises(ForewarnError, match=r"must be \.csv or \.xlsx"):
        export_findings(workspace, tmp_path / "findings.pdf")

import re
from pathlib import Path

from python_calamine import CalamineWorkbook

from forewarn import api

MANUAL = (Path(__file__).resolve().parents[2] / "docs" / "python.md").read_text()


def test_the_worked_example_runs(tmp_path, monkeypatch, capsys, write_csv, simulated):
    stalls = [one.event and one.event.kind for one in simulated].index("speed_decay")
    write_csv(tmp_path / "flights" / "routine.csv", 0)
    write_csv(tmp_path / "flights" / "slow.csv", stalls)
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", MANUAL, re.S)[0], {})

    printed = capsys.readouterr().out
    assert "2 files: 2 imported." in printed
    assert "\nslow.csv" in printed
    assert "Problem" not in printed
    (annotation,) = api.list_annotations(api.Workspace("workspace"))
    assert (annotation.verdict, annotation.author) == ("follow_up", "Owner")
    book = CalamineWorkbook.from_path("findings.xlsx")
    rows = book.get_sheet_by_name("Findings", load_merged_cells=False).to_python()
    assert sum("follow_up" in row for row in rows) == 1


def test_the_manual_names_everything_in_it():
    assert [name for name in api.__all__ if not re.search(rf"\b{name}\b", MANUAL)] == []

from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from forewarn.dashboard.risk_report import write_report
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk import contest, paper
from forewarn.engine.risk.months import shifted
from forewarn.engine.risk.simulate import Shape
from forewarn.service.risk import demo, importing, register
from forewarn.service.risk.forecasting import fit_outlook, forecast_index, stored_outlook
from forewarn.service.risk.overview import monthly_index
from forewarn.service.risk.what_if import stored_study, train_paper, what_if

from .helpers import PLAIN, index, steady


def test_a_new_month_costs_one_fit_and_until_uses_nothing_later(workspace, load, monkeypatch):
    fitted, fit = [], contest.fit_methods
    monkeypatch.setattr(contest, "fit_methods", lambda *given: fitted.append(1) or fit(*given))
    load(*steady(32))
    assert stored_outlook(workspace).outlook is None
    before = fit_outlook(workspace)
    assert stored_outlook(workspace).outlook == before

    load(*steady(32), *["2022-09-28,weather,fatal accident"] * 9, "2022-10-02,weather,accident")
    assert stored_outlook(workspace).outlook is None
    fitted.clear()
    assert (fit_outlook(workspace).forecast.origin, len(fitted)) == ("2022-09", 1)
    assert forecast_index(workspace, until="2022-08") == before.forecast
    beyond = forecast_index(workspace, until="2022-10")
    assert beyond.months[0].month == "2022-11"
    assert "No month after September 2022 is complete" in beyond.method
    with pytest.raises(ForewarnError, match="begins in January 2020"):
        forecast_index(workspace, until="2019-01")
    with pytest.raises(ForewarnError, match="too long to forecast across"):
        forecast_index(workspace, until="2025-01")


def test_the_simulated_history_never_mixes_with_a_real_one(workspace, load, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "_AIRLINE", Shape(8, (20, 1, 0, 0)))
    demo.store_demo_register(workspace)
    simulated = monthly_index(workspace)
    assert [month.simulated for month in simulated] == [True] * 8
    assert stored_outlook(workspace, "flights").outlook
    write_report(workspace, tmp_path / "demo.xlsx")
    with pytest.raises(ForewarnError, match="simulated"):
        importing.import_register(workspace, tmp_path / "demo.xlsx")

    month = simulated[0].month
    own = load(PLAIN, f"{month}-28,weather,incident")
    assert (index(workspace), stored_outlook(workspace).outlook) == ({month: 1}, None)
    assert register.list_occurrences(workspace).total == 1
    importing.undo_import(workspace, own.id)
    assert monthly_index(workspace) == simulated
    load(PLAIN, f"{month}-28,weather,incident")
    with workspace.catalog.writing() as session:
        demo.remove_demo_register(session)
    assert index(workspace) == {month: 1}


def test_the_what_if_follows_the_counts_and_says_where_it_guesses(workspace, load, monkeypatch):
    monkeypatch.setattr(paper, "STRUCTURES", paper.STRUCTURES[:1])
    monkeypatch.setattr(paper, "ITERATION_COUNTS", ())
    load(*steady(36))
    trained = train_paper(workspace)
    assert stored_study(workspace)[0] == trained
    assert [one.month for one in trained.held_out] == [shifted("2022-08", at) for at in range(5)]
    more = what_if(workspace, trained, {"weather": 1.2})
    assert (more.estimate, more.by_weights) == pytest.approx([1.2 * more.actual] * 2, rel=0.03)
    assert more.warnings == []
    errors = [one.estimate - one.actual for one in trained.held_out]
    assert more.typical_error**2 == pytest.approx(sum(e**2 for e in errors) / 5, rel=1e-3)
    assert "a guess" in what_if(workspace, trained, {"weather": 2}).warnings[0]


def test_no_fatal_accident_is_told_from_none_known(workspace, load, tmp_path):
    header = "codigo_ocorrencia;ocorrencia_classificacao;ocorrencia_dia"
    load(header, "7;ACIDENTE;03/01/2023", "8;INCIDENTE;28/01/2023")
    write_report(workspace, tmp_path / "unknown.html")
    load("date,category,severity", "2023-02-27,weather,fatal accident")
    write_report(workspace, tmp_path / "known.html")
    reports = ((tmp_path / f"{name}.html").read_text() for name in ("unknown", "known"))
    assert ["does not tell fatal accidents" in report for report in reports] == [True, False]


def test_the_exports_hold_the_figures_and_text_stays_text(workspace, load, tmp_path):
    load(*steady(14))
    register.add_occurrence(workspace, date(2020, 2, 9), "other", "accident", description="=1+1")
    write_report(workspace, tmp_path / "risk.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "risk.xlsx")
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }
    assert {row[0]: row[3] for row in sheets["Index"][1:]} == index(workspace)
    assert sheets["Forecast"][1][3] == forecast_index(workspace).months[0].index.expected
    assert "=1+1" in [row[-1] for row in sheets["Events"]]
    before = monthly_index(workspace)
    assert importing.import_register(workspace, tmp_path / "risk.xlsx").added == 0
    assert monthly_index(workspace) == before

    write_report(workspace, tmp_path / "risk.html", "2020-09")
    report = (tmp_path / "risk.html").read_text()
    assert "The risk index was 8 in September 2020" in report
    assert "Forecast for October 2020" in report
    assert "not CAAC’s" in report

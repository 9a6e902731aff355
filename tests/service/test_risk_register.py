import csv
from datetime import date, timedelta

import pytest
from python_calamine import CalamineWorkbook

from forewarn.dashboard.risk_report import write_report
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk import contest, paper
from forewarn.engine.risk.months import shifted
from forewarn.engine.risk.readers.mapping import Answers, NeedsAnswers
from forewarn.engine.risk.simulate import Shape
from forewarn.service.access import Actor, ForbiddenError
from forewarn.service.risk import demo, importing, register
from forewarn.service.risk.forecasting import fit_outlook, forecast_index, stored_outlook
from forewarn.service.risk.history import mark_months, set_weights
from forewarn.service.risk.overview import monthly_index, risk_overview
from forewarn.service.risk.register import EventFilter
from forewarn.service.risk.what_if import stored_study, train_paper, what_if

PLAIN, WITH_IDS = "date,category,severity", "id,date,category,severity"


@pytest.fixture
def load(workspace, tmp_path):
    def load_rows(*lines, overlap=None):
        (tmp_path / "register.csv").write_text("\n".join(lines))
        return importing.import_register(workspace, tmp_path / "register.csv", None, overlap)

    return load_rows


def index(workspace):
    return {month.month: month.index for month in monthly_index(workspace)}


def steady(months, first="2020-01"):
    rows = (
        f"{shifted(first, at)}-28,weather,incident"
        for at in range(months)
        for _ in range(5 + at % 5)
    )
    return [PLAIN, *rows]


def test_the_events_reproduce_the_monthly_table_however_often_they_come(workspace, data):
    folder = data / "occurrences"
    with (folder / "monthly.csv").open() as file:
        wanted = [[month, *map(int, figures)] for month, *figures in list(csv.reader(file))[1:]]

    def table():
        return [[m.month, *m.categories.values(), m.index] for m in monthly_index(workspace)]

    importing.import_register(workspace, folder / "monthly.csv")
    assert table() == wanted
    assert importing.import_register(workspace, folder / "events.csv").added == 14_626
    assert table() == wanted
    assert [(m.from_table, m.status) for m in monthly_index(workspace)[-2:]] == [
        (False, "complete"),
        (False, "unfinished"),
    ]
    # It has the same ids, and must not turn the fatal accidents into others.
    assert importing.import_register(workspace, folder / "cenipa.zip").added == 0
    assert [row[-1] for row in table()] == [row[-1] for row in wanted]


def test_like_events_without_ids_count_as_often_as_one_file_has_them(workspace, load):
    strike = "2023-01-28,other,incident"
    assert load(PLAIN, strike, strike).added == 2
    assert load(PLAIN, strike, strike).added == 0
    assert load(WITH_IDS, f"1,{strike}", f"2,{strike}", f"3,{strike}").added == 1
    assert load(PLAIN, strike, strike, strike).added == 0
    assert index(workspace) == {"2023-01": 3}


def january(*events):
    """Each is its day, category and severity."""
    return [PLAIN, *(f"2023-01-{event}" for event in events)]


def test_a_newer_export_without_ids_corrects_what_it_has_reclassified(workspace, load):
    same = ("03,other,incident", "10,crew,incident", "28,other,incident")
    load(*january(*same, "10,weather,incident"))
    for severity, total in (("accident", 13), ("fatal accident", 33), ("incident", 4)):
        newer = load(*january(*same, f"10,weather,{severity}"))
        assert (newer.added, newer.updated, index(workspace)) == (0, 1, {"2023-01": total})
    late = load(*january(*same, "10,mechanical,accident", "20,crew,incident"))
    assert (late.added, late.updated, index(workspace)) == (1, 1, {"2023-01": 14})


@pytest.mark.parametrize(
    ("second", "replaced", "added"),
    [
        (["03,other,incident", "11,weather,incident", "28,other,incident"], 3, 4),
        (["10,weather,accident"], 12, 13),
        (["03,crew,incident", "10,crew,incident", "28,crew,incident"], 3, 6),
        (["03,other,incident", "15,crew,incident", "29,crew,incident"], 3, 6),
    ],
    ids=["a date moved", "one row", "all relabelled", "one alike by chance"],
)
def test_an_overlap_that_could_be_either_is_asked_about(workspace, load, second, replaced, added):
    load(*january("03,other,incident", "10,weather,incident", "28,other,incident"))
    with pytest.raises(NeedsAnswers, match=r"register\.csv: in January 2023 it lacks . event"):
        load(*january(*second))
    for overlap, total in (("replace", replaced), ("add", added)):
        report = load(*january(*second), overlap=overlap)
        again = load(*january(*second), overlap=overlap)
        assert (again.added, index(workspace)) == (0, {"2023-01": total})
        for one in (again, report):
            importing.undo_import(workspace, one.id)
        assert index(workspace) == {"2023-01": 3}


def test_lists_that_are_plainly_apart_are_added_and_renumbered_ones_asked_about(workspace, load):
    load(*january("03,weather,incident", "10,weather,incident"))
    assert load(*january("10,crew,incident", "28,crew,incident")).added == 2
    assert load(*january("04,other,incident", "10,other,incident", "20,other,incident")).added == 3
    described = (f"{PLAIN},summary", "2023-02-09,other,incident,Gull", "2023-02-28,other,incident,")
    load(*described)
    assert load(*described, "2023-02-09,other,incident,Hare").added == 1

    rows = [f"2023-03-{day},weather,incident" for day in range(20, 29)]
    load(WITH_IDS, *(f"{n},{row}" for n, row in enumerate(rows[:7])))
    renumbered = [WITH_IDS, *(f"{n},{row}" for n, row in enumerate(rows[1:]))]
    with pytest.raises(NeedsAnswers):
        load(*renumbered)
    assert load(*renumbered, overlap="replace").added == 2


def test_what_a_file_does_not_say_is_no_difference(workspace, load):
    load(*january("03,weather,fatal accident", "28,crew,incident"))
    header = "codigo_ocorrencia;ocorrencia_classificacao;ocorrencia_dia"
    assert load(header, "7;ACIDENTE;03/01/2023", "8;INCIDENTE;28/01/2023").known == 2
    assert index(workspace) == {"2023-01": 31}


def test_two_lists_that_share_a_month_complete_it(workspace, load):
    rows = [f"{date(2022, 1, 1) + timedelta(n // 2)},weather,incident" for n in range(2 * 365)]
    load(PLAIN, *rows[2 * 165 :])
    assert monthly_index(workspace)[0].status == "unfinished"
    load(PLAIN, *rows[: 2 * 165])
    assert {month.status for month in monthly_index(workspace)} == {"complete"}


def test_a_quiet_list_does_not_finish_the_month_that_a_busy_one_leaves_open(workspace, load):
    load(*steady(5), "2020-06-09,weather,incident")
    load(PLAIN, "2020-02-03,crew,accident", "2020-06-05,crew,accident")
    assert monthly_index(workspace)[-1].status == "unfinished"


def test_like_events_on_the_day_on_which_two_lists_meet_are_asked_about(workspace, load):
    load(*january("03,crew,incident", "10,crew,incident", "10,other,incident"))
    second = january("10,other,incident", "28,crew,incident")
    with pytest.raises(NeedsAnswers):
        load(*second)
    assert load(*second, overlap="add").added == 2


@pytest.mark.parametrize(("begins", "ends"), [("03", "28"), ("03", "10"), ("10", "28")])
def test_a_list_cut_in_the_middle_of_a_day_loses_no_like_event(workspace, load, begins, ends):
    load(*january(f"{begins},crew,incident", "10,other,incident"))
    second = january("10,other,incident", f"{ends},weather,incident")
    with pytest.raises(NeedsAnswers, match="repeats that day or continues it"):
        load(*second)
    for overlap, total in (("replace", 3), ("add", 4)):
        report = load(*second, overlap=overlap)
        assert index(workspace) == {"2023-01": total}
        importing.undo_import(workspace, report.id)


@pytest.mark.parametrize(
    "row", ["10,mechanical,accident,", "12,weather,accident,", "25,other,accident,Hail"]
)
def test_an_event_that_was_typed_in_and_comes_with_other_facts_counts_once(workspace, load, row):
    typed = register.add_occurrence(
        workspace, date(2023, 1, 10), "weather", "incident", description="Hail"
    )
    rows = (f"{PLAIN},summary", "2023-01-03,crew,incident,", f"2023-01-{row}")
    with pytest.raises(NeedsAnswers, match=r"1 event typed in here \('incident, weather, Jan"):
        load(*rows)
    for overlap, total in (("replace", 11), ("add", 12)):
        reports = [load(*rows, overlap=overlap), load(*rows)]
        assert index(workspace) == {"2023-01": total}
        for report in reversed(reports):
            importing.undo_import(workspace, report.id)
        assert register.list_occurrences(workspace).events == [typed]
    assert load(*january("11,crew,incident", "20,weather,incident")).added == 2


def test_undoing_an_import_gives_back_what_was_typed_in(workspace, load):
    load("month,index", "2022-01,7")
    mark_months(workspace, "2022-01", flights=500)
    importing.undo_import(workspace, load("month,flights", "2022-01,900").id)
    assert [(m.flights, m.events, m.index) for m in monthly_index(workspace)] == [(500, None, 7)]


def test_an_id_corrects_its_own_event_but_not_another_register_s(workspace, load):
    load(WITH_IDS, "1,2023-01-28,weather,incident", "2,2023-01-29,weather,incident")
    newer = load(WITH_IDS, "1,2023-01-28,weather,accident", "2,2023-02-27,weather,incident")
    assert (newer.added, newer.updated, index(workspace)) == (0, 2, {"2023-01": 10, "2023-02": 1})
    other = load(WITH_IDS, "1,2023-03-28,weather,incident", "2,2023-03-29,weather,incident")
    assert other.added == 2
    with pytest.raises(ForewarnError, match="Only the newest"):
        importing.undo_import(workspace, newer.id)
    importing.undo_import(workspace, other.id)
    importing.undo_import(workspace, newer.id)
    assert index(workspace) == {"2023-01": 2}
    importing.clear_register(workspace)
    assert index(workspace) == {}


@pytest.mark.parametrize("ids", [("", ""), ("1", "2")])
def test_no_import_undoes_a_correction_or_a_removal(workspace, load, ids):
    rows = (WITH_IDS, f"{ids[0]},2023-01-27,weather,incident", f"{ids[1]},2023-01-28,crew,incident")
    load(*rows)
    one, other = register.list_occurrences(workspace).events
    register.correct_occurrence(workspace, one.id, severity="accident", day=date(2023, 1, 2))
    register.remove_occurrence(workspace, other.id)
    assert (load(*rows).added, index(workspace)) == (0, {"2023-01": 10})


def test_quiet_missing_and_unfinished_months(workspace, load):
    load(PLAIN, "2022-01-28,weather,incident", "2022-03-28,weather,accident")
    load(PLAIN, "2022-05-28,weather,incident")
    register.add_occurrence(workspace, date(2022, 6, 3), "maintenance", "serious incident")
    assert [(m.events, m.index, m.status) for m in monthly_index(workspace)] == [
        (1, 1, "complete"),
        (0, 0, "complete"),
        (1, 10, "complete"),
        (None, None, "missing"),
        (1, 1, "complete"),
        (1, 3, "unfinished"),
    ]
    assert risk_overview(workspace).standing.month == "2022-05"
    mark_months(workspace, "2022-04", "2022-06", status="complete", flights=500)
    set_weights(workspace, [2, 5, 10, 30])
    rates = [month.index_per_1000_flights for month in monthly_index(workspace)]
    assert rates == [None, None, None, 0, 4, 10]
    assert (
        "per 1,000 flights was 10 in June 2022"
        in risk_overview(workspace, "flights").standing.headline
    )


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda w: set_weights(w, [1, 3, 10, float("nan")]), "numbers from 0"),
        (lambda w: set_weights(w, [30, 10, 3, 1]), "graver"),
        (lambda w: mark_months(w, f"{date.today():%Y-%m}", status="complete"), "not over"),
        (lambda w: mark_months(w, "2023-13", hours=1), "not a month"),
        (lambda w: register.add_occurrence(w, date(2999, 1, 1), "weather", "incident"), "today"),
        (lambda w: register.add_occurrence(w, date(2022, 1, 1), "weather", "incident"), "table"),
    ],
)
def test_what_would_falsify_the_index_is_refused(workspace, load, attempt, cause):
    load("month,weather,index", "2022-01,2,7")
    with pytest.raises(ForewarnError, match=cause):
        attempt(workspace)
    assert index(workspace) == {"2022-01": 7}


def test_answers_are_saved_for_the_next_file_and_a_waiting_file_is_private(workspace):
    manager = workspace.acting_as(Actor("Manager", "manager"))
    waiting = importing.receive(manager, "../a.csv", b"When,Level\n03/04/2023,High\n")
    with pytest.raises(ForbiddenError):
        importing.get_question(workspace.acting_as(Actor("Analyst", "analyst")), waiting.id)
    answers = Answers(
        columns={"When": "date", "Level": "severity"}, wordings={"severity": {"High": "accident"}}
    )
    assert "3 April or 4 March" in importing.answer(manager, waiting.id, answers).doubts[0]
    importing.answer(manager, waiting.id, Answers(date_order="day first"))
    importing.receive(manager, "b.csv", b"level;when\nHIGH;03/05/2023\n")
    assert (index(workspace), importing.list_waiting(manager)) == (
        {"2023-04": 10, "2023-05": 10},
        [],
    )


def test_a_file_s_name_and_rows_are_hidden_from_those_who_did_not_bring_it(workspace, load):
    load(PLAIN, "2023-01-28,wombat,incident", "2023-01-27,weather,wombat")
    (seen,) = importing.list_register_imports(workspace.acting_as(Actor("Manager", "manager")))
    assert [row.line for row in seen.unread] == [3]
    assert not any(word in repr(seen) for word in ("wombat", "register.csv", "2023-01-2"))


def test_undoing_an_import_forgets_its_answers(workspace):
    text = b"date,category,severity\n2023-04-28,weather,High\n"
    wrong = Answers(wordings={"severity": {"High": "incident"}})
    report = importing.answer(workspace, importing.receive(workspace, "a.csv", text).id, wrong)
    importing.undo_import(workspace, report.id)
    assert isinstance(importing.receive(workspace, "a.csv", text), importing.WaitingFile)


def test_a_cell_of_the_matrix_drills_down_to_its_events_with_no_date_for_a_manager(workspace, load):
    load(*steady(12), "2020-06-17,mechanical,accident")
    event = register.add_occurrence(
        workspace, date(2020, 7, 9), "weather", "incident", likelihood=1
    )
    assert risk_overview(workspace).matrix == {"5D": 81, "3B": 1, "1D": 1}
    manager = workspace.acting_as(Actor("Manager", "manager"))
    (found,) = register.list_occurrences(manager, EventFilter(cell="3B")).events
    assert (found.category, found.month, found.day) == ("mechanical", "2020-06", None)
    register.correct_occurrence(manager, event.id, category="other")
    assert register.get_occurrence(workspace, event.id).day == date(2020, 7, 9)


def test_a_correction_keeps_what_was_hidden_from_its_author(workspace):
    event = register.add_occurrence(
        workspace, date(2024, 3, 5), "other", "incident", description="N482XP, 5 March 2024"
    )
    manager = workspace.acting_as(Actor("Manager", "manager"))
    typed = f"Gull. {register.get_occurrence(manager, event.id).description}"
    assert register.correct_occurrence(manager, event.id, description=typed).description == typed
    assert register.get_occurrence(workspace, event.id).description == "Gull. N482XP, 5 March 2024"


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
    assert "a guess" in what_if(workspace, trained, {"weather": 2}).warnings[0]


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

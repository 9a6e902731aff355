import csv
from datetime import date

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.readers.mapping import Answers, NeedsAnswers
from forewarn.service.risk import history, importing, register
from forewarn.service.risk.overview import monthly_index

from .helpers import PLAIN, WITH_IDS, index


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
    assert (
        load(described[0], "2023-02-09,other,incident,GULL", "2023-02-20,crew,incident,").added == 1
    )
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
        load(*rows, overlap="replace")  # which speaks of lists alone
    for answer, total in (("replace", 11), ("add", 12)):
        reports = [load(*rows, typed=answer), load(*rows)]
        assert index(workspace) == {"2023-01": total}
        for report in reversed(reports):
            importing.undo_import(workspace, report.id)
        assert register.list_occurrences(workspace).events == [typed]
    assert load(*january("11,crew,incident", "20,weather,incident")).added == 2


def test_a_list_can_be_replaced_while_a_typed_event_stays(workspace, load):
    load(*january("03,crew,incident", "10,other,incident"))
    typed = register.add_occurrence(workspace, date(2023, 1, 28), "flight crew", "fatal accident")
    second = "\n".join(january("10,other,incident", "28,weather,incident")).encode()
    waiting = importing.receive(workspace, "second.csv", second)
    assert importing.answer(workspace, waiting.id, Answers(), "replace").about_typed
    assert importing.answer(workspace, waiting.id, Answers(), "add").added == 1
    events = register.list_occurrences(workspace).events
    assert (typed in events, len(events)) == (True, 4)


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


def numbered(*events):
    return [WITH_IDS, *(f"{number},2023-01-{event}" for number, event in enumerate(events, 1))]


def test_an_id_and_a_day_in_common_by_chance_overwrite_nothing(workspace, load):
    first = numbered("02,weather,incident", "10,maintenance,fatal accident", "28,weather,incident")
    second = numbered("02,mechanical,incident", "19,crew,incident")
    load(*first)
    with pytest.raises(NeedsAnswers, match="shares 2 ids with an earlier list"):
        load(*second)
    load(*second, overlap="add")
    assert (load(*first).known, load(*second).known, index(workspace)) == (3, 2, {"2023-01": 34})


@pytest.mark.parametrize(
    ("second", "replaced", "added"),
    [
        (["12,weather,fatal accident"], 30, 60),
        (["10,crew,incident"], 1, 31),
        (["02,crew,incident", "04,other,incident", "10,weather,fatal accident"], 32, 62),
        (["10,weather,incident", "10,weather,fatal accident"], 31, 61),
    ],
    ids=["another day", "only the day alike", "numbered afresh", "its id gone to a like event"],
)
def test_one_shared_id_proves_little(workspace, load, second, replaced, added):
    load(*numbered("10,weather,fatal accident"))
    with pytest.raises(NeedsAnswers, match="shares 1 id with an earlier list"):
        load(*numbered(*second))
    for overlap, total in (("replace", replaced), ("add", added)):
        report = load(*numbered(*second), overlap=overlap)
        assert index(workspace) == {"2023-01": total}
        importing.undo_import(workspace, report.id)
    assert load(*numbered("10,weather,accident")).updated == 1


def test_the_same_id_and_words_a_year_later_are_another_event(workspace, load):
    header = f"{WITH_IDS},summary"
    load(header, "1,2022-01-28,other,incident,Bird strike")
    assert load(header, "1,2023-01-28,other,incident,Bird strike").added == 1


@pytest.mark.parametrize("left_out", [0, 3, 255, 509])
def test_a_list_that_is_numbered_afresh_counts_nothing_twice(workspace, load, data, left_out):
    with (data / "occurrences/events.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["date"].startswith("2020")]
    events = [f"{row['date']},{row['category']},{row['severity']}" for row in rows]
    load(WITH_IDS, *(f"{number},{event}" for number, event in enumerate(events)))
    del events[left_out]
    again = [WITH_IDS, *(f"{number},{event}" for number, event in enumerate(events))]
    with pytest.raises(NeedsAnswers):
        load(*again)
    assert load(*again, overlap="replace").added == 0
    assert load(*again).known == len(events)
    # One that stood before the new list's first day is not known to have gone.
    assert sum(month.events for month in monthly_index(workspace)) == len(events) + (left_out == 0)


def test_a_renumbered_list_brings_back_no_removed_event(workspace, load):
    events = ("03,crew,incident", "10,weather,accident", "28,other,incident")
    load(*numbered(*events))
    (accident,) = (
        e for e in register.list_occurrences(workspace).events if e.severity == "accident"
    )
    register.remove_occurrence(workspace, accident.id)
    load(*numbered("02,mechanical,incident", *events), overlap="replace")
    assert index(workspace) == {"2023-01": 3}


def test_a_later_export_corrects_the_date_of_the_only_event_that_the_last_one_added(
    workspace, load
):
    load(*numbered("03,crew,incident"))
    load(*numbered("03,crew,incident", "10,weather,accident"))
    assert load(*numbered("03,crew,incident", "12,weather,accident")).updated == 1
    assert index(workspace) == {"2023-01": 11}
    with pytest.raises(NeedsAnswers):
        load(*numbered("03,crew,incident", "14,weather,incident"))
    load(*numbered("03,crew,incident", "14,weather,incident"), overlap="replace")
    assert index(workspace) == {"2023-01": 2}


def test_ids_that_keep_only_their_days_are_asked_about(workspace, load):
    load(*numbered("03,crew,incident", "03,crew,accident", "04,crew,incident"))
    with pytest.raises(NeedsAnswers):
        load(*numbered("03,other,incident", "03,weather,incident", "04,mechanical,incident"))


@pytest.mark.parametrize("ids", [("", ""), ("1", "2")])
def test_no_import_undoes_a_correction_or_a_removal(workspace, load, ids):
    rows = (WITH_IDS, f"{ids[0]},2023-01-27,weather,incident", f"{ids[1]},2023-01-28,crew,incident")
    load(*rows)
    one, other = register.list_occurrences(workspace).events
    register.correct_occurrence(workspace, one.id, severity="accident", day=date(2023, 1, 2))
    register.remove_occurrence(workspace, other.id)
    assert (load(*rows).added, index(workspace)) == (0, {"2023-01": 10})


@pytest.mark.parametrize("marked_first", [False, True])
def test_undoing_an_import_leaves_no_month_complete_on_its_account(workspace, load, marked_first):
    load(*january("03,crew,incident"))
    if marked_first:
        history.mark_months(workspace, "2023-01", status="complete")
    late = load(PLAIN, "2023-01-12,crew,accident", "2023-02-03,crew,accident")
    history.mark_months(workspace, "2023-01", "2023-02", status="complete")
    importing.undo_import(workspace, late.id)
    assert [(month.month, month.status) for month in monthly_index(workspace)] == [
        ("2023-01", "complete" if marked_first else "unfinished")
    ]

import pytest

from forewarn.engine.risk.readers.mapping import Answers
from forewarn.service.access import Actor, ForbiddenError
from forewarn.service.risk import importing

from .helpers import PLAIN, index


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

from datetime import date

from forewarn.service.access import Actor
from forewarn.service.risk import register
from forewarn.service.risk.overview import risk_overview
from forewarn.service.risk.register import EventFilter

from .helpers import steady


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

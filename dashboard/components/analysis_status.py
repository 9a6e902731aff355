"""Which type a page is about, and whether its figures still reflect the current rules."""

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.jobs import job_progress
from forewarn.dashboard.page import Query, may, workspace
from forewarn.service.events import count_outstanding, types_with_flights
from forewarn.service.groups import AircraftType, Group, get_type
from forewarn.service.jobs import list_jobs, submit
from forewarn.service.tasks import AnalyseTask
from forewarn.service.views import counted


def chosen_type(query: Query) -> AircraftType:
    first = next((kind.id for kind in types_with_flights(workspace())), 0)
    return get_type(workspace(), query.get("type", first, type=int))


@action
def reanalyse(type_id: int | None) -> None:
    submit(workspace(), AnalyseTask(group=None if type_id is None else Group(type_id)))


def analysis_status(type_id: int | None) -> list[ui.Child]:
    """For one type, or with None for every real flight."""
    if not (waiting := count_outstanding(workspace(), type_id)):
        return []
    active = list_jobs(workspace(), active_only=True) if may("flights") else []
    if jobs := [job for job in active if job.kind == "analyse"]:
        return [ui.card(None, *map(job_progress, jobs))]
    text = f"{counted(waiting, 'flight')} not yet analysed with the current rules and model."
    return [ui.callout(text, button("Analyse", reanalyse, type_id=type_id), tone="unknown")]

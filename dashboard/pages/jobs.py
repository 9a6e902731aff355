"""The work that runs in the background, and what came of it."""

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.jobs import job_button
from forewarn.dashboard.page import JOBS_TICK, REVISION, Page, Query, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import arrival
from forewarn.service.jobs import Job, list_jobs

_SHOWN = 50
_TONES: dict[str, ui.Tone] = {"running": "info", "done": "good", "failed": "high"}
_RESULTS = {"import": "/imports", "train": "/models"}


@region("jobs", JOBS_TICK, REVISION)
def _jobs(_query: Query) -> ui.Child:
    if not (jobs := list_jobs(workspace(), limit=_SHOWN)):
        advice = (
            "Imports, training and analyses show here as they run. Start by dropping files on "
            "the Fleet page."
        )
        return ui.card(
            None, ui.empty("No jobs yet", advice, ui.link("Go to the fleet", "/", as_button=True))
        )
    headers = ["Job", "State", "Progress or outcome", "Asked for", ""]
    return ui.card(None, ui.table(headers, map(_row, jobs), numeric={3, 4}))


def layout(query: Query) -> html.Div:
    note = "Jobs go on when you leave the page, and pick up again if the server is restarted."
    return ui.page(ui.heading("Jobs", note=note), _jobs(query))


PAGE = Page("/jobs", "Jobs", layout, order=90)


def _row(job: Job) -> list[ui.Child]:
    title: ui.Child = job.title
    if job.result_ids and job.kind in _RESULTS:
        title = ui.link(job.title, f"{_RESULTS[job.kind]}/{job.result_ids[0]}")
    bar = ui.progress(job.fraction, job.title) if job.status == "running" else None
    state = ui.badge(job.status.capitalize(), _TONES.get(job.status, "neutral"))
    asked = arrival(job.created_at, exact=job.kind != "import" or workspace().actor.knows())
    return [title, state, [html.Div(job.message), bar], asked, job_button(job)]

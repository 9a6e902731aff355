"""What the Risk page's tabs share: the heading, the way in for files, and a job's progress."""

from typing import Any, Final

from dash import Input, callback, html

from forewarn.dashboard.actions import action_for, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.drop_zone import drop_zone
from forewarn.dashboard.page import Query, may, navigate, url, workspace
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.index import EXPOSURES, Exposure
from forewarn.engine.risk.months import check_month
from forewarn.engine.risk.readers.contents import MAX_BYTES
from forewarn.service.risk.fitting import request_fit
from forewarn.service.tasks import ForecastTask, RiskStudyTask

HOME: Final = "/risk"
EVENTS: Final = "/risk/events"
DATA: Final = "/risk/data"
_TABS: Final = {
    "Index": HOME,
    "Back-test": "/risk/backtest",
    "What if": "/risk/what-if",
    "Fleet findings": "/risk/fleet",
}
_REGISTER_TABS: Final = {"Events": EVENTS, "Data": DATA}
_FORMATS: Final = (
    "A list with date, category and severity, a monthly table, flights or hours by month, or "
    "CENIPA’s export. CSV, Excel or zip."
)


def risk_heading(tab: str, *tools: ui.Child, simulated: bool = False) -> html.Header:
    tabs = _TABS | (_REGISTER_TABS if may("register") else {})
    return ui.heading("Risk", *tools, ui.tabs(tabs, tab), badges=[ui.simulated_badge(simulated)])


def simulated_notice(simulated: bool) -> ui.Child:
    text = (
        "This history is simulated, and says nothing about real flying. Your own register takes "
        "its place, and the two are never mixed."
    )
    own = ui.link("Import your own", DATA, as_button=True) if may("register") else None
    return ui.callout(text, own, tone="simulated") if simulated else None


def exposure_in(query: Query) -> Exposure | None:
    return next((name for name in EXPOSURES if name == query.get("per")), None)


def month_in(query: Query, name: str) -> str | None:
    try:
        return check_month(query.get(name, ""))
    except ForewarnError:
        return None


def register_drop() -> ui.Child:
    """assets/risk.js does the sending."""
    if not may("register"):
        return None
    choose = html.Button("Choose files", id="register-choose", className="button")
    title = "Drop your occurrence register here"
    return drop_zone("register-drop", title, _FORMATS, MAX_BYTES, choose)


def fitting(task: ForecastTask | RiskStudyTask) -> ui.Child:
    """Asks for the job whose result is not stored, and shows how it stands."""
    job = request_fit(workspace(), task)
    if job.active:
        head = ui.row(html.Strong(job.title), ui.muted(job.message))
        return html.Div([head, ui.progress(job.fraction, job.title)], className="job")
    again = button(
        "Try again", fit_again, study=isinstance(task, RiskStudyTask), digest=task.digest
    )
    return ui.callout([html.Strong(job.title), f": {job.message}"], again, tone="high")


@action_for("aggregates")
def fit_again(study: bool, digest: str) -> None:
    request_fit(workspace(), RiskStudyTask(digest) if study else ForecastTask(digest), again=True)


def clicked_month(click: dict[str, Any] | None) -> str | None:
    return next((point.get("customdata") for point in (click or {}).get("points", ())), None)


def open_events_on_click(graph: str) -> None:
    """At import: a click on a month of that graph opens the month's events."""

    @callback(Input(graph, "clickData"), prevent_initial_call=True)
    def open_events(click: dict[str, Any] | None) -> None:
        if (month := clicked_month(click)) and may("register"):
            navigate(url(EVENTS, first=month, last=month))

"""What can be done to the flights that are ticked in the catalog."""

from dash import Input, Output, State, callback, dcc, html
from dash.exceptions import PreventUpdate

from forewarn.dashboard.actions import REFRESH, action, button, refreshed
from forewarn.dashboard.components import ui
from forewarn.dashboard.page import navigate, notify, url, workspace
from forewarn.engine.errors import ForewarnError
from forewarn.service.editing import AnnotatedError, delete_flights, relabel
from forewarn.service.jobs import submit
from forewarn.service.tasks import AnalyseTask
from forewarn.service.views import counted

CATALOG, TICKED = "catalog", "fleet-ticked"


def selection_bar() -> html.Div:
    bar = ui.callout(
        html.Div(id="fleet-selected", className="row"),
        ui.field("New type", dcc.Input(id="fleet-new-type", placeholder="Unchanged"), 260),
        ui.field("New plan", dcc.Input(id="fleet-new-plan", placeholder="As in KMSP-KCLE"), 220),
        html.Button("Relabel", id="fleet-relabel", className="button"),
    )
    return html.Div([bar, dcc.Store(id=TICKED)], id="fleet-selection", hidden=True)


@action
def delete_selected(flight_ids: list[int]) -> None:
    try:
        delete_flights(workspace(), flight_ids)
    except AnnotatedError:
        navigate(url("/delete", flight=flight_ids))
    else:
        notify(f"Deleted {counted(len(flight_ids), 'flight')}.")


@action
def analyse_selected(flight_ids: list[int]) -> None:
    submit(workspace(), AnalyseTask(tuple(flight_ids)))


@callback(
    Output("fleet-selection", "hidden"),
    Output("fleet-selected", "children"),
    Input(TICKED, "data"),
    prevent_initial_call=True,
)
def _offer(ids: list[int]) -> tuple[bool, ui.Child]:
    flights = counted(len(ids), "flight")
    question = f"Delete {flights}, with the findings and stored files? This cannot be undone."
    return not ids, [
        html.Strong(f"{flights} selected"),
        button("Analyse", analyse_selected, flight_ids=ids),
        button("Delete", delete_selected, look="danger", confirm=question, flight_ids=ids),
    ]


@callback(
    REFRESH,
    Input("fleet-relabel", "n_clicks"),
    State(TICKED, "data"),
    State("fleet-new-type", "value"),
    State("fleet-new-plan", "value"),
    prevent_initial_call=True,
)
def _relabel(clicks: int | None, ids: list[int], type_name: str | None, plan: str | None) -> str:
    if not clicks:
        raise PreventUpdate
    if not (type_name or plan):
        raise ForewarnError("Give a new type, a new plan or both.")
    relabel(
        workspace(),
        ids,
        type_name=type_name or None,
        plan=plan or None,
    )
    notify(f"Relabelled {counted(len(ids), 'flight')}.")
    return refreshed()

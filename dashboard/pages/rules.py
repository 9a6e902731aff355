"""Rules: each type's limits and reference figures."""

from dash import ALL, Input, Output, State, callback, ctx, dcc, html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.analysis_status import analysis_status, chosen_type, reanalyse
from forewarn.dashboard.components.rule_form import ENTRY, read_form, reference_card, rule_cards
from forewarn.dashboard.page import (
    JOBS_TICK,
    REVISION,
    Page,
    Query,
    may,
    navigate,
    notify,
    run_in_browser,
    url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.engine.exceedances.editing import InvalidRulesError
from forewarn.engine.exceedances.rules import RuleSet, default_rules, known_type
from forewarn.service.events import types_with_flights
from forewarn.service.groups import AircraftType
from forewarn.service.rules import edit_rules, get_rules, save_rules

_CLASSES = {
    "transport": "transport aircraft",
    "light": "light aircraft",
    "uav": "unmanned aircraft",
}


def layout(query: Query) -> html.Div:
    if not (types := {kind.id: kind.name for kind in types_with_flights(workspace())}):
        advice = (
            "Rules belong to a type of aircraft. Import a flight, and its type's rules appear here."
        )
        back = ui.link("Go to the fleet", "/", as_button=True)
        return ui.page(ui.heading("Rules"), ui.card(None, ui.empty("No types yet", advice, back)))
    kind = chosen_type(query)
    ruleset = get_rules(workspace(), kind.id)
    defaults = default_rules(ruleset.aircraft_class, kind.name)
    reset = button(
        "Reset to defaults",
        reset_rules,
        confirm=f"Discard every change to the rules of {kind.name}, and analyse its flights again?",
        disabled=not kind.rules_edited,
        type_id=kind.id,
    )
    save = html.Button("Save and re-analyse", id="rules-save", className="button primary")
    cards = [reference_card(ruleset, defaults), *rule_cards(ruleset, defaults)]
    return ui.page(
        ui.heading(
            "Rules",
            ui.field("Type", ui.select("rules-type", types, kind.id), 300),
            note=_origin(kind, ruleset),
            badges=[
                ui.simulated_badge(kind.simulated),
                ui.badge("Edited") if kind.rules_edited else None,
            ],
        ),
        _status(query),
        html.Fieldset(
            cards,
            disabled=not may("curate"),
            className="stack",
            **ui.attributes(data_guarded="yes"),
        ),
        html.Div(
            [html.Div(id="rules-problems", className="stack"), ui.row(reset, save)],
            className="rule-actions",
        )
        if may("curate")
        else None,
        dcc.Store(id="rules-shown", data=kind.id),
        dcc.Store(id="rules-as-drawn", data=ruleset.model_dump_json()),
    )


def _origin(kind: AircraftType, ruleset: RuleSet) -> str:
    known = known_type(ruleset.aircraft_class, kind.name)
    figures = f"with figures for the {known}" if known else "with no figures for this type"
    return (
        f"The defaults are those for {_CLASSES[ruleset.aircraft_class]}, {figures}. "
        "They are typical starting values, not a regulator's."
    )


@action
def reset_rules(type_id: int) -> None:
    save_rules(workspace(), type_id, None)
    _apply(type_id, "The rules are back to their defaults.")


def _apply(type_id: int, message: str) -> None:
    reanalyse(type_id)
    notify(f"{message} The type's flights are being analysed again.")
    navigate(url(PAGE.path, type=type_id))


@callback(
    Output("rules-problems", "children"),
    Input("rules-save", "n_clicks"),
    State({ENTRY: ALL}, "value"),
    State("rules-shown", "data"),
    State("rules-as-drawn", "data"),
    prevent_initial_call=True,
)
def _save(_clicks: int, _entries: list[object], type_id: int, drawn: str) -> ui.Child:
    entries, shown = read_form(ctx.states_list[0]), RuleSet.model_validate_json(drawn)
    try:
        changed = edit_rules(workspace(), type_id, entries, shown)
    except InvalidRulesError as error:
        problems = html.Ul([html.Li(problem) for problem in error.problems])
        return ui.callout([html.Strong("Nothing was saved."), problems], tone="high")
    if changed:
        _apply(type_id, "The rules are saved.")
    else:
        notify("Nothing has changed.")
        navigate(url(PAGE.path, type=type_id))
    return None


@region("rules-status", REVISION, JOBS_TICK)
def _status(query: Query) -> ui.Child:
    return analysis_status(chosen_type(query).id)


PAGE = Page("/rules", "Rules", layout, order=50)

run_in_browser(
    """async (id, shown) => {
        if (id === shown) return;
        if (await forewarn.mayLeave()) forewarn.go(`/rules?type=${id}`);
        else forewarn.set("rules-type", { value: shown });
    }""",
    Input("rules-type", "value"),
    State("rules-shown", "data"),
)

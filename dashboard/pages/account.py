"""One's own password and API tokens."""

from dash import html, set_props
from flask import request

from forewarn.dashboard.actions import action_for, button, form
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.credentials import new_password_fields, repeated, token_table
from forewarn.dashboard.login import start_session
from forewarn.dashboard.page import REVISION, Page, Query, navigate, notify, workspace
from forewarn.dashboard.regions import region
from forewarn.service.credentials import (
    MOST_TOKEN_DAYS,
    USUAL_TOKEN_DAYS,
    change_password,
    create_token,
    list_tokens,
)
from forewarn.service.views import NotFoundError


@action_for("aggregates")
def change(old: str, password: str, again: str) -> None:
    new = repeated(password, again)
    start_session(change_password(workspace(), old, new, request.remote_addr or ""))
    notify("Your password is changed, and your other browsers are signed out.")
    navigate()


@action_for("aggregates")
def make_token(label: str, days: int) -> None:
    token = create_token(workspace(), workspace().actor.name, label, days)
    text = [html.Div("Copy it now. It cannot be shown again."), html.Code(token)]
    set_props("new-token", {"children": ui.callout(text, tone="good")})


def layout(query: Query) -> html.Div:
    actor = workspace().actor
    if actor.role is None:
        raise NotFoundError("This workspace has no accounts.")
    password = form(
        ui.field("Present password", ui.entry("old", "password", autoComplete="current-password")),
        new_password_fields(),
        ui.row(button("Change the password", change)),
    )
    days = ui.entry("days", "number", value=USUAL_TOKEN_DAYS, min=1, max=MOST_TOKEN_DAYS)
    token = form(
        ui.row(
            ui.field("What it is for", ui.entry("label"), 280),
            ui.field("Days", days, 120),
            button("Make a token", make_token),
        )
    )
    description = ui.download("OpenAPI description", "/api/v1/openapi.json")
    note = ["A token lets a program do what you may, in your name. See the ", description, "."]
    made = html.Div(id="new-token", role="status")
    return ui.page(
        ui.heading(actor.name, badges=[ui.badge(actor.role.capitalize())]),
        ui.columns(
            ui.stack(ui.card("Password", password)),
            ui.card("API tokens", token, made, _tokens(query), note=note),
        ),
    )


PAGE = Page("/account", "Your account", layout, right="aggregates")


@region("own-tokens", REVISION)
def _tokens(_query: Query) -> ui.Child:
    return token_table(list_tokens(workspace(), workspace().actor.name))

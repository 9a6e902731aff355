"""The frame around every page: navigation, work in progress, and what an address means."""

import importlib
import pkgutil
from functools import cache
from typing import Any
from urllib.parse import unquote
from zlib import crc32

from dash import Input, Output, callback, dcc, html
from flask import Blueprint, g, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound
from werkzeug.routing import Map, Rule

from forewarn.dashboard import pages as package
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.account_menu import account_menu, identities_menu
from forewarn.dashboard.page import (
    JOBS_TICK,
    PATH,
    QUERY,
    REVISION,
    Page,
    may,
    query_of,
    run_in_browser,
    workspace,
)
from forewarn.dashboard.refusals import shown
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import ForbiddenError
from forewarn.service.jobs import list_jobs

routes = Blueprint("shell", __name__)


@cache
def pages() -> tuple[Page, ...]:
    names = (found.name for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."))
    values = (value for name in names for value in vars(importlib.import_module(name)).values())
    return tuple(dict.fromkeys(value for value in values if isinstance(value, Page)))


@cache
def _addresses() -> Map:
    return Map([Rule(page.path, endpoint=page) for page in pages()], merge_slashes=False)


def layout() -> html.Div:
    if "workspace" not in g:  # Dash looks it over once, whoever makes the first request
        return html.Div()
    logo = html.Img(src="/assets/logo.svg", alt="", width=24)
    theme = ui.attributes(aria_label="Light / dark")
    bar = [
        html.Button("Skip to the page", id="skip", className="button skip"),
        html.A([logo, "Forewarn"], href=_home().path, className="brand"),
        html.Nav(
            [ui.link(page.title, page.path) for page in _offered()],
            **ui.attributes(aria_label="Pages"),
        ),
        html.Div(id="activity"),
        html.Div(id="identities"),
        html.Button(id="theme", className="button quiet", title="Light / dark", **theme),
        account_menu(),
    ]
    stores = ("route", "arrival", "destination", "notice", "action", REVISION, JOBS_TICK)
    return html.Div(
        [
            html.Header(bar, className="bar", **ui.attributes(data_user=workspace().actor.name)),
            html.Main(id="main", tabIndex=-1),
            *(dcc.Store(id=name) for name in stores),
        ]
    )


def _offered() -> list[Page]:
    listed = (page for page in pages() if page.order and may(page.right))
    return sorted(listed, key=lambda page: page.order or 0)


def _home() -> Page:
    """The fleet; for a manager, who sees no flights, the risk index."""
    return min(_offered(), key=lambda page: (page.path != "/", page.path != "/risk"))


@routes.before_app_request
def _land() -> ResponseReturnValue | None:
    return redirect(_home().path) if request.path == "/" and _home().path != "/" else None


@routes.get("/pulse")
def _pulse() -> dict[str, int]:
    """Numbers that change when there is something new to draw."""
    actor = workspace().actor
    jobs = list_jobs(workspace()) if may("flights") else []
    # While flights pour in, the lists follow in a few steps, and not with every flight.
    steps = [job.fraction // 0.1 for job in jobs if job.status == "running"]
    states = {
        REVISION: ([(job.id, job.status) for job in jobs], steps or workspace().revision()),
        JOBS_TICK: jobs,
        "viewer": (actor.name, actor.role, sorted(map(str, actor.disclosed))),
    }
    return {name: crc32(repr(state).encode()) for name, state in states.items()}


@callback(
    Output("main", "children"),
    Output("arrival", "data"),
    Output("identities", "children"),
    Input("route", "data"),
)
def _open(route: dict[str, Any]) -> tuple[ui.Child, dict[str, Any], ui.Child]:
    try:
        page, values = _addresses().bind("").match(unquote(route["path"]).rstrip("/") or "/")
        workspace().actor.require(page.right)
        content = page.layout(query_of(route["query"]), **values)
    except (NotFound, ForewarnError) as error:
        cause = shown(error) if isinstance(error, ForewarnError) else "No page has this address."
        title = "Not for your role" if isinstance(error, ForbiddenError) else "Not here"
        back = ui.link(f"Go to the {_home().title.lower()} page", _home().path, as_button=True)
        notice = ui.page(ui.card(None, ui.empty(title, cause, back)))
        return html.Div(notice, key=str(route["once"])), {"title": title}, identities_menu(None)
    address = [dcc.Store(id=QUERY, data=route["query"]), dcc.Store(id=PATH, data=dict(values))]
    arrival = {"title": page.title, "section": page.under or page.path, "once": route["once"]}
    main = html.Div([content, *address], key=str(route["once"]))
    return main, arrival, identities_menu(values.get("flight_id"))


@callback(Output("activity", "children"), Input(JOBS_TICK, "data"))
def _show_activity(_tick: int) -> ui.Child:
    if not may("flights") or not (jobs := list_jobs(workspace(), active_only=True)):
        return None
    first = jobs[0]
    more = f"+{len(jobs) - 1}" if len(jobs) > 1 else None
    parts = [html.Span(first.title), ui.progress(first.fraction, first.title), more]
    return html.A(parts, href="/jobs", className="activity")


run_in_browser(
    "() => forewarn.start()", Output("route", "data"), Input("theme", "id"), at_load=True
)
run_in_browser("(page) => forewarn.arrived(page)", Input("arrival", "data"))
run_in_browser("(notice) => forewarn.notify(notice)", Input("notice", "data"))
run_in_browser("({to}) => forewarn.go(to)", Input("destination", "data"))

"""The frame around every page: navigation, work in progress, and what an address means."""

import importlib
import pkgutil
from functools import cache
from typing import Any
from urllib.parse import unquote
from zlib import crc32

from dash import Input, Output, callback, dcc, html
from flask import Blueprint
from werkzeug.exceptions import NotFound
from werkzeug.routing import Map, Rule

from forewarn.dashboard import pages as package
from forewarn.dashboard.components import ui
from forewarn.dashboard.page import (
    JOBS_TICK,
    PATH,
    QUERY,
    REVISION,
    Page,
    query_of,
    run_in_browser,
    workspace,
)
from forewarn.engine.errors import ForewarnError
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
    listed = sorted((page for page in pages() if page.order), key=lambda page: page.order or 0)
    logo = html.Img(src="/assets/logo.svg", alt="", width=24)
    bar = [
        html.Button("Skip to the page", id="skip", className="button skip"),
        html.A([logo, "Forewarn"], href="/", className="brand"),
        html.Nav([ui.link(page.title, page.path) for page in listed]),
        html.Div(id="activity"),
        html.Button("Light / dark", id="theme", className="button quiet"),
    ]
    stores = ("route", "arrival", "destination", "notice", "action", REVISION, JOBS_TICK)
    return html.Div(
        [
            html.Header(bar, className="bar"),
            html.Main(id="main", tabIndex=-1),
            *(dcc.Store(id=name) for name in stores),
        ]
    )


@routes.get("/pulse")
def _pulse() -> dict[str, int]:
    """Numbers that change when there is something new to draw."""
    jobs = list_jobs(workspace())
    # While flights pour in, the lists follow in a few steps, and not with every flight.
    steps = [job.fraction // 0.1 for job in jobs if job.status == "running"]
    state = ([(job.id, job.status) for job in jobs], steps or workspace().revision())
    return {REVISION: crc32(repr(state).encode()), JOBS_TICK: crc32(repr(jobs).encode())}


@callback(Output("main", "children"), Output("arrival", "data"), Input("route", "data"))
def _open(route: dict[str, Any]) -> tuple[ui.Child, dict[str, Any]]:
    try:
        page, values = _addresses().bind("").match(unquote(route["path"]).rstrip("/") or "/")
        content = page.layout(query_of(route["query"]), **values)
    except (NotFound, ForewarnError) as error:
        cause = str(error) if isinstance(error, ForewarnError) else "No page has this address."
        back = ui.link("Go to the fleet", "/", as_button=True)
        return ui.page(ui.card(None, ui.empty("Not here", cause, back))), {"title": "Not here"}
    address = [dcc.Store(id=QUERY, data=route["query"]), dcc.Store(id=PATH, data=dict(values))]
    arrival = {"title": page.title, "section": page.under or page.path, "once": route["once"]}
    return html.Div([content, *address], key=str(route["once"])), arrival


@callback(Output("activity", "children"), Input(JOBS_TICK, "data"))
def _show_activity(_tick: int) -> ui.Child:
    if not (jobs := list_jobs(workspace(), active_only=True)):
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

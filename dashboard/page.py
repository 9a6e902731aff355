"""What a page is, and what every page can reach."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qsl, urlencode
from uuid import uuid4

from dash import Input, clientside_callback, set_props
from dash.development.base_component import Component
from flask import Blueprint, g
from werkzeug.datastructures import MultiDict

from forewarn.service.access import Right
from forewarn.service.views import LARGEST_ID
from forewarn.service.workspace import Workspace

Query = MultiDict[str, str]

# Stores of the shell. Take them as an Input, with "data".
REVISION = "revision"  # changes when the catalog does, and after every action
JOBS_TICK = "jobs-tick"  # changes when a job makes progress
QUERY = "query"  # the address's query string, for `query_of`
PATH = "path"  # the values in the address's path, by name


@dataclass(frozen=True)
class Page:
    path: str  # a Flask rule: "/flights/<int:flight_id>"
    title: str
    layout: Callable[..., Component]  # takes the query, then the path's values by name
    order: int | None = None  # its place in the navigation; None for no entry
    under: str | None = None  # without an entry of its own: the path of the one to mark
    routes: Blueprint | None = None  # for downloads and the like
    right: Right = "flights"  # roles without it are neither offered the page nor given it


def workspace() -> Workspace:
    """With the rights of whoever is asking."""
    served: Workspace = g.workspace
    return served


def may(right: Right) -> bool:
    """For leaving out a control that the role cannot use. It is the service that refuses."""
    return workspace().actor.may(right)


def url(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", [])}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def query_of(text: str) -> Query:
    return MultiDict(parse_qsl(text.removeprefix("?")))


def finite(text: str) -> float:
    """For `query.get(name, type=finite)`, which gives None where this raises."""
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def row_id(text: str) -> int:
    """Like `finite`, for a number that the catalog can hold."""
    if not 0 <= (number := int(text)) <= LARGEST_ID:
        raise ValueError(text)
    return number


def notify(text: str, tone: Literal["info", "error"] = "info") -> None:
    """From a callback: shows a message. A `ForewarnError` is shown without being asked."""
    set_props("notice", {"data": {"text": text, "tone": tone, "once": uuid4().hex}})


def navigate(to: str | None = None) -> None:
    """From a callback: opens another page, or draws this one anew."""
    set_props("destination", {"data": {"to": to, "once": uuid4().hex}})


def keep_in_url(**controls: Input) -> None:
    """At import: mirrors each control in the query parameter of that name, and so in `QUERY`."""
    names = json.dumps(list(controls))
    run_in_browser(f"(...values) => forewarn.remember({names}, values)", *controls.values())


def run_in_browser(function: str, *dependencies: Any, at_load: bool = False) -> None:
    """At import: a client-side callback, given as a JavaScript expression."""
    clientside_callback(function, *dependencies, prevent_initial_call=not at_load)

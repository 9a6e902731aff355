"""Parts of a page that keep themselves up to date."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from dash import Input, Output, State, callback, html, no_update
from plotly.io.json import to_json_plotly

from forewarn.dashboard.components.ui import Child, attributes
from forewarn.dashboard.page import PATH, QUERY, Query, navigate, query_of
from forewarn.service.views import NotFoundError

Draw = Callable[..., Child]


def region(id: str, *stores: str) -> Callable[[Draw], Callable[..., html.Div]]:
    """Decorates a function that, like a layout, takes the query and the path's values.

    The layout calls it once. It is called again whenever one of the stores changes, and the browser
    is left alone unless the result differs.
    """

    def decorate(draw: Draw) -> Callable[..., html.Div]:
        @callback(
            Output(id, "children"),
            Output(id, "data-digest"),
            [Input(store, "data") for store in stores],
            State(QUERY, "data"),
            State(PATH, "data"),
            State(id, "data-digest"),
            prevent_initial_call=True,
        )
        def redraw(*values: Any) -> Any:
            *_, query, path, shown = values
            try:
                children = draw(query_of(query), **path)
            except NotFoundError:  # deleted while it was on show
                navigate()
                return no_update
            return no_update if (digest := _digest(children)) == shown else (children, digest)

        def place(query: Query, **path: Any) -> html.Div:
            children = draw(query, **path)
            marks = attributes(data_digest=_digest(children))
            return html.Div(children, id=id, className="stack", **marks)

        return place

    return decorate


def _digest(children: Child) -> str:
    return blake2b(to_json_plotly(children).encode(), digest_size=8).hexdigest()

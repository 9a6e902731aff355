"""Dash's plain HTML components as text, for parts that the browser swaps without Dash's help."""

import re

from dash.development.base_component import Component
from markupsafe import Markup, escape

from forewarn.dashboard.components.ui import Child

_CAPITAL = re.compile("(?=[A-Z])")


def markup(child: Child) -> str:
    """Text stays text, unless it is `Markup`. A style's numbers are pixels."""
    if child is None:
        return ""
    if isinstance(child, list | tuple):
        return "".join(map(markup, child))
    if not isinstance(child, Component):
        return escape(child)
    # `to_plotly_json` gives the same, and takes five times as long.
    properties = {n: v for n, v in vars(child).items() if not n.startswith(("_", "available_"))}
    tag = type(child).__name__.lower()
    inside = markup(properties.pop("children", None))
    if style := properties.get("style"):
        properties["style"] = ";".join(
            f"{_CAPITAL.sub('-', name).lower()}:{value}{'px' if isinstance(value, int) else ''}"
            for name, value in style.items()
            if value is not None
        )
    attributes = "".join(
        f' {"class" if name == "className" else name}="{escape(value)}"'
        for name, value in properties.items()
        if value is not None and value is not False
    )
    return Markup(f"<{tag}{attributes}>{inside}</{tag}>")

"""Dash's plain HTML components as text, for parts that the browser swaps without Dash's help."""

from dash.development.base_component import Component
from markupsafe import Markup, escape

from forewarn.dashboard.components.ui import Child


def markup(child: Child) -> str:
    """Text stays text, unless it is `Markup`. A style's numbers are pixels."""
    if child is None:
        return ""
    if isinstance(child, list | tuple):
        return "".join(map(markup, child))
    if not isinstance(child, Component):
        return escape(child)
    given = child.to_plotly_json()
    tag, properties = given["type"].lower(), given["props"]
    inside = markup(properties.pop("children", None))
    if style := properties.get("style"):
        sizes = {name: f"{v}px" if isinstance(v, int) else v for name, v in style.items()}
        properties["style"] = ";".join(f"{name}:{value}" for name, value in sizes.items())
    attributes = "".join(
        f' {"class" if name == "className" else name}="{escape(value)}"'
        for name, value in properties.items()
        if value is not None and value is not False
    )
    return Markup(f"<{tag}{attributes}>{inside}</{tag}>")

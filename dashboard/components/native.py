"""The browser's own form fields, for parts that go through `markup` and are read by a script."""

from collections.abc import Mapping
from typing import Any

from dash import html
from markupsafe import Markup


def select(name: str, options: Mapping[Any, str], value: object, *, empty: str) -> html.Select:
    listed = [
        html.Option(label, value=key, selected=key == (value or ""))
        for key, label in {"": empty, **options}.items()
    ]
    return html.Select(listed, name=name)


def entry(name: str, kind: str, value: object = None) -> Markup:
    field = Markup('<input name="{}" type="{}" value="{}" autocomplete="off">')
    return field.format(name, kind, value or "")

"""Buttons that call a Python function, however many there are and however often they are drawn."""

import json
from collections.abc import Callable
from typing import Any, Literal, TypeVar
from uuid import uuid4

from dash import Input, Output, callback, html
from pydantic import validate_call

from forewarn.dashboard.components.ui import Child, attributes
from forewarn.dashboard.page import REVISION, may, workspace
from forewarn.service.access import Right

Action = TypeVar("Action", bound=Callable[..., None])
Look = Literal["plain", "primary", "danger", "quiet"]

ACTIONS: dict[str, tuple[Callable[..., None], Right]] = {}


def action_for(right: Right) -> Callable[[Action], Action]:
    """Lets a button call the function, and offers that button only to roles with the right."""

    def register(function: Action) -> Action:
        ACTIONS[_name(function)] = function, right
        return function

    return register


action = action_for("curate")


def button(
    label: str,
    run: Callable[..., None],
    /,
    *,
    look: Look = "plain",
    confirm: str | None = None,
    pressed: bool | None = None,
    disabled: bool = False,
    hint: str | None = None,
    **arguments: object,
) -> Child:
    """`run` is an `@action`, and `arguments` are for it. `confirm` is a question to ask first."""
    if not may(ACTIONS[_name(run)][1]):
        return None
    call = json.dumps({"name": _name(run), "arguments": arguments})
    return html.Button(
        label,
        className=f"button {look}",
        disabled=disabled,
        title=hint,
        **attributes(data_action=call, data_confirm=confirm, aria_pressed=pressed),
    )


def form(*children: Child) -> html.Form:
    """Its named fields are further arguments for its buttons, and Enter presses the first."""
    return html.Form(list(children), className="form")


def refreshed() -> str:
    """What a callback that changed the catalog gives to `REFRESH`."""
    return uuid4().hex


REFRESH = Output(REVISION, "data", allow_duplicate=True)


def _name(function: Callable[..., None]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


@callback(REFRESH, Input("action", "data"), prevent_initial_call=True)
def _run(call: dict[str, Any]) -> str:
    run, right = ACTIONS[call["name"]]
    workspace().actor.require(right)
    validate_call(run)(**call["arguments"])  # they have come back from the browser
    return refreshed()

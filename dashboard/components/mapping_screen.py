"""The screen that asks what a table's columns mean, for flights and for registers alike."""

from collections.abc import Iterable, Sequence

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.wording import sentence


def mapping_screen(
    source: str,
    note: str,
    discard: ui.Child,
    questions: Sequence[str],
    *cards: ui.Child,
    saving: ui.Child,
) -> html.Div:
    return ui.page(
        ui.heading(f"Map the columns of {source}", discard, note=note),
        ui.callout([html.Div(one) for one in questions], tone="medium") if questions else None,
        *cards,
        html.Div(ui.card(None, saving), className="pinned-foot"),
    )


def discard_question(source: str) -> str:
    return f"Discard {source}? You can drop it again later."


def column_cells(
    name: str, stated_unit: str, doubt: str | None, samples: Iterable[str], holds: ui.Child
) -> list[ui.Child]:
    """Under `HEADERS`."""
    title = ui.row(
        html.Strong(name),
        ui.muted(stated_unit),
        ui.badge("Check this", "medium") if doubt else None,
    )
    return [
        [title, html.Small(sentence(doubt or ""), className="muted")],
        html.Code(" · ".join(samples), className="muted"),
        unlabelled(f"{name} holds", holds, 240),
    ]


def unlabelled(label: str, control: ui.Child, width: int) -> html.Label:
    """A control in a table, whose label only a screen reader needs."""
    return ui.field(ui.unseen(label), control, width)


HEADERS = ("Column", "Some of its values", "Holds")

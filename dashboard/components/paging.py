"""The part of the catalog that the Fleet page shows: the server sorts it and cuts it into pages."""

from dataclasses import dataclass

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.catalog import SORT_KEYS
from forewarn.dashboard.page import Query, row_id

SIZES = (50, 250, 1000)


@dataclass(frozen=True)
class Paging:
    column: str
    descending: bool
    size: int
    number: int  # from 1
    rows: int  # on all pages

    @classmethod
    def of(cls, query: Query, rows: int) -> "Paging":
        asked, size = query.get("sort", ""), query.get("rows", type=int)
        sort = asked if asked.removeprefix("-") in SORT_KEYS else "-concern"
        size = size if size and size in SIZES else SIZES[0]
        number = min(query.get("page", 1, row_id), -(-rows // size))
        return cls(sort.removeprefix("-"), sort.startswith("-"), size, max(number, 1), rows)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


def pager(paging: Paging) -> ui.Child:
    if paging.rows <= SIZES[0]:
        return None
    last, end = -(-paging.rows // paging.size), min(paging.offset + paging.size, paging.rows)
    steps = {"First": 1, "Previous": paging.number - 1, "Next": paging.number + 1, "Last": last}
    return html.Nav(
        [
            ui.muted("Rows"),
            *(
                _step(f"{size:,}", f"rows={size}&page=", pressed=size == paging.size)
                for size in SIZES
            ),
            html.Span(f"{paging.offset + 1:,} to {end:,} of {paging.rows:,}", role="status"),
            *(
                _step(name, f"page={to}", disabled=to == paging.number or not 1 <= to <= last)
                for name, to in steps.items()
            ),
        ],
        className="row pager",
        **ui.attributes(aria_label="Pages of the catalog"),
    )


def _step(
    label: str, query: str, *, pressed: bool | None = None, disabled: bool = False
) -> ui.Child:
    marks = ui.attributes(data_paging=query, aria_pressed=pressed)
    return html.Button(label, className="button quiet", disabled=disabled, **marks)

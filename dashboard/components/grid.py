"""A sortable table for many rows."""

from typing import Any

from dash_ag_grid import AgGrid

from forewarn.dashboard.components.ui import Tone

Row = dict[str, Any]


def cell(
    text: str,
    *,
    order: float | str | None = None,
    badges: dict[str, Tone] | None = None,
    href: str | None = None,
    faint: bool = False,
    note: str | None = None,
) -> Row:
    """Badges, then text, with a note beneath. It sorts by `order`, or else by its text."""
    given = {"badges": list((badges or {}).items()), "href": href, "faint": faint, "note": note}
    shown = {"text": text} | {name: value for name, value in given.items() if value}
    return shown if order is None else shown | {"order": order}


def column(field: str, title: str, width: int, *, grow: int = 0, numeric: bool = False) -> Row:
    size = {"flex": grow, "minWidth": width} if grow else {"width": width}
    return {"field": field, "headerName": title, **size} | (
        {"type": "rightAligned"} if numeric else {}
    )


def grid(
    id: str,
    columns: list[Row],
    rows: list[Row],
    *,
    ticks_to: str | None = None,
    one_page: bool = False,
) -> Any:
    """A row has a `cell` for each column, a unique text `id`, and an `href` to open.

    Where the rows are `one_page` of many, a click on a heading puts `sort` in the address.
    With `ticks_to`, rows can be ticked, and that store holds their ids as numbers.
    """
    listeners = {"cellClicked": ["openRow(params)"], "cellKeyDown": ["openRow(params)"]}
    if one_page:
        listeners["sortChanged"] = ["sortOnServer(params)"]
    options: Row = {
        "domLayout": "autoHeight",
        "rowHeight": 44,
        "headerHeight": 34,
        "animateRows": False,
        "ensureDomOrder": True,
        "tabToNextCell": {"function": "false"},  # arrow keys move within it, and Tab leaves it
        "pagination": not one_page,
        "suppressMultiSort": one_page,
        "paginationPageSize": 50,
        "paginationPageSizeSelector": False,
        "suppressMovableColumns": True,
        "localeText": {"noRowsToShow": "Nothing matches these filters."},
    }
    if ticks_to:
        options["rowSelection"] = {"mode": "multiRow", "enableClickSelection": False}
        options["selectionColumnDef"] = {"width": 40}
        # Dash's copy of the selection lags, and would undo a click whenever the rows are renewed.
        options["onSelectionChanged"] = None
        for event in ("firstDataRendered", "selectionChanged"):
            listeners[event] = [f"reportTicks(params, '{ticks_to}')"]
    return AgGrid(
        id=id,
        columnDefs=columns,
        rowData=rows,
        selectedRows=None,
        getRowId="params.data.id",
        defaultColDef={
            "cellRenderer": "Cell",
            "cellDataType": False,
            "comparator": {"function": "keepOrder" if one_page else "compareCells"},
        },
        dashGridOptions=options,
        eventListeners=listeners,
        style={"height": None},
    )

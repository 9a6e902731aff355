"""What the Fleet page must say about files that did not simply go in."""

from zlib import crc32

from dash import ctx, html
from flask import request

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import may, workspace
from forewarn.service.import_reports import ImportOverview, list_entries, list_overviews
from forewarn.service.mapping import list_pending
from forewarn.service.views import counted
from forewarn.service.watch import watch_status

_COOKIE = "forewarn_report_read"
_YEAR_S = 365 * 86400
_FAILURES_NAMED = 3


def arrivals() -> list[ui.Child]:
    parts = []
    if (watched := watch_status(workspace())) and not watched.reachable:
        parts.append(ui.callout("The watched folder cannot be reached.", tone="high"))
    if may("curate") and (pending := list_pending(workspace())):
        text = (
            f"{counted(len(pending), 'file')} cannot be read until you say what the columns mean."
        )
        link = ui.link("Map the columns", f"/mapping/{pending[0].id}", as_button=True)
        parts.append(ui.callout(text, link, tone="medium"))
    return parts + [
        _last_import(report) for report in list_overviews(workspace(), limit=1) if _unread(report)
    ]


def mark_as_read(report: ImportOverview) -> None:
    """From a callback: in this browser, the Fleet page stops pointing to the report."""
    if report.finished and report.id == list_overviews(workspace(), limit=1)[0].id:
        ctx.response.set_cookie(_COOKIE, _mark(report), max_age=_YEAR_S, samesite="Strict")


def _mark(report: ImportOverview) -> str:
    """Unlike its id, this differs between the workspaces of one host."""
    return str(crc32(report.started_at.isoformat().encode()))


def _unread(report: ImportOverview) -> bool:
    left_out = report.counts.keys() & {"failed", "duplicate", "no_flight"}
    notable = bool(report.failed or report.overlaps or left_out)
    return report.finished and notable and request.cookies.get(_COOKIE) != _mark(report)


def _last_import(report: ImportOverview) -> html.Div:
    first = list_entries(workspace(), report, limit=_FAILURES_NAMED)
    failures = [entry for entry in first if report.failed or entry.outcome == "failed"]
    lines = [html.Div(f"{entry.source}: {entry.message}") for entry in failures]
    text = [html.Strong("Last import. "), report.summary, *lines]
    link = ui.link("See the report", f"/imports/{report.id}", as_button=True)
    return ui.callout(text, link, tone="high" if failures else "neutral")

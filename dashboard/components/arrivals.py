"""What the Fleet page must say about files that did not simply go in."""

from dash import ctx, html
from flask import request

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import workspace
from forewarn.service.import_reports import ImportReport, list_reports
from forewarn.service.mapping import list_pending
from forewarn.service.views import counted
from forewarn.service.watch import watch_status

_COOKIE = "forewarn_report_read"
_YEAR_S = 365 * 86400
_FAILURES_NAMED = 3


def arrivals() -> list[ui.Child]:
    parts = []
    if (watched := watch_status(workspace())) and not watched.reachable:
        parts.append(
            ui.callout(f"The watched folder {watched.folder} cannot be reached.", tone="high")
        )
    if pending := list_pending(workspace()):
        text = (
            f"{counted(len(pending), 'file')} cannot be read until you say what the columns mean."
        )
        link = ui.link("Map the columns", f"/mapping/{pending[0].id}", as_button=True)
        parts.append(ui.callout(text, link, tone="medium"))
    return parts + [
        _last_import(report) for report in list_reports(workspace(), limit=1) if _unread(report)
    ]


def mark_as_read(report: ImportReport) -> None:
    """From a callback: in this browser, the Fleet page stops pointing to the report."""
    if report.finished and report.started_at.isoformat() > request.cookies.get(_COOKIE, ""):
        ctx.response.set_cookie(
            _COOKIE, report.started_at.isoformat(), max_age=_YEAR_S, samesite="Strict"
        )


def _unread(report: ImportReport) -> bool:
    notable = report.failed or any(
        e.outcome in ("failed", "duplicate", "no_flight") for e in report.entries
    )
    return (
        report.finished
        and notable
        and request.cookies.get(_COOKIE) != report.started_at.isoformat()
    )


def _last_import(report: ImportReport) -> html.Div:
    failures = [entry for entry in report.problems if entry.outcome != "needs_mapping"]
    lines = [html.Div(f"{entry.source}: {entry.message}") for entry in failures[:_FAILURES_NAMED]]
    text = [html.Strong("Last import. "), report.summary, *lines]
    link = ui.link("See the report", f"/imports/{report.id}", as_button=True)
    return ui.callout(text, link, tone="high" if failures else "neutral")

"""What came in: the reports, the watched folder, and files that wait for a mapping."""

from dash import html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.arrivals import mark_as_read
from forewarn.dashboard.components.turning import skipped, turns
from forewarn.dashboard.page import REVISION, Page, Query, may, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import arrival, sentence
from forewarn.service.import_reports import (
    FileOutcome,
    ImportEntry,
    ImportOverview,
    get_overview,
    list_entries,
    list_overviews,
)
from forewarn.service.mapping import delete_profile, list_pending, list_profiles
from forewarn.service.views import counted
from forewarn.service.watch import watch_status

_PER_PAGE, _FILES_PER_PAGE = 20, 100
_OUTCOMES: dict[FileOutcome, tuple[str, ui.Tone]] = {
    "failed": ("Failed", "high"),
    "needs_mapping": ("Needs mapping", "medium"),
    "no_flight": ("No flight", "neutral"),
    "duplicate": ("Known already", "neutral"),
    "imported": ("Imported", "good"),
    "skipped": ("Skipped", "neutral"),
}


@action
def forget_profile(name: str) -> None:
    delete_profile(workspace(), name)


@region("imports", REVISION)
def _imports(query: Query) -> ui.Child:
    return [_waiting(), _reports(query), ui.columns(_watched(), _profiles())]


@region("import-report", REVISION)
def _report(query: Query, import_id: int) -> ui.Child:
    report = get_overview(workspace(), import_id)
    mark_as_read(report)
    mappable = list_pending(workspace()) if may("curate") else []
    waiting = {pending.source: f"/mapping/{pending.id}" for pending in mappable}
    entries = list_entries(workspace(), report, offset=skipped(query), limit=_FILES_PER_PAGE)
    more = skipped(query) + _FILES_PER_PAGE < report.counts.total()
    table = ui.table(["Outcome", "File", "What happened"], (_row(e, waiting) for e in entries))
    note = f"{_started(report)} · {report.summary}"
    others = turns(f"/imports/{import_id}", query, _FILES_PER_PAGE, more=more)
    return [
        ui.heading(report.label, *others, note=note, badges=[_state(report)]),
        ui.card(None, html.Div(table, id="entries")),
    ]


PAGE = Page(
    "/imports", "Imports", lambda query: ui.page(ui.heading("Imports"), _imports(query)), order=70
)
REPORT = Page(
    "/imports/<int:import_id>",
    "Import report",
    lambda query, **path: ui.page(_report(query, **path)),
    under="/imports",
)


def _row(entry: ImportEntry, waiting: dict[str, str]) -> list[ui.Child]:
    address = waiting.get(entry.source) if entry.outcome == "needs_mapping" else None
    if len(ids := entry.flight_ids) == 1:
        address = f"/flights/{ids[0]}"
    flights = (ui.link(f"Flight {one}", f"/flights/{one}") for one in ids if len(ids) > 1)
    return [
        ui.badge(*_OUTCOMES[entry.outcome]),
        ui.link(entry.location, address) if address else entry.location,
        [sentence(entry.message), ui.row(*flights)],
    ]


def _started(report: ImportOverview) -> str:
    return arrival(report.started_at, exact=workspace().actor.knows())


def _state(report: ImportOverview) -> html.Span:
    if not report.finished:
        return ui.badge("Not finished", "unknown")
    if report.failed:
        return ui.badge("Failed", "high")
    if problems := report.counts["failed"] + report.counts["needs_mapping"]:
        return ui.badge(counted(problems, "problem"), "medium")
    return ui.badge("Done", "good")


def _reports(query: Query) -> html.Section:
    reports = list_overviews(workspace(), offset=skipped(query), limit=_PER_PAGE + 1)
    if not reports:
        advice = "Each import leaves a report here of what became of every file."
        return ui.card(
            None,
            ui.empty("No imports yet", advice, ui.link("Go to the fleet", "/", as_button=True)),
        )
    rows = [
        [ui.link(r.label, f"/imports/{r.id}"), _state(r), r.summary, _started(r)]
        for r in reports[:_PER_PAGE]
    ]
    return ui.card(
        "Reports",
        ui.table(["Import", "State", "Outcome", "Started"], rows, numeric={3}),
        tools=turns("/imports", query, _PER_PAGE, more=len(reports) > _PER_PAGE),
    )


def _waiting() -> html.Section | None:
    rows = [
        [
            one.source,
            " ".join(one.preview.questions[:2]),
            ui.link("Map the columns", f"/mapping/{one.id}", as_button=True)
            if may("curate")
            else None,
        ]
        for one in list_pending(workspace())
    ]
    return (
        ui.card(
            "Waiting for a mapping", ui.table(["File", "What is unclear", ""], rows, numeric={2})
        )
        if rows
        else None
    )


def _watched() -> html.Section:
    if (status := watch_status(workspace())) is None:
        advice = [
            "No folder is watched. Start with ",
            html.Code("forewarn serve --watch FOLDER"),
            " to import and analyse each file that arrives there.",
        ]
        return ui.card("Watched folder", ui.muted(advice))
    state = (
        ui.badge("Watching", "good") if status.reachable else ui.badge("Cannot be reached", "high")
    )
    return ui.card(
        ["Watched folder", state],
        ui.facts(
            {"Folder": status.folder and str(status.folder), "Files taken in": f"{status.files:,}"}
        ),
    )


def _profiles() -> html.Section:
    rows = [
        [
            profile.name,
            f"{len(profile.columns)} of {len(profile.shape)}",
            button(
                "Delete",
                forget_profile,
                look="quiet",
                name=profile.name,
                confirm=(
                    f"Delete the profile “{profile.name}”? Flights that were read with it stay as "
                    "they are."
                ),
            ),
        ]
        for profile in list_profiles(workspace())
    ]
    none = ui.muted(
        "None yet. Mapping a table’s columns saves a profile, which then reads every file of "
        "that shape."
    )
    return ui.card(
        "Mapping profiles",
        ui.table(["Profile", "Columns mapped", ""], rows, numeric={1, 2}) if rows else none,
    )

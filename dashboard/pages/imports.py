"""What came in: the reports, the watched folder, and files that wait for a mapping."""

from dash import html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.arrivals import mark_as_read
from forewarn.dashboard.components.grid import cell, column, grid
from forewarn.dashboard.page import REVISION, Page, Query, row_id, url, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import moment, sentence
from forewarn.service.import_reports import FileOutcome, ImportReport, get_report, list_reports
from forewarn.service.mapping import delete_profile, list_pending, list_profiles
from forewarn.service.views import counted
from forewarn.service.watch import watch_status

_PER_PAGE = 20
# Those that need attention come first.
_OUTCOMES: dict[FileOutcome, tuple[str, ui.Tone]] = {
    "failed": ("Failed", "high"),
    "needs_mapping": ("Needs mapping", "medium"),
    "no_flight": ("No flight", "neutral"),
    "duplicate": ("Known already", "neutral"),
    "imported": ("Imported", "good"),
    "skipped": ("Skipped", "neutral"),
}
_COLUMNS = [
    column("outcome", "Outcome", 140),
    column("file", "File", 260, grow=2) | {"wrapText": True, "autoHeight": True},
    column("message", "What happened", 300, grow=3) | {"wrapText": True, "autoHeight": True},
]


@action
def forget_profile(name: str) -> None:
    delete_profile(workspace(), name)


@region("imports", REVISION)
def _imports(query: Query) -> ui.Child:
    return [_waiting(), _reports(query), ui.columns(_watched(), _profiles())]


@region("import-report", REVISION)
def _report(_query: Query, import_id: int) -> ui.Child:
    report = get_report(workspace(), import_id)
    mark_as_read(report)
    waiting = {pending.source: f"/mapping/{pending.id}" for pending in list_pending(workspace())}
    rows = []
    for number, entry in enumerate(
        sorted(report.entries, key=lambda e: list(_OUTCOMES).index(e.outcome))
    ):
        text, tone = _OUTCOMES[entry.outcome]
        address = waiting.get(entry.source) if entry.outcome == "needs_mapping" else None
        if ids := entry.flight_ids:
            address = f"/flights/{ids[0]}" if len(ids) == 1 else url("/", search=entry.source)
        rows.append(
            {
                "id": str(number),
                "href": address,
                "outcome": cell("", order=number, badges={text: tone}),
                "file": cell(entry.location, href=address),
                "message": cell(sentence(entry.message)),
            }
        )
    note = f"{moment(report.started_at)} UTC · {report.summary}"
    return [
        ui.heading(report.label, note=note, badges=[_state(report)]),
        ui.card(None, grid("entries", _COLUMNS, rows)),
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


def _state(report: ImportReport) -> html.Span:
    if not report.finished:
        return ui.badge("Not finished", "unknown")
    if report.failed:
        return ui.badge("Failed", "high")
    return (
        ui.badge(counted(len(report.problems), "problem"), "medium")
        if report.problems
        else ui.badge("Done", "good")
    )


def _reports(query: Query) -> html.Section:
    skipped = query.get("skip", 0, row_id)
    reports = list_reports(workspace(), offset=skipped, limit=_PER_PAGE + 1)
    if not reports:
        advice = "Each import leaves a report here of what became of every file."
        return ui.card(
            None,
            ui.empty(
                "No imports yet", advice, ui.link("Import on the Fleet page", "/", as_button=True)
            ),
        )
    rows = [
        [ui.link(r.label, f"/imports/{r.id}"), _state(r), r.summary, moment(r.started_at)]
        for r in reports[:_PER_PAGE]
    ]
    turns = [
        ui.link("Newer", url("/imports", skip=skipped - _PER_PAGE)) if skipped else None,
        ui.link("Older", url("/imports", skip=skipped + _PER_PAGE))
        if reports[_PER_PAGE:]
        else None,
    ]
    return ui.card(
        "Reports",
        ui.table(["Import", "State", "Outcome", "Started (UTC)"], rows, numeric={3}),
        tools=turns,
    )


def _waiting() -> html.Section | None:
    rows = [
        [
            one.source,
            " ".join(one.preview.questions[:2]),
            ui.link("Map the columns", f"/mapping/{one.id}", as_button=True),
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
        ui.facts({"Folder": str(status.folder), "Files taken in": f"{status.files:,}"}),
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

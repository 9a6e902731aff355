"""The commands that bring files in, and that say what unclear columns mean."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forewarn.cli.options import JsonOption, WorkspaceOption, open_workspace
from forewarn.cli.output import fail_if_any, print_json, print_table, remark, say, working
from forewarn.cli.records import print_flights

if TYPE_CHECKING:
    from forewarn.engine.readers.mapping import Preview
    from forewarn.service.import_reports import ImportEntry, ImportReport
    from forewarn.service.workspace import Workspace


def import_(
    context: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Files, folders or zips.", readable=False),
    ],
    type_name: Annotated[
        str | None,
        typer.Option("--type", metavar="NAME", help="Their aircraft type, whatever the files say."),
    ] = None,
    profile: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Column mappings from `profiles --json`, to save and use."
        ),
    ] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Catalogue the flights in files. One that is there already is not counted twice."""
    from forewarn.service.importing import import_files
    from forewarn.service.mapping import load_profiles

    workspace = open_workspace(context, folder)
    if profile:
        load_profiles(workspace, profile)
    with working() as on_progress:
        report = import_files(workspace, paths, type_name=type_name, on_progress=on_progress)
    _print_report(workspace, report, as_json)


def imports(
    context: typer.Context,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many.")] = 10,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Show what became of each file of the latest imports."""
    from forewarn.service.import_reports import list_reports

    reports = list_reports(open_workspace(context, folder), limit=limit)
    if as_json:
        print_json(reports)
        return
    for report in reports:
        unfinished = "" if report.finished else " It has not finished."
        say(f"{report.started_at:%Y-%m-%d %H:%M} UTC, {report.label}. {report.summary}{unfinished}")
        for entry in report.entries:
            say(f"  {entry.outcome.replace('_', ' '):13}  {sentence(entry)}")
    if not reports:
        remark("Nothing has been imported yet.")


def map_(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="One that `import` said needs mapping.")
    ],
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            metavar="NAME=VARIABLE:UNIT",
            help="Like 'Spd=airspeed:kt', or 'Spd=' to leave it unmapped. Give one for each doubt.",
        ),
    ] = None,
    rate: Annotated[
        float | None, typer.Option(help="Rows a second, for a table with no time column.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The profile's.  [default: the file's]")] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Show a waiting file's columns; with answers, save them as a profile and import it."""
    from forewarn.service.importing import import_files
    from forewarn.service.mapping import answer, find_pending, save_profile

    workspace = open_workspace(context, folder)
    preview = find_pending(workspace, Path(source).name).preview
    if not (columns or rate or name):
        _print_preview(preview, as_json)
        return
    save_profile(workspace, answer(preview, name or preview.source, columns or [], rate))
    with working() as on_progress:
        report = import_files(workspace, [], pending=True, on_progress=on_progress)
    _print_report(workspace, report, as_json)


def profiles(
    context: typer.Context,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Forget this one.")] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the saved column mappings. Each applies by itself to files with its columns."""
    from forewarn.service.mapping import delete_profile, list_profiles

    workspace = open_workspace(context, folder)
    if delete is not None:
        delete_profile(workspace, delete)
    saved = list_profiles(workspace)
    if as_json:
        print_json(saved)
    elif saved:
        rows = (
            (one.name, " ".join(f"{n}={c.variable}:{c.unit}" for n, c in one.columns.items()))
            for one in saved
        )
        print_table(("Profile", "Columns"), rows)
    else:
        remark("No profiles are saved.")


def sentence(entry: "ImportEntry") -> str:
    advice = f" See `forewarn map {entry.source}`." if entry.outcome == "needs_mapping" else ""
    stop = "" if entry.message.endswith(("?", ".")) else "."
    return f"{entry.location}: {entry.message}{stop}{advice}"


def _print_report(workspace: "Workspace", report: "ImportReport", as_json: bool) -> None:
    from forewarn.service.fleet import get_summaries

    print_flights(get_summaries(workspace, report.flight_ids), as_json=as_json)
    named = set(problems := report.problems)
    for entry in report.entries:
        notable = entry.outcome in ("duplicate", "no_flight", "skipped") or entry.overlaps
        if notable and entry not in named:
            remark(sentence(entry))
    remark(report.summary)
    fail_if_any(map(sentence, problems))


def _print_preview(preview: "Preview", as_json: bool) -> None:
    if as_json:
        print_json(preview)
        return
    rows = (
        (
            column.name,
            f"{chosen.variable}:{chosen.unit}" if (chosen := column.suggestion) else None,
            ", ".join(column.samples[:3]),
            column.doubt,
        )
        for column in preview.columns
    )
    print_table(("Column", "Suggestion", "Samples", "Doubt"), rows)
    for question in preview.questions:
        remark(question)
    remark("Answer with --column NAME=VARIABLE:UNIT. Suggestions without a doubt are kept.")

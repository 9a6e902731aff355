"""`forewarn analyze`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forewarn.cli.importing import sentence
from forewarn.cli.options import (
    JsonOption,
    MethodOption,
    PlanOption,
    WorkspaceOption,
    open_workspace,
)
from forewarn.cli.output import fail_if_any, print_json, remark, say, working
from forewarn.cli.records import episodes_json, finding_json, type_label
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.progress import OnProgress

if TYPE_CHECKING:
    from forewarn.engine.flight.recording import Note
    from forewarn.engine.precursors.card import Method
    from forewarn.service.models import ModelSummary
    from forewarn.service.workspace import Workspace


@dataclass
class _Results:
    flights: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def analyze(
    context: typer.Context,
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID or PATH]...",
            help="Catalogued flights, or files, which are not catalogued.  [default: every flight]",
        ),
    ] = None,
    type_name: Annotated[
        str | None,
        typer.Option("--type", metavar="NAME", help="The type of the files; else, only this type."),
    ] = None,
    plan: PlanOption = None,
    method: MethodOption = "default",
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Run every detector, or with `--method paper` the paper's autoencoder alone."""
    workspace, results = open_workspace(context, folder), _Results()
    numbers = [target for target in targets or () if target.isdecimal()]
    named = [n for n in numbers if _is_id(workspace, n)]
    paths = [Path(target) for target in targets or () if target not in named]
    ids = due = list(dict.fromkeys(map(int, named)))
    if not targets:
        ids, due = _whole_group(workspace, type_name, plan, method)
        if not ids:
            results.remarks.append("No flights to analyse. Add some with `forewarn import PATH`.")
    elif plan or (type_name and not paths):
        results.remarks.append(
            "A flight keeps its own plan, and a catalogued one its type: see `forewarn relabel`."
        )
    with working() as on_progress:
        _catalogued(workspace, ids, due, method, on_progress, results)
        _files(workspace, paths, type_name, method, on_progress, results)

    if as_json:
        print_json(results.flights)
    else:
        for flight in results.flights:
            print_flight(flight)
    for text in results.remarks:
        remark(text)
    fail_if_any(results.failures)


def _is_id(workspace: "Workspace", number: str) -> bool:
    from forewarn.service.fleet import has_flight

    return has_flight(workspace, int(number)) or not Path(number).exists()


def _whole_group(
    workspace: "Workspace", type_name: str | None, plan: str | None, method: "Method"
) -> tuple[list[int], list[int]]:
    """All its flights, and those that are due for analysis."""
    from forewarn.service.analysis import outstanding
    from forewarn.service.fleet import list_flights
    from forewarn.service.groups import filter_for

    where = filter_for(workspace, type_name, plan)
    flights = list_flights(workspace, where, sort="id", descending=False)
    return [flight.id for flight in flights], outstanding(workspace, where, method)


def _catalogued(
    workspace: "Workspace",
    ids: Sequence[int],
    due: Sequence[int],
    method: "Method",
    on_progress: OnProgress,
    results: _Results,
) -> None:
    from forewarn.service.analysis import analyse_flights
    from forewarn.service.findings import get_analyses
    from forewarn.service.fleet import get_summaries
    from forewarn.service.flights import get_notes

    batch = analyse_flights(workspace, due, method, on_progress)
    results.failures += batch.failures
    failed = {*due} - {*batch.analysed}
    analyses = get_analyses(workspace, [one for one in ids if one not in failed], method)
    notes = get_notes(workspace, list(analyses))
    for summary in get_summaries(workspace, [one for one in ids if one in analyses]):
        done = analyses[summary.id]
        found = found_json(done.findings, done.coverage, notes[summary.id], done.model, done.why)
        results.flights.append(vars(summary) | found)


def _files(
    workspace: "Workspace",
    paths: Sequence[Path],
    type_name: str | None,
    method: "Method",
    on_progress: OnProgress,
    results: _Results,
) -> None:
    if not paths:
        return
    from forewarn.service.import_reports import ImportEntry
    from forewarn.service.passing import analyse_files

    entries, flights = [], len(results.flights)
    for result in analyse_files(
        workspace, paths, type_name=type_name, method=method, on_progress=on_progress
    ):
        if isinstance(result, ImportEntry):
            entries.append(result)
            continue
        flight, analysis, choice = result.flight, result.analysis, result.choice
        recording = flight.recording
        shared = ("origin", "destination", "plan", "liftoff_s", "touchdown_s", "airborne_s")
        results.flights.append(
            {"id": None, "source": recording.source, "type": result.type}
            | {name: getattr(flight, name) for name in shared}
            | {"aircraft": recording.aircraft, "simulated": recording.simulated}
            | found_json(
                analysis.findings, analysis.coverage, recording.notes, choice.model, choice.why
            )
        )
    read = len(results.flights) > flights or any(e.outcome == "no_flight" for e in entries)
    for entry in entries:
        failed = entry.outcome == "failed" or not read
        (results.failures if failed else results.remarks).append(sentence(entry))


def found_json(
    findings: Sequence[Finding],
    coverage: Sequence[Coverage],
    notes: Sequence["Note"],
    model: "ModelSummary | None",
    why: str,
) -> dict[str, Any]:
    return {
        "model_id": model.id if model else None,
        "why": why,
        "findings": [finding_json(finding) for finding in findings],
        "episodes": episodes_json(findings),
        "coverage": list(coverage),
        "notes": list(notes),
    }


def print_flight(flight: dict[str, Any]) -> None:
    name = (
        flight["source"] if flight["id"] is None else f"Flight {flight['id']}, {flight['source']}"
    )
    labels = (type_label(flight["type"], flight["simulated"]), flight["plan"])
    say(f"{name}: {', '.join(filter(None, labels))}")
    say(f"  {flight['why']}")
    for episode in flight["episodes"]:
        for finding in (flight["findings"][index] for index in episode["findings"]):
            remarks = [finding.get("verdict"), finding["intentional"] and "looks intentional"]
            say(
                f"  {finding['start_s']:7.0f} s  {finding['severity']:6}  {finding['kind']:12}  "
                + finding["summary"]
                + "".join(f" ({text.replace('_', ' ')})" for text in remarks if text)
            )
        if leads := [f"{one['variable']} {one['lead_s']:.0f} s" for one in episode["lead_times"]]:
            say(f"{'':13}Warning before the stall or upset: {', '.join(leads)}.")
    ran = [check for check in flight["coverage"] if check.assessed]
    if not flight["findings"]:
        say(
            f"  Nothing found by the {len(ran)} of {len(flight['coverage'])} checks that could run."
        )
    if skipped := [check.label for check in flight["coverage"] if not check.assessed]:
        say(f"  Not assessed: {'; '.join(skipped)}.")
    say()

"""The commands that write and list annotations and corrective actions."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from forewarn.cli.options import JsonOption, PlanOption, TypeOption, WorkspaceOption, open_workspace
from forewarn.cli.output import clock, print_json, print_table, remark, say
from forewarn.cli.review_options import (
    VERDICT_HELP,
    DemoOption,
    FlightArgument,
    OutputOption,
    flight_name,
    selection,
    written,
)
from forewarn.engine.errors import ForewarnError

if TYPE_CHECKING:
    from forewarn.service.annotations import Action, Annotation


def _option(name: str, metavar: str, words: str) -> Any:
    return typer.Option(name, metavar=metavar, help=words)


_CATEGORIES = "flight crew, maintenance, air traffic control, ground support, weather, mechanical"
OwnerOption = Annotated[str | None, _option("--owner", "NAME", "Who is to carry the action out.")]
DueOption = Annotated[str | None, _option("--due", "YYYY-MM-DD", "By when.")]
VersionOption = Annotated[
    int | None, _option("--if-version", "N", "Refuse if it has changed since this version.")
]


def annotate(
    context: typer.Context,
    finding_id: Annotated[int | None, _option("--finding", "ID", "Annotate this finding.")] = None,
    flight_id: Annotated[
        int | None, _option("--flight", "ID", "Or mark a span of this flight.")
    ] = None,
    start_s: Annotated[float | None, _option("--from", "SECONDS", "The span’s start.")] = None,
    end_s: Annotated[float | None, _option("--to", "SECONDS", "The span’s end.")] = None,
    annotation_id: Annotated[
        int | None, _option("--annotation", "ID", "Or change this annotation.")
    ] = None,
    verdict: Annotated[str | None, _option("--verdict", "VERDICT", VERDICT_HELP)] = None,
    category: Annotated[
        str | None, _option("--category", "NAME", f"{_CATEGORIES} or other.")
    ] = None,
    severity: Annotated[
        str | None, _option("--severity", "A-E", "A is catastrophic, E negligible.")
    ] = None,
    likelihood: Annotated[
        str | None, _option("--likelihood", "1-5", "5 is frequent, 1 extremely improbable.")
    ] = None,
    note: Annotated[str | None, _option("--note", "TEXT", "Replaces the note.")] = None,
    comment: Annotated[str | None, _option("--comment", "TEXT", "Adds a comment.")] = None,
    action: Annotated[str | None, _option("--action", "TEXT", "Adds a corrective action.")] = None,
    owner: OwnerOption = None,
    due: DueOption = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="With --annotation: leave only its history.")
    ] = False,
    version: VersionOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Assess a finding or any span of a flight, comment on it, or add a corrective action."""
    from forewarn.service import annotating

    assessed = {"verdict": verdict, "category": category, "severity": severity}
    added = {"comment": comment, "action": action, "owner": owner, "due": due}
    given = assessed | {"likelihood": likelihood, "note": note} | added
    fields: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if sum(one is not None for one in (finding_id, flight_id, annotation_id)) != 1:
        raise ForewarnError("Give one of --finding, --flight and --annotation.")
    if len({one is None for one in (flight_id, start_s, end_s)}) > 1:
        raise ForewarnError("--flight, --from and --to go together.")
    if withdraw and (annotation_id is None or fields):
        raise ForewarnError("--withdraw goes with --annotation, and with no other change.")
    if not (fields or withdraw):
        raise ForewarnError("There is nothing to store. Give --verdict, --note or another field.")
    workspace = open_workspace(context, folder)
    if annotation_id is not None and withdraw:
        stored = annotating.withdraw_annotation(workspace, annotation_id)
    elif annotation_id is not None:
        stored = annotating.edit_annotation(workspace, annotation_id, version=version, **fields)
    elif finding_id is not None:
        stored = annotating.annotate_finding(workspace, finding_id, version=version, **fields)
    else:
        span = start_s or 0, end_s or 0
        stored = annotating.annotate_span(workspace, flight_id or 0, *span, **fields)
    if as_json:
        print_json(stored)
    remark(f"Stored annotation {stored.id} of flight {stored.flight_id}, version {stored.version}.")


def annotations(
    context: typer.Context,
    flight_id: FlightArgument = None,
    type_name: TypeOption = None,
    plan: PlanOption = None,
    demo: DemoOption = False,
    history: Annotated[
        bool, typer.Option("--history", help="Every change and comment, withdrawals included.")
    ] = False,
    output: OutputOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the annotations, or export them to CSV or Excel."""
    from forewarn.service.annotation_wording import spell_change
    from forewarn.service.review_exports import each_annotation, export_annotations

    workspace = open_workspace(context, folder)
    where = selection(workspace, type_name, plan, demo)
    if output:
        count = export_annotations(workspace, output, where, flight_id=flight_id)
        return written(output, count, "annotation", as_json=as_json)
    everything = each_annotation(workspace, where, flight_id=flight_id)
    listed = [(flight, one) for flight, one in everything if history or not one.withdrawn]
    if as_json:
        return print_json([one for _, one in listed])
    if not listed:
        return remark("No annotations. Add one with `forewarn annotate`.")
    if not history:
        headings = ("ID", "Flight", "Span", "On", "Verdict", "Category", "Risk", "By", "Note")
        return print_table(headings, ((a.id, flight_name(f), *_cells(a)) for f, a in listed))
    for flight, one in listed:
        say(f"Annotation {one.id}, flight {flight_name(flight)}, {_cells(one)[0]}")
        for made in one.history:
            say(f"  {made.made_at:%Y-%m-%d %H:%M} UTC  {made.author}: {_line(spell_change(made))}")
    return None


def actions(
    context: typer.Context,
    done: Annotated[bool, typer.Option("--done", help="Those that are done instead.")] = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the open corrective actions, the soonest due first."""
    from forewarn.service.corrective_actions import list_actions

    listed = list_actions(open_workspace(context, folder), done=done)
    if as_json:
        print_json([_action_json(one.action) | {"flight_id": one.flight.id} for one in listed])
    elif listed:
        rows = (
            (a.id, f"{a.due}{' overdue' * a.overdue}", a.owner, flight_name(flight), _line(a.text))
            for a, flight in ((one.action, one.flight) for one in listed)
        )
        print_table(("ID", "Due", "Owner", "Flight", "Action"), rows)
    else:
        remark(f"No corrective action is {'done' if done else 'open'}.")


def action(
    context: typer.Context,
    action_id: Annotated[int, typer.Argument(metavar="ID", help="As `actions` lists it.")],
    done: Annotated[
        bool | None, typer.Option("--done/--open", help="Close it, or open it again.")
    ] = None,
    text: Annotated[str | None, _option("--text", "TEXT", "What is to be done.")] = None,
    owner: OwnerOption = None,
    due: DueOption = None,
    version: VersionOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Close, reopen or change a corrective action."""
    from forewarn.service.corrective_actions import edit_action

    workspace = open_workspace(context, folder)
    stored = edit_action(
        workspace, action_id, version=version, text=text, owner=owner, due=due, done=done
    )
    if as_json:
        print_json(_action_json(stored))
    state = "done" if stored.done else f"open, for {stored.owner} by {stored.due}"
    remark(f"Action {stored.id} is {state}.")


def _cells(one: "Annotation") -> tuple[str | None, ...]:
    risk = f"{one.likelihood or '?'}{one.severity or '?'} {one.region or ''}"
    return (
        f"{clock(one.start_s)}-{clock(one.end_s)}",
        one.kind or "span",
        one.verdict,
        one.category,
        risk if one.likelihood or one.severity else None,
        one.changed_by,
        _line(one.note),
    )


def _action_json(one: "Action") -> dict[str, Any]:
    return vars(one) | {"overdue": one.overdue}


def _line(text: str) -> str:
    return " ".join(text.split())

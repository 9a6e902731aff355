"""The commands that list, export, relabel and delete what is in the catalog."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from forewarn.cli.options import JsonOption, PlanOption, TypeOption, WorkspaceOption, open_workspace
from forewarn.cli.output import print_json, print_table, remark, working
from forewarn.cli.records import print_flights, type_label
from forewarn.cli.review_options import DemoOption, WithAnnotationsOption, second_step
from forewarn.engine.errors import ForewarnError

IdsArgument = Annotated[list[int], typer.Argument(metavar="ID...", help="As `flights` lists them.")]


def flights(
    context: typer.Context,
    type_name: TypeOption = None,
    plan: PlanOption = None,
    aircraft: Annotated[str | None, typer.Option(help="Only this aircraft.")] = None,
    demo: DemoOption = False,
    limit: Annotated[int | None, typer.Option(min=1, max=10**9, help="At most this many.")] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the flights, those of most concern first."""
    from dataclasses import replace

    from forewarn.service.fleet import list_flights
    from forewarn.service.groups import filter_for

    workspace = open_workspace(context, folder)
    where = replace(filter_for(workspace, type_name, plan), aircraft=aircraft)
    found = list_flights(workspace, replace(where, simulated=True) if demo else where, limit=limit)
    print_flights(found, as_json=as_json)
    if not found:
        remark("No flights. Add some with `forewarn import PATH`, or try `forewarn demo`.")


def export(
    context: typer.Context,
    flight_id: Annotated[int, typer.Argument(metavar="ID", help="As `flights` lists it.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help=".csv, .parquet, .xlsx or .json")
    ],
    native: Annotated[
        bool, typer.Option("--native", help="The recorded samples, each channel at its own rate.")
    ] = False,
    method: Annotated[
        Literal["default", "paper"] | None,
        typer.Option(help="Whose reconstructions.  [default: whichever has a model]"),
    ] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Write a flight's frame, with its reconstructions, in the format of the file's extension."""
    from forewarn.service.export import export_flight

    workspace = open_workspace(context, folder)
    with working():
        rows = export_flight(workspace, flight_id, output, native=native, method=method)
    if as_json:
        print_json({"id": flight_id, "output": str(output), "rows": rows})
    remark(f"Wrote {rows:,} rows to {output}.")


def relabel(
    context: typer.Context,
    flight_ids: IdsArgument,
    type_name: Annotated[
        str | None, typer.Option("--type", metavar="NAME", help="Their type from now on.")
    ] = None,
    plan: Annotated[
        str | None, typer.Option("--plan", metavar="PLAN", help='Like KMSP-KCLE, or "" for none.')
    ] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Change the type or plan of flights."""
    from forewarn.service import editing
    from forewarn.service.fleet import get_summaries

    if type_name is None and plan is None:
        raise ForewarnError("Give the new label with --type or --plan.")
    workspace = open_workspace(context, folder)
    editing.relabel(workspace, flight_ids, type_name=type_name, plan=plan)
    print_flights(get_summaries(workspace, flight_ids), as_json=as_json)


def delete(
    context: typer.Context,
    flight_ids: IdsArgument,
    with_annotations: WithAnnotationsOption = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Delete flights, with their findings, verdicts and the workspace's copy of their files."""
    from forewarn.service.editing import delete_flights
    from forewarn.service.fleet import get_summaries
    from forewarn.service.views import counted

    workspace = open_workspace(context, folder)
    doomed = get_summaries(workspace, flight_ids)
    with second_step():
        delete_flights(workspace, flight_ids, with_annotations=with_annotations)
    print_flights(doomed, as_json=as_json)
    remark(f"Deleted {counted(len(doomed), 'flight')}.")


def types(
    context: typer.Context,
    demo: DemoOption = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the aircraft types and their plans."""
    from forewarn.service.groups import list_groups

    groups = list_groups(open_workspace(context, folder), simulated=demo or None)
    if as_json:
        print_json(
            [
                vars(summary.type)
                | {
                    "flights": summary.flights,
                    "plans": {
                        other.group.plan: other.flights
                        for other in groups
                        if other.type == summary.type and other.group.plan
                    },
                }
                for summary in groups
                if summary.group.plan is None
            ]
        )
    elif groups:
        rows = (
            (
                type_label(g.type.name, g.type.simulated) + " (provisional)" * g.type.provisional,
                g.type.aircraft_class,
                g.group.plan or "all",
                g.flights,
                f"{g.airborne_hours:.1f}",
            )
            for g in groups
        )
        print_table(("Type", "Class", "Plan", "Flights", "Hours"), rows)
    else:
        remark("No flights yet, and so no types.")


def rename(
    context: typer.Context,
    old: Annotated[str, typer.Argument(metavar="TYPE", help="As `types` lists it.")],
    new: Annotated[str, typer.Argument(metavar="NAME", help="If a type has it, the two merge.")],
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Rename an aircraft type. Later files of that type follow it."""
    from forewarn.service.editing import rename_type
    from forewarn.service.groups import find_type

    workspace = open_workspace(context, folder)
    renamed = rename_type(workspace, find_type(workspace, old).id, new)
    if as_json:
        print_json(renamed)
    remark(f'"{old}" is now "{renamed.name}".')

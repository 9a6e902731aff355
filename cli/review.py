"""The commands that review findings, and report on them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forewarn.cli import review_annotations
from forewarn.cli.options import (
    JsonOption,
    MethodOption,
    PlanOption,
    TypeOption,
    WorkspaceOption,
    open_workspace,
)
from forewarn.cli.output import clock, fail_if_any, print_json, print_table, remark, say
from forewarn.cli.review_options import (
    VERDICT_HELP,
    DemoOption,
    FlightArgument,
    KindOption,
    OutputOption,
    RuleOption,
    SeverityOption,
    VerdictFilterOption,
    flight_name,
    selection,
    written,
)

if TYPE_CHECKING:
    from forewarn.service.precision import Precision

app = typer.Typer()


@app.command()
def review(
    context: typer.Context,
    type_name: TypeOption = None,
    plan: PlanOption = None,
    severity: SeverityOption = None,
    kind: KindOption = None,
    rule: RuleOption = None,
    verdict: VerdictFilterOption = None,
    demo: DemoOption = False,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="At most this many.")] = 50,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the episodes that await a verdict, the gravest first."""
    from forewarn.service.review import list_queue

    workspace = open_workspace(context, folder)
    where = selection(workspace, type_name, plan, demo, severity, kind, rule, verdict)
    episodes = list_queue(workspace, where, limit=limit)
    if as_json:
        own = ("flight", "start_s", "end_s", "severity", "finding_ids", "findings")
        return print_json([{name: getattr(one, name) for name in own} for one in episodes])
    if not episodes:
        return remark("No episode is waiting. `forewarn flights` shows any that are not analysed.")
    rows = (
        (
            *((number, e.severity, flight_name(e.flight)) if not place else ("", "", "")),
            *(finding.id, clock(finding.start_s), finding.kind, finding.summary),
        )
        for number, e in enumerate(episodes, start=1)
        for place, finding in enumerate(f for f in e.findings if f.id in e.finding_ids)
    )
    print_table(("", "Severity", "Flight", "Finding", "Start", "Kind", "Summary"), rows)
    return remark("Decide with `forewarn verdict VERDICT FINDING...`.")


@app.command("verdict")
def give_verdict(
    context: typer.Context,
    verdict: Annotated[str, typer.Argument(metavar="VERDICT", help=VERDICT_HELP)],
    finding_ids: Annotated[
        list[int], typer.Argument(metavar="FINDING...", help="Ids, as `review` lists them.")
    ],
    comment: Annotated[str, typer.Option(metavar="TEXT", help="To add to each.")] = "",
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Give one verdict to any number of findings."""
    from forewarn.service.review import decide
    from forewarn.service.views import counted

    decision = decide(open_workspace(context, folder), finding_ids, verdict, comment=comment)
    if as_json:
        print_json(decision)
    remark(f"Stored for {counted(len(decision.decided), 'finding')}.")
    fail_if_any(filter(None, [decision.trouble]))


@app.command()
def findings(
    context: typer.Context,
    flight_id: FlightArgument = None,
    type_name: TypeOption = None,
    plan: PlanOption = None,
    severity: SeverityOption = None,
    kind: KindOption = None,
    rule: RuleOption = None,
    verdict: VerdictFilterOption = None,
    demo: DemoOption = False,
    method: MethodOption = "default",
    output: OutputOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the stored findings with their verdicts, or export them to CSV or Excel."""
    from forewarn.service.review_exports import each_finding, export_findings, require_analysed

    workspace = open_workspace(context, folder)
    where = selection(workspace, type_name, plan, demo, severity, kind, rule, verdict)
    if output:
        count = export_findings(workspace, output, where, flight_id=flight_id, method=method)
        return written(output, count, "finding", as_json=as_json)
    require_analysed(workspace, flight_id, method)
    listed = each_finding(workspace, where, flight_id=flight_id, method=method)
    if as_json:
        return print_json(
            [
                {"flight_id": one.flight.id, "simulated": one.flight.simulated, **vars(one.finding)}
                for one in listed
            ]
        )
    rows = [
        (f.id, flight_name(flight), clock(f.start_s), f.severity, f.kind, f.verdict, f.summary)
        for flight, f in ((one.flight, one.finding) for one in listed)
    ]
    if not rows:
        return remark("No findings. `forewarn flights` shows any flights that are not analysed.")
    return print_table(("ID", "Flight", "Start", "Severity", "Kind", "Verdict", "Summary"), rows)


app.command()(review_annotations.annotate)
app.command()(review_annotations.annotations)
app.command()(review_annotations.actions)
app.command()(review_annotations.action)


@app.command()
def precision(
    context: typer.Context,
    demo: DemoOption = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Measure how often each model and rule was right, going by the verdicts."""
    from forewarn.service.precision import MEANING, measure_precision

    measured = measure_precision(open_workspace(context, folder), simulated=demo or None)
    if as_json:
        return print_json(measured)
    if not (measured.models or measured.rules):
        return remark("No finding has a verdict yet. `forewarn review` lists those that wait.")
    if measured.simulated:
        say("Simulated flights: this says nothing about real ones.")
    headings = ("Model or rule", "Kind", "Right", "Wrong", "Precision", "95% interval")
    print_table(headings, map(_precision_row, (*measured.models, *measured.rules)))
    return remark(MEANING)


def _precision_row(one: "Precision") -> tuple[Any, ...]:
    share = one.precision
    figures = share and (f"{share.value:.0%}", f"{share.lower:.0%} to {share.upper:.0%}")
    return one.label, one.kind, one.right, one.wrong, *(figures or (None, None))


@app.command()
def report(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="An .html file.")],
    flight_id: FlightArgument = None,
    finding_id: Annotated[
        int | None, typer.Option("--finding", metavar="ID", help="Only this finding’s episode.")
    ] = None,
    method: MethodOption = "default",
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Write the report on a flight or a finding: one HTML file, which a browser prints to PDF."""
    from forewarn.dashboard.report import write_report

    workspace = open_workspace(context, folder)
    write_report(workspace, output, flight_id, finding_id=finding_id, method=method)
    if as_json:
        print_json({"output": output})
    remark(f"Wrote {output}.")

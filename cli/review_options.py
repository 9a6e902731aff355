"""What the commands for findings and annotations share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forewarn.cli.output import print_json, remark
from forewarn.engine.errors import ForewarnError
from forewarn.engine.findings import FindingKind, Severity

if TYPE_CHECKING:
    from forewarn.service.fleet import FlightSummary
    from forewarn.service.flight_filter import FlightFilter
    from forewarn.service.workspace import Workspace

VERDICT_HELP = "confirmed, false_alarm, sensor_fault, intentional or follow_up; none takes it back."

FlightArgument = Annotated[
    int | None, typer.Argument(metavar="[FLIGHT]", help="Its id, as `flights` lists it.")
]
DemoOption = Annotated[
    bool, typer.Option("--demo", help="The simulated fleet, which real flights otherwise hide.")
]
SeverityOption = Annotated[Severity | None, typer.Option(help="At least this severe.")]
KindOption = Annotated[FindingKind | None, typer.Option(help="Only findings of this kind.")]
RuleOption = Annotated[str | None, typer.Option(metavar="ID", help="Only this rule’s findings.")]
VerdictFilterOption = Annotated[
    str | None,
    typer.Option(
        "--verdict", metavar="VERDICT", help="Only those with this verdict, or with none."
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Export to this .csv or .xlsx file."),
]
WithAnnotationsOption = Annotated[
    bool,
    typer.Option(
        "--with-annotations", help="Delete annotated flights too, and their annotations for good."
    ),
]


def selection(
    workspace: "Workspace",
    type_name: str | None,
    plan: str | None,
    demo: bool,
    severity: Severity | None = None,
    kind: FindingKind | None = None,
    rule: str | None = None,
    verdict: str | None = None,
) -> "FlightFilter":
    from dataclasses import replace

    from forewarn.service.annotation_fields import chosen
    from forewarn.service.groups import filter_for
    from forewarn.service.precision import rules_found

    if rule is not None and rule not in (known := rules_found(workspace)):
        raise ForewarnError(
            f"No finding is of a rule {rule}. There are: {', '.join(known) or 'none'}."
        )
    state: Any = verdict and (chosen("verdict", verdict) or "unreviewed")
    where = filter_for(workspace, type_name, plan)
    return replace(
        where, simulated=demo or None, severity=severity, kind=kind, rule=rule, verdict=state
    )


def flight_name(flight: "FlightSummary") -> str:
    return f"{flight.id} {flight.source}{' (simulated)' * flight.simulated}"


def written(output: Path, count: int, noun: str, *, as_json: bool) -> None:
    from forewarn.service.views import counted

    if as_json:
        print_json({"output": output, "rows": count})
    remark(f"Wrote {counted(count, noun)} to {output}.")


@contextmanager
def second_step() -> Iterator[None]:
    """Around a deletion of flights."""
    from forewarn.service.editing import AnnotatedError

    try:
        yield
    except AnnotatedError as error:
        raise ForewarnError(
            f"{error} `forewarn annotations FLIGHT --output FILE.xlsx` keeps a copy. To delete "
            "all the same, add --with-annotations."
        ) from error

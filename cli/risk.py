"""`risk index`, `forecast`, `backtest`, `study`, `what-if`, `fleet` and `report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from forewarn.cli import risk_register
from forewarn.cli.options import JsonOption, TypeOption, WorkspaceOption, open_workspace
from forewarn.cli.output import print_json, remark, say, working
from forewarn.engine.errors import ForewarnError

app = typer.Typer(
    help="Keep an occurrence register; see its risk index and a back-tested forecast.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command("import")(risk_register.import_)

UntilOption = Annotated[
    str | None,
    typer.Option(
        metavar="YYYY-MM", help="Use nothing after this month.  [default: the whole register]"
    ),
]
PerOption = Annotated[
    Literal["flights", "hours"] | None,
    typer.Option(help="The index per 1,000 of these, where the register has them."),
]


@app.command()
def index(
    context: typer.Context,
    until: UntilOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List each month's events and severity-weighted index, with its alerts."""
    from forewarn.cli.risk_records import print_index, remark_on
    from forewarn.service.risk.overview import monthly_index, risk_overview

    workspace = open_workspace(context, folder)
    months = monthly_index(workspace, until)
    if as_json:
        print_json(months)
    elif months:
        print_index(months)
    if not months:
        remark("The register has no months yet. Load some with `forewarn risk import FILE`.")
    remark_on(risk_overview(workspace, until=until))


@app.command()
def forecast(
    context: typer.Context,
    months: Annotated[int, typer.Option(min=1, max=12, help="How many months ahead.")] = 6,
    until: UntilOption = None,
    per: PerOption = None,
    method: Annotated[
        Literal["default", "paper"],
        typer.Option(
            help="`paper` does not forecast: it estimates its five held-out months, each from "
            "that month's own counts."
        ),
    ] = "default",
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Forecast the index with 80% and 95% intervals, in total and by category.

    It starts after --until, or else after the last complete month. An unfinished month is never
    fitted.
    """
    from forewarn.cli.risk_records import print_estimates, print_forecast, remark_on
    from forewarn.service.risk.forecasting import forecast_index
    from forewarn.service.risk.overview import risk_overview
    from forewarn.service.risk.what_if import train_paper

    workspace = open_workspace(context, folder)
    overview = risk_overview(workspace, per, until)
    if method == "paper":
        with working() as on_progress:
            trained = train_paper(workspace, until, on_progress)
        print_estimates(trained, overview.simulated, as_json)
    else:
        print_forecast(forecast_index(workspace, until, per), months, overview.simulated, as_json)
    remark_on(overview)


@app.command()
def backtest(
    context: typer.Context,
    per: PerOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Show how each method did at the last five years' origins, and store that for the page."""
    from forewarn.cli.risk_records import print_backtest, remark_on
    from forewarn.service.risk.forecasting import fit_outlook
    from forewarn.service.risk.overview import risk_overview

    workspace = open_workspace(context, folder)
    with working() as on_progress:
        outlook = fit_outlook(workspace, per, on_progress=on_progress)
    print_backtest(outlook.backtest, as_json)
    remark_on(risk_overview(workspace, per))


@app.command()
def study(
    context: typer.Context,
    until: UntilOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Train the paper's network, and compare it with a plain one over sizes and iterations."""
    from forewarn.cli.risk_records import print_study, remark_on
    from forewarn.service.risk.overview import risk_overview
    from forewarn.service.risk.what_if import train_paper

    workspace = open_workspace(context, folder)
    with working() as on_progress:
        trained = train_paper(workspace, until, on_progress)
    print_study(trained, as_json)
    remark_on(risk_overview(workspace, until=until))


@app.command("what-if")
def what_if(
    context: typer.Context,
    changes: Annotated[list[str], typer.Argument(metavar="CATEGORY=FACTOR...")],
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Estimate a usual month's index with other counts, by the paper's network. No forecast.

    `maintenance=2` asks what it would be if maintenance events doubled.
    """
    from forewarn.cli.risk_records import print_what_if, remark_on
    from forewarn.service.risk import what_if as service
    from forewarn.service.risk.overview import risk_overview

    factors = {}
    for change in changes:
        name, _, factor = change.partition("=")
        try:
            factors[risk_register.spaced(name)] = float(factor)
        except ValueError as error:
            raise ForewarnError(f'"{change}" is not CATEGORY=FACTOR, like weather=1.5.') from error
    workspace = open_workspace(context, folder)
    with working() as on_progress:
        trained = service.train_paper(workspace, on_progress=on_progress)
    print_what_if(service.what_if(workspace, trained, factors), as_json)
    remark_on(risk_overview(workspace))


@app.command()
def fleet(
    context: typer.Context,
    type_name: TypeOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the fleet's confirmed and unreviewed findings per 1,000 flights, by month."""
    from forewarn.cli.risk_records import print_fleet
    from forewarn.service.groups import find_type
    from forewarn.service.risk.fleet_findings import fleet_trend

    workspace = open_workspace(context, folder)
    type_id = find_type(workspace, type_name).id if type_name else None
    print_fleet(fleet_trend(workspace, type_id), as_json)


@app.command()
def report(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="A printable .html file, or an .xlsx workbook.")
    ],
    month: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM", help="The month to report.  [default: the latest]"),
    ] = None,
    per: PerOption = None,
    folder: WorkspaceOption = None,
) -> None:
    """Write the monthly report, or the workbook with all its figures."""
    from forewarn.dashboard.risk_report import write_report

    workspace = open_workspace(context, folder)
    with working() as on_progress:
        write_report(workspace, output, month, per, on_progress)
    say(f"Wrote {output}.")


for _command in (risk_register.add, risk_register.month, risk_register.weights, risk_register.undo):
    app.command()(_command)

"""The monthly risk report: one printable file, or a workbook."""

from importlib.resources import files
from pathlib import Path

from dash import html

from forewarn.dashboard.components import risk_parts as parts
from forewarn.dashboard.components import ui
from forewarn.dashboard.figures.drawing import drawing
from forewarn.dashboard.figures.risk import index_figure
from forewarn.dashboard.printable import document
from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, ignore_progress
from forewarn.engine.risk.forecast import TooShortError
from forewarn.engine.risk.index import Exposure
from forewarn.engine.risk.months import check_month, month_name
from forewarn.service.risk.fleet_findings import FleetTrend, fleet_trend
from forewarn.service.risk.forecasting import Outlook, fit_outlook
from forewarn.service.risk.overview import Overview, Standing, risk_overview
from forewarn.service.risk.workbook import write_workbook
from forewarn.service.sheets import writing_output
from forewarn.service.views import counted
from forewarn.service.workspace import Workspace

_CHARTED_MONTHS, _FLEET_MONTHS = 60, 12


def write_report(
    workspace: Workspace,
    path: Path,
    month: str | None = None,
    exposure: Exposure | None = None,
    on_progress: OnProgress = ignore_progress,
) -> None:
    """In the format of the file's extension. A past month's uses nothing that came after it."""
    if (suffix := path.suffix.lower()) not in (".html", ".xlsx"):
        raise ForewarnError(f"{path}: its extension must be .html or .xlsx.")
    overview = risk_overview(workspace, exposure, month := month and check_month(month))
    standing = overview.standing
    if exposure != overview.exposure:
        raise ForewarnError(f"The register has no {exposure} to make rates with.")
    if not overview.history.months:
        raise ForewarnError("The register has no months to report.")
    try:
        outlook, lacking = fit_outlook(workspace, exposure, month, on_progress), None
    except TooShortError as error:
        outlook, lacking = None, str(error)
    fleet = fleet_trend(workspace, until=month)
    # Simulated flights have no place in a real register's report, nor real ones in the demo's.
    own = (
        fleet
        if fleet.simulated == overview.simulated and (fleet.months or fleet.withheld)
        else None
    )
    if suffix == ".xlsx":
        notes = [
            standing.headline if standing else None,
            parts.weights_note(overview),
            lacking,
            parts.MATRIX_NOTE,
        ]
        notes += [
            _withheld(own) if own else None,
            *(change.sentence for change in overview.changes),
        ]
        write_workbook(workspace, path, overview, outlook, own, list(filter(None, notes)))
        return
    if not standing or (month and standing.month != month):
        which = f"{month_name(month)} is not" if month else "No month is"
        raise ForewarnError(f"{which} complete, so there is no report on it.")
    title = f"Risk report for {month_name(standing.month)}"
    body = [
        ui.heading(title),
        *_sections(overview, standing, outlook, lacking),
        own and _fleet(own),
    ]
    style = (files("forewarn") / "assets" / "risk.css").read_text(encoding="utf-8")
    with writing_output(path) as partial:
        text = document(title, *body, simulated=overview.simulated, style=style)
        partial.write_text(text, encoding="utf-8")


def _sections(
    overview: Overview, standing: Standing, outlook: Outlook | None, lacking: str | None
) -> list[ui.Child]:
    forecast = outlook.forecast if outlook else None
    figure = index_figure(overview, forecast, _CHARTED_MONTHS)
    chart = html.Div(
        [drawing(figure, standing.headline), ui.legend(parts.INDEX_KEYS)], className="figure"
    )
    changes = [ui.callout(change.sentence, tone="neutral") for change in overview.recent_changes]
    sections = [
        parts.headline(overview, standing),
        parts.key_figures(overview, standing, forecast),
        ui.card(
            f"The {overview.subject} and its forecast",
            chart,
            *changes,
            note=parts.weights_note(overview),
        ),
        ui.card(
            "What drives it",
            parts.drivers_table(standing, forecast),
            note=parts.drivers_note(standing),
        ),
    ]
    if overview.matrix_months:
        note = f"{parts.matrix_span(overview, *overview.matrix_months)} {parts.MATRIX_NOTE}"
        matrix = html.Div(parts.matrix(overview.matrix), className="figure")
        sections.append(ui.card("Risk matrix", matrix, note=note))
    if not outlook:
        return [*sections, ui.callout(lacking, tone="unknown")]
    table = parts.forecast_table(outlook.forecast)
    sections.append(ui.card("The next twelve months", table, note=outlook.forecast.method))
    if (tested := outlook.backtest).trials:
        table = parts.backtest_table(tested)
        sections.append(ui.card("Back-test: mean absolute error", table, note=tested.sentence))
    return sections


def _fleet(trend: FleetTrend) -> ui.Child:
    flown = [month for month in trend.months if month.flights or month.not_analysed]
    months = flown[-_FLEET_MONTHS:]
    shown = {month.month for month in months}
    notes = [parts.FLOOR_NOTE, _withheld(trend)]
    notes += [
        f"Changed in {month_name(c.month)}: {c.text}." for c in trend.changes if c.month in shown
    ]
    table = parts.fleet_table(months) if months else None
    return ui.card("The fleet’s own findings", table, note=" ".join(filter(None, notes)))


def _withheld(trend: FleetTrend) -> str | None:
    flights = counted(trend.withheld, "flight")
    return (
        f"Left out, as groups that would point to single flights: {flights}."
        if trend.withheld
        else None
    )

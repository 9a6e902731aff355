"""The Risk page's figures as an Excel workbook."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from forewarn.engine.risk.alerts import PATTERNS
from forewarn.engine.risk.forecast import Band, Forecast
from forewarn.engine.risk.matrix import CATEGORIES, LIKELIHOOD_LABELS, SEVERITY_LABELS, region
from forewarn.service.access import needs
from forewarn.service.risk.fleet_findings import FleetTrend
from forewarn.service.risk.forecasting import Outlook
from forewarn.service.risk.overview import Overview, monthly_index
from forewarn.service.risk.register import each_occurrence
from forewarn.service.sheets import PROTECTED, PROTECTED_USE, Cell, Sheet, write_sheets
from forewarn.service.workspace import Workspace

_LIMITS = ("Lower 95%", "Lower 80%", "Upper 80%", "Upper 95%")


@needs("aggregates")
def write_workbook(
    workspace: Workspace,
    path: Path,
    overview: Overview,
    outlook: Outlook | None,
    fleet: FleetTrend | None,
    notes: Sequence[str],
) -> None:
    last = overview.history.months[-1]
    sheets = {"Index": _index(workspace, overview)}
    if outlook:
        sheets["Forecast"] = Sheet(
            ["Forecast month", "Of", "Figure", "Expected", *_LIMITS],
            _forecast_rows(outlook.forecast, overview.subject),
        )
    if outlook and (trials := outlook.backtest.trials):
        sheets["Back-test"] = Sheet(
            [
                "Origin",
                "Months ahead",
                "Forecast month",
                "Outcome",
                "Combined",
                *_LIMITS,
                *trials[0].others,
            ],
            (
                [
                    t.origin,
                    t.ahead,
                    t.month,
                    t.actual,
                    *_cells(t.combined),
                    *(t.others[name] for name in trials[0].others),
                ]
                for t in trials
            ),
        )
    sheets["Matrix"] = Sheet(
        ["Cell", "Likelihood level", "Severity on the matrix", "Region", "In the last 12 months"],
        (
            [
                f"{level}{letter}",
                often,
                grave,
                region(letter, level),
                overview.matrix.get(f"{level}{letter}", 0),
            ]
            for level, often in LIKELIHOOD_LABELS.items()
            for letter, grave in SEVERITY_LABELS.items()
            if overview.matrix_months
        ),
    )
    if workspace.actor.may("register"):
        sheets["Events"] = Sheet(
            ["Date", "Category", "Severity", "Id", "Likelihood", "Description"],
            (
                [e.day or e.month, e.category, e.severity, e.reference, e.likelihood, e.description]
                for e in each_occurrence(workspace, last)
            ),
        )
    if fleet:
        sheets["Fleet findings"] = _fleet(fleet)
    if overview.simulated:
        sheets = {name: _marked(sheet) for name, sheet in sheets.items()}
    write_sheets(path, sheets, notice=[PROTECTED, PROTECTED_USE, *notes])


def _index(workspace: Workspace, overview: Overview) -> Sheet:
    def rows() -> Iterator[list[Cell]]:
        for month in monthly_index(workspace, overview.history.months[-1]):
            lines = overview.lines.get(int(month.month[:4]))
            yield [
                month.month,
                month.status,
                month.events,
                month.index,
                *month.categories.values(),
                month.flights,
                month.hours,
                month.index_per_1000_flights,
                month.index_per_1000_hours,
                *(lines.line(level) if lines else None for level in (1, 2, 3)),
                "; ".join(PATTERNS[level] for level in overview.alerts.get(month.month, ())),
            ]

    headers = ["Month", "Status", "Events", "Index", *map(str.capitalize, CATEGORIES)]
    headers += ["Flights", "Hours", "Index per 1,000 flights", "Index per 1,000 hours"]
    per = f", per 1,000 {overview.exposure}" if overview.exposure else ""
    return Sheet([*headers, *(f"Alert line {n}{per}" for n in (1, 2, 3)), "Alerts"], rows())


def _forecast_rows(forecast: Forecast, subject: str) -> Iterator[list[Cell]]:
    events = subject.replace("risk index", "events")
    for month in forecast.months:
        yield [month.month, "total", subject, *_cells(month.index)]
    for name in CATEGORIES:
        for month in forecast.months:
            part = month.categories[name]
            for figure, band in ((subject, part.index), (events, part.events)):
                if band:
                    yield [month.month, name, figure, *_cells(band)]


def _cells(band: Band) -> list[Cell]:
    return [band.expected, band.lower_95, band.lower_80, band.upper_80, band.upper_95]


def _fleet(trend: FleetTrend) -> Sheet:
    headers = [
        "Month flown",
        "Flights analysed",
        "Not analysed",
        "Confirmed",
        "Confirmed per 1,000",
    ]
    headers += [
        "Index per 1,000",
        "Unreviewed",
        "Unreviewed per 1,000",
        "Share reviewed",
        "Changes",
    ]
    rows: Iterable[list[Cell]] = (
        [
            month.month,
            month.flights,
            month.not_analysed,
            month.confirmed,
            month.per_thousand,
            month.index_rate,
            month.unreviewed,
            month.unreviewed_rate,
            month.share_reviewed,
            "; ".join(change.text for change in trend.changes if change.month == month.month),
        ]
        for month in trend.months
    )
    return Sheet(headers, rows)


def _marked(sheet: Sheet) -> Sheet:
    """On every row, so that no excerpt passes for real, and no register takes it in."""
    return Sheet([*sheet.headers, "Simulated"], ([*row, True] for row in sheet.rows))

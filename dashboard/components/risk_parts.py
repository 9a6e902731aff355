"""What the Risk page and its printed report both show. On paper there are no links."""

import math
from collections.abc import Callable, Mapping
from typing import Final

from dash import html

from forewarn.dashboard.components import ui
from forewarn.engine.risk.backtest import COMBINED, Backtest
from forewarn.engine.risk.forecast import Forecast
from forewarn.engine.risk.index import DEFAULT_WEIGHTS, EVENT_SEVERITIES
from forewarn.engine.risk.matrix import (
    CATEGORIES,
    LIKELIHOOD_LABELS,
    REGION_MEANINGS,
    SEVERITY_LABELS,
    region,
)
from forewarn.engine.risk.months import month_name, span_name
from forewarn.engine.risk.summary import RECENT, figure_text
from forewarn.service.risk.fleet_findings import FleetMonth
from forewarn.service.risk.fleet_sums import UNDATED
from forewarn.service.risk.overview import Overview, Standing

Link = Callable[[str], str] | None
INDEX_KEYS: Final = {
    "recorded": "Index",
    "risk-forecast": "Forecast, with its 80% and 95% intervals",
    "risk-alert-lines": "Alert lines: last year’s mean + 1, 2 and 3 SD",
    "risk-alert": "Alert",
    "risk-unfinished": "Unfinished",
    "risk-change": "Change in reporting",
}
MATRIX_NOTE: Final = (
    "A fatal accident is A, an accident B, a serious incident C and an incident D. Unless someone "
    "has assessed it, the likelihood is how often that category and severity has occurred: 12, 3, "
    "0.5 and 0.1 a year begin 5, 4, 3 and 2. Those limits are ours."
)
FATAL_UNKNOWN: Final = (
    "The register does not tell fatal accidents from others, so they count as accidents."
)
FLOOR_NOTE: Final = "Until a month is fully reviewed, its confirmed rate is a floor."
_QUARTER: Final = 3


def linked(text: ui.Child, link: Link, key: str) -> ui.Child:
    return ui.link(text, link(key)) if link else text


def weights_note(overview: Overview) -> str:
    pairs = zip(EVENT_SEVERITIES, overview.weights, strict=True)
    whose = "Forewarn’s defaults" if overview.weights == DEFAULT_WEIGHTS else "your own"
    note = f"Weights: {', '.join(f'{name} {weight:g}' for name, weight in pairs)}. "
    note += f"They are {whose}, not CAAC’s (China’s aviation authority) or any other regulator’s."
    if overview.fatal_unknown:
        note += f" {FATAL_UNKNOWN}"
    if overview.history.tabled.any():
        note += " A month from a monthly table keeps that table’s own index."
    return note


def matrix_span(overview: Overview, first: str, last: str) -> str:
    """Which events the matrix holds."""
    text = f"The events of {span_name(first, last)}"
    text += (
        "." if overview.history.complete[-1] else f", of which {month_name(last)} is not complete."
    )
    return f"{text} {FATAL_UNKNOWN}" if overview.fatal_unknown else text


def headline(overview: Overview, standing: Standing) -> ui.Child:
    alerted = standing.month in overview.alerts
    tone = "high" if alerted else "medium" if standing.trend.direction == "rising" else "calm"
    return html.P(standing.headline, className=f"risk-headline {tone}")


def key_figures(overview: Overview, standing: Standing, forecast: Forecast | None) -> ui.Child:
    found, lines = standing.trend, overview.lines.get(int(standing.month[:4]))
    against = f"against {figure_text(found.earlier)} {found.against}"
    limits = lines and " · ".join(figure_text(lines.line(level)) for level in (1, 2, 3))
    tiles = [
        ui.stat(month_name(standing.month), figure_text(standing.value), "the last complete month"),
        ui.stat(
            f"Mean of the last {min(RECENT, overview.history.complete.sum())} months",
            figure_text(found.recent),
            "nothing to compare with yet" if found.earlier is None else against,
        ),
        ui.stat(
            f"Alert lines for {standing.month[:4]}",
            limits or "None yet",
            "from the year before" if lines else "they take six months of the year before",
        ),
    ]
    if forecast:
        first = forecast.months[0]
        note = f"95% interval: {first.index.interval(95)}"
        expected = figure_text(first.index.expected)
        tiles.append(ui.stat(f"Forecast for {month_name(first.month)}", expected, note))
    return ui.stats(*tiles)


def reporting_notice(overview: Overview) -> ui.Child:
    """The largest change in full, and the others on request."""
    changes = sorted(overview.recent_changes, key=lambda one: -abs(one.minor[1] - one.minor[0]))
    if not changes:
        return None
    first, *others = changes
    title = "Reporting has changed. " if first.certain else "Reporting may have changed. "
    later = [html.P(change.sentence) for change in sorted(others, key=lambda one: one.month)]
    more = ui.details(f"{len(others)} more", *later) if others else None
    return ui.callout([html.Strong(title), first.sentence, more], tone="neutral")


def drivers_table(standing: Standing, forecast: Forecast | None, link: Link = None) -> ui.Child:
    largest = max(driver.recent for driver in standing.drivers) or 1
    total = sum(driver.recent for driver in standing.drivers) or 1
    decimals, rows = max(2 - math.floor(math.log10(largest)), 0), []

    def text(value: float, sign: str = "") -> str:
        sign = sign if round(value, decimals) else ""
        return f"{value:{sign}z,.{decimals}f}".replace("-", "−")

    for driver in standing.drivers:
        bar = html.I(style={"width": f"{driver.recent / largest:.1%}"})
        change = None if driver.earlier is None else driver.recent - driver.earlier
        parts = [month.categories[driver.category] for month in forecast.months] if forecast else []
        bands = [part.index if standing.drivers_weighted else part.events for part in parts]
        coming = [band.expected for band in bands[:_QUARTER] if band]
        rows.append(
            [
                linked(driver.category.capitalize(), link, driver.category),
                html.Div(bar, className="risk-bar"),
                text(driver.recent),
                f"{driver.recent / total:.0%}",
                "–" if change is None else text(change, "+"),
                text(sum(coming) / len(coming)) if coming else "–",
            ]
        )
    amount = "Index" if standing.drivers_weighted else "Events"
    headers = [
        "Category",
        ui.unseen("Size"),
        amount,
        "Share",
        "Change",
        "Next 3 months",
    ]
    return ui.table(headers, rows, numeric=range(2, 6))


def drivers_note(standing: Standing) -> str:
    note = f"A month’s mean in {span_name(*standing.recent)}"
    if standing.trend.earlier is not None:
        note += f", and its change from {standing.trend.against.removeprefix('in ')}"
    silent = (
        f" “{driver.category.capitalize()}” used to be regular, and has had no event since "
        f"{month_name(driver.silent_since)}: it may be known late, or no longer recorded."
        for driver in standing.drivers
        if driver.silent_since
    )
    return f"{note}. The last column is the forecast’s mean.{''.join(silent)}"


def matrix(cells: Mapping[str, int], link: Link = None) -> ui.Child:
    def heading(mark: object, label: str, scope: str) -> html.Th:
        return html.Th([html.Strong(str(mark)), f" {label}"], scope=scope)

    head = [html.Td(), *(heading(*one, "col") for one in SEVERITY_LABELS.items())]
    rows = []
    for level, label in LIKELIHOOD_LABELS.items():
        row: list[ui.Child] = [heading(level, label, "row")]
        for letter in SEVERITY_LABELS:
            count, where = cells.get(cell := f"{level}{letter}", 0), region(letter, level)
            shown = linked(f"{count:,}", link, cell) if count else None
            look = f"{where} filled" if count else where
            row.append(html.Td(shown, className=look, title=f"{cell}: {where}"))
        rows.append(html.Tr(row))
    keys = [
        html.Span([html.I(className=f"key {name}"), name.capitalize()], title=meaning)
        for name, meaning in REGION_MEANINGS.items()
    ]
    table = html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)], className="risk-matrix")
    return [table, html.Div(keys, className="legend")]


def forecast_table(forecast: Forecast, category: str | None = None) -> ui.Child:
    """Of the total, or of one category: its index, or its events where it has none."""
    rows = []
    for month in forecast.months:
        part = next((month.categories[name] for name in CATEGORIES if name == category), None)
        band = (part.index or part.events) if part else month.index
        cells = [figure_text(band.expected), band.interval(80), band.interval(95)]
        rows.append([month_name(month.month), *cells])
    counted = part and not part.index
    headers = ["Month", "Events" if counted else "Index", "80% interval", "95% interval"]
    return ui.table(headers, rows, numeric=(1, 2, 3))


def backtest_table(tested: Backtest) -> ui.Child:
    by_distance = [tested.errors(ahead) for ahead in (1, 3, 6)]
    rows = [
        [
            html.Strong(f"{name}: the forecast") if name == COMBINED else name,
            *(
                f"{e:,.1f}" if e and e >= 10 else figure_text(e)
                for e in [error, *(one.get(name) for one in by_distance)]
            ),
        ]
        for name, error in tested.errors().items()
    ]
    headers = ["Method", "1 to 6 months", "1 month", "3 months", "6 months"]
    return ui.table(headers, rows, numeric=range(1, 5))


def fleet_table(months: list[FleetMonth], link: Link = None) -> ui.Child:
    rows = []
    for month in months:
        name = "Undated" if month.month == UNDATED else month_name(month.month)
        rate = month.confirmed_rate
        rows.append(
            [
                linked(name, link, month.month),
                f"{month.flights:,}",
                f"{month.not_analysed:,}",
                f"{month.confirmed:,}",
                figure_text(month.per_thousand),
                f"{figure_text(rate.lower)} to {figure_text(rate.upper)}" if rate else "–",
                figure_text(month.index_rate),
                figure_text(month.unreviewed_rate),
                share_text(month.share_reviewed),
            ]
        )
    headers = ["Month", "Flights", "Not analysed", "Confirmed", "Per 1,000", "95% interval"]
    headers += ["Index per 1,000", "Unreviewed per 1,000", "Reviewed"]
    return ui.table(headers, rows, numeric=range(1, 9))


def share_text(share: float | None) -> str:
    """Rounded down, so that 100% means that nothing waits."""
    return "–" if share is None else f"{int(100 * share + 1e-9)}%"

"""The list of flights, and its totals."""

from typing import Any

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.grid import Row, cell, column, grid
from forewarn.dashboard.components.selection import CATALOG, TICKED
from forewarn.dashboard.page import may
from forewarn.dashboard.wording import UNKNOWN, VERDICTS, clock, duration
from forewarn.engine.findings import SEVERITIES
from forewarn.service.fleet import FlightSummary, Totals
from forewarn.service.views import counted

_COLUMNS = [
    column("concern", "Concern", 122),
    column("flight", "Flight", 250, grow=3),
    column("finding", "Finding of most concern", 300, grow=5),
    column("episodes", "Episodes", 86, numeric=True),
    column("plan", "Plan", 112),
    column("date", "Flown", 128),
    column("airborne", "Airborne", 94, numeric=True),
]
# What the fleet is sorted by, for each column.
SORT_KEYS = {
    "concern": "concern",
    "flight": "source",
    "finding": "severity",
    "episodes": "episode_count",
    "plan": "plan",
    "date": "flown_at",
    "airborne": "airborne_s",
}


def catalog(id: str, flights: list[FlightSummary]) -> Any:
    return grid(id, _COLUMNS, catalog_rows(flights))


def catalog_page(flights: list[FlightSummary], by: str, descending: bool) -> Any:
    mark = {"initialSort": "desc" if descending else "asc"}
    columns = [column | mark if column["field"] == by else column for column in _COLUMNS]
    ticks_to = TICKED if may("curate") else None
    return grid(CATALOG, columns, catalog_rows(flights), ticks_to=ticks_to, one_page=True)


def catalog_rows(flights: list[FlightSummary]) -> list[Row]:
    return [_row(flight) for flight in flights]


def fleet_stats(sums: Totals) -> ui.Child:
    analysed = sums.flights - sums.not_analysed
    among = f"of {analysed:,} analysed"
    return ui.stats(
        ui.stat("Flights", f"{sums.flights:,}", f"{sums.airborne_hours:,.1f} h airborne"),
        ui.stat("High severity", f"{sums.high_severity:,}" if analysed else UNKNOWN, among),
        ui.stat(
            "With findings",
            f"{sums.with_findings:,}" if analysed else UNKNOWN,
            f"{among}, {counted(sums.episodes, 'episode')}",
        ),
        ui.stat("Rules only", f"{sums.rules_alone:,}", "precursors not assessed"),
        ui.stat(
            "Not analysed",
            f"{sums.not_analysed:,}",
            f"{sums.out_of_date:,} more out of date"
            if sums.out_of_date
            else "nothing known of these"
            if sums.not_analysed
            else "all up to date",
        ),
    )


def _row(flight: FlightSummary) -> Row:
    address = f"/flights/{flight.id}"
    episodes = flight.episode_count
    aircraft = " · ".join(filter(None, (flight.type, flight.aircraft)))
    return {
        "id": str(flight.id),
        "href": address,
        "concern": _concern(flight),
        "flight": cell(flight.source, href=address, note=aircraft),
        "finding": _finding(flight),
        "episodes": cell(UNKNOWN, order=-1)
        if episodes is None
        else cell(str(episodes), order=episodes),
        "plan": cell(flight.plan or UNKNOWN),
        "date": _flown(flight),
        "airborne": cell(duration(flight.airborne_s), order=flight.airborne_s),
    }


def _flown(flight: FlightSummary) -> Row:
    if flight.flown is None:  # all that tells two flights of one file apart
        return cell("No date", order="", faint=True, note=f"from {clock(flight.liftoff_s or 0)}")
    day, *time = flight.flown.split()
    return cell(day, order=flight.flown, note=", ".join(time + ["doubtful"] * flight.date_doubtful))


def _concern(flight: FlightSummary) -> Row:
    if flight.concern is None:
        return cell("", order=-1, badges={"Not analysed": "unknown"})
    badges: dict[str, ui.Tone] = {s.capitalize(): s for s in SEVERITIES if s == flight.severity}
    return cell(f"{flight.concern:.0f}", order=flight.concern, badges=badges, faint=True)


def _finding(flight: FlightSummary) -> Row:
    if flight.status == "not_analysed":
        return cell("No detector has looked at it yet", faint=True)
    verdicts = [VERDICTS[verdict] for verdict in flight.verdicts]
    badges: dict[str, ui.Tone] = {}
    if flight.status == "out_of_date":
        badges["Out of date"] = "unknown"
    if not flight.precursors_assessed:
        badges["Rules only"] = "unknown"
    if flight.headline:
        # Not as badges, which would read as verdicts on the finding beside them.
        note = f"Verdicts on this flight: {', '.join(verdicts).lower()}" if verdicts else None
        return cell(flight.headline, badges=badges, note=note)
    if flight.finding_count:
        note = ", ".join(verdicts)
        return cell("Only findings that were dismissed", badges=badges, faint=True, note=note)
    quiet = "Nothing found" if flight.precursors_assessed else "Precursors were not assessed"
    return cell(quiet, badges=badges, faint=True)

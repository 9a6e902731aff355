"""What was masked, repaired and assumed in a flight, and which checks could not run on it."""

from collections import Counter, defaultdict

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.coverage import check_tables
from forewarn.dashboard.components.flight_heading import flight_heading
from forewarn.dashboard.components.grid import cell, column, grid
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.page import REVISION, Page, Query, url, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import UNKNOWN, arrival, label, sentence
from forewarn.service.findings import StoredAnalysis
from forewarn.service.flights import FlightDetails, load_channels
from forewarn.service.views import counted

_CHANNELS_NAMED = 4
_CHANNEL_COLUMNS = [
    column("name", "Channel", 200, grow=2),
    column("source", "Recorder’s name", 160, grow=2),
    column("unit", "Unit", 100, grow=1),
    column("rate", "Rate (Hz)", 110, numeric=True),
    column("samples", "Samples", 120, numeric=True),
    column("masked", "Masked", 160, numeric=True),
]


@region("quality", REVISION)
def _content(query: Query, flight_id: int) -> ui.Child:
    view = FlightView.open(flight_id, query)
    return [
        flight_heading(view, "Data quality"),
        ui.columns(
            ui.stack(_notes(view.flight), _masked(view.flight), _file(view.flight)),
            _checks(view.analysis),
        ),
        _channels(view.flight),
    ]


def layout(query: Query, flight_id: int) -> html.Div:
    return ui.page(_content(query, flight_id=flight_id), wide=True)


PAGE = Page("/flights/<int:flight_id>/quality", "Data quality", layout, under="/")


def _plotted(flight: FlightDetails, name: str) -> str:
    return url(f"/flights/{flight.summary.id}", add=name)


def _notes(flight: FlightDetails) -> html.Section:
    recorded = {channel.name for channel in flight.channels}
    rows = [
        [
            ui.badge(note.kind.capitalize()),
            note.text,
            ui.link("Plot", _plotted(flight, note.channel))
            if note.channel and note.channel in recorded
            else None,
        ]
        for note in flight.notes
    ]
    listed = (
        ui.table(["", "What happened", ""], rows)
        if rows
        else ui.muted("The file was read as it stands.")
    )
    return ui.card("Notes from reading the file", listed)


def _masked(flight: FlightDetails) -> html.Section | None:
    names = [channel.name for channel in flight.channels if channel.masked]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, channel in load_channels(workspace(), flight.summary.id, names).items():
        for mask in channel.masked:
            counts[mask.reason][name] += mask.raw.size
    rows = []
    for reason, channels in counts.items():
        most = [name for name, _ in channels.most_common(_CHANNELS_NAMED)]
        links = [
            part for name in most for part in (", ", ui.link(label(name), _plotted(flight, name)))
        ][1:]
        others = (
            ui.muted(f" and {len(channels) - len(most)} more") if channels.keys() - most else None
        )
        rows.append([sentence(reason), [*links, others], f"{channels.total():,}"])
    note = "No detector sees them. The charts mark each with a cross, and its raw value."
    return (
        ui.card("Masked samples", ui.table(["Why", "In", "Samples"], rows, {2}), note=note)
        if rows
        else None
    )


def _file(flight: FlightDetails) -> html.Section:
    items = {
        "Format": flight.format,
        "Class of aircraft": flight.aircraft_class,
        "Imported": arrival(flight.imported_at, exact=workspace().actor.knows(flight.summary.id)),
        "SHA-256": flight.original and html.Code(flight.original),
    }
    return ui.card("File", ui.facts(items))


def _checks(analysis: StoredAnalysis | None) -> html.Section:
    if analysis is None:
        return ui.card(
            "Checks",
            ui.empty("Not analysed", "Analyse the flight to see which checks can run on it."),
        )
    note = "A check that could not run says nothing about this flight."
    ran = [check.label for check in analysis.coverage if check.assessed]
    return ui.card(
        "Checks",
        *check_tables(analysis.coverage),
        ui.details(f"{counted(len(ran), 'check')} ran", ui.muted(", ".join(ran))),
        note=note if len(ran) < len(analysis.coverage) else None,
    )


def _channels(flight: FlightDetails) -> html.Section:
    rows = []
    for channel in sorted(flight.channels, key=lambda c: (label(c.name) == c.name, label(c.name))):
        share = channel.masked / max(channel.samples, 1)
        masked = f"{channel.masked:,} ({share:.1%})" if channel.masked else UNKNOWN
        rows.append(
            {
                "id": channel.name,
                "href": _plotted(flight, channel.name),
                "name": cell(label(channel.name), href=_plotted(flight, channel.name)),
                "source": cell(channel.source),
                "unit": cell(channel.unit),
                "rate": cell(f"{channel.rate_hz:.3g}", order=channel.rate_hz),
                "samples": cell(f"{channel.samples:,}", order=channel.samples),
                "masked": cell(masked, order=share),
            }
        )
    note = "Open one to see it at its own rate, with the raw values of what was masked."
    if flight.hidden_channels:
        note += (
            f" {flight.hidden_channels} more would tell the aircraft, the flight number or the "
            "date, and only a gatekeeper can see them."
        )
    return ui.card(
        counted(len(rows), "channel"), grid("channels", _CHANNEL_COLUMNS, rows), note=note
    )

"""Flights and findings as the commands print them. The JSON's names are a contract."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from forewarn.cli.output import clock, print_json, print_table
from forewarn.engine.episodes import group_episodes
from forewarn.engine.findings import Finding

if TYPE_CHECKING:
    from forewarn.service.fleet import FlightSummary


def finding_json(finding: Finding) -> dict[str, Any]:
    return asdict(finding)


def episodes_json(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    return [
        {
            "start_s": episode.start_s,
            "end_s": episode.end_s,
            "raised_s": episode.raised_s,
            "severity": episode.severity,
            "findings": [findings.index(finding) for finding in episode.findings],
            "lead_times": [asdict(lead) for lead in episode.lead_times],
        }
        for episode in group_episodes(findings)
    ]


def print_flights(flights: Sequence["FlightSummary"], *, as_json: bool) -> None:
    if as_json:
        print_json([vars(flight) for flight in flights])
    elif flights:
        print_table(
            ("ID", "File", "Type", "Plan", "Date", "Airborne", "Findings"),
            (
                (
                    flight.id,
                    flight.source,
                    type_label(flight.type, flight.simulated),
                    flight.plan,
                    _date(flight),
                    clock(flight.airborne_s),
                    _findings(flight),
                )
                for flight in flights
            ),
        )


def type_label(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated and "simulated" not in name.lower() else name


def _date(flight: "FlightSummary") -> str | None:
    if flight.flown_at is None:
        return None
    return f"{flight.flown_at:%Y-%m-%d}" + (" (doubtful)" if flight.date_doubtful else "")


def _findings(flight: "FlightSummary") -> str:
    if flight.status == "not_analysed":
        return "not analysed"
    parts = [str(flight.finding_count or "none")]
    parts += [f"worst {flight.severity}"] if flight.severity else []
    parts += [] if flight.precursors_assessed else ["precursors not assessed"]
    parts += ["out of date"] if flight.status == "out_of_date" else []
    return ", ".join(parts)

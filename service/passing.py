"""Analyses files with the workspace's models, and stores nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from forewarn.engine.flight.flight import Flight
from forewarn.engine.monitor import Analysis
from forewarn.engine.precursors.card import Method
from forewarn.engine.progress import OnProgress, ignore_progress
from forewarn.service.access import needs
from forewarn.service.analysis import run_detectors
from forewarn.service.choice import Choice, choose
from forewarn.service.import_reports import ImportEntry
from forewarn.service.intake import NO_FLIGHT, cause_of, flights_in, sources_under
from forewarn.service.mapping import list_profiles
from forewarn.service.type_matching import match_type
from forewarn.service.workspace import Workspace


@dataclass(frozen=True, eq=False)
class PassingFlight:
    flight: Flight
    type: str
    choice: Choice
    analysis: Analysis


@needs("flights")
def choose_for(
    workspace: Workspace, flight: Flight, type_name: str | None = None, method: Method = "default"
) -> tuple[str, Choice]:
    """The type that a flight would be catalogued under, and what it would be analysed with."""
    with workspace.catalog.reading() as session:
        kind, _ = match_type(session, flight, type_name)
        return kind.name, choose(session, kind, flight.plan, method)


@needs("flights")
def analyse_files(
    workspace: Workspace,
    paths: Sequence[Path],
    *,
    type_name: str | None = None,
    method: Method = "default",
    on_progress: OnProgress = ignore_progress,
) -> Iterator[PassingFlight | ImportEntry]:
    """Each flight, and an entry for each file that gave none."""
    profiles = list_profiles(workspace)
    for source in sources_under(workspace, paths, on_progress):
        if source.skipped:
            yield ImportEntry(source.name, source.location, "skipped", source.skipped)
            continue
        try:
            flights = flights_in(source, profiles, type_name)
            for flight in flights:
                name, choice = choose_for(workspace, flight, type_name, method)
                analysis, choice = run_detectors(workspace, flight, choice)
                yield PassingFlight(flight, name, choice, analysis)
        except Exception as error:
            cause = cause_of(workspace, source, error).rstrip(".")
            yield ImportEntry(source.name, source.location, "failed", cause)
        else:
            if not flights:
                yield ImportEntry(source.name, source.location, "no_flight", NO_FLIGHT)

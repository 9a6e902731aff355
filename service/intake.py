"""Goes through the recordings under some paths, one at a time, for the import and for analysis."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.type_names import class_named
from forewarn.engine.progress import OnProgress, Progress
from forewarn.engine.readers import read_source
from forewarn.engine.readers.mapping import Profile
from forewarn.engine.readers.sources import Source, scan
from forewarn.service.failures import explain
from forewarn.service.views import storable
from forewarn.service.workspace import Workspace

NO_FLIGHT = "it never leaves the ground, so it holds no flight"


def sources_under(
    workspace: Workspace, paths: Sequence[Path], on_progress: OnProgress
) -> Iterator[Source]:
    expected, done = sum(map(_expected_files, paths)), 0
    for path in paths:
        found = False
        for source in _scan(workspace, path):
            on_progress(Progress(done / max(expected, done + 1), f"Reading {source.name}"))
            found, done = True, done + 1
            yield source
        if not found:
            yield Source(path.name, str(path), problem="the folder holds no files")


def flights_in(source: Source, profiles: Sequence[Profile], type_name: str | None) -> list[Flight]:
    return find_flights(read_source(source, profiles=profiles), class_named(type_name))


def cause_of(workspace: Workspace, source: Source, error: Exception) -> str:
    """Without the file's name, which a report gives beside it."""
    return explain(workspace.root, error).removeprefix(f"{source.name}: ")


def _scan(workspace: Workspace, path: Path) -> Iterator[Source]:
    path = path.resolve() if path.is_dir() else path
    for source in scan(path, without=workspace.root):
        location = source.location
        if path.parent == workspace.uploads:
            location = location.removeprefix(f"{path.name}/")
        yield replace(source, name=storable(source.name), location=storable(location))


def _expected_files(path: Path) -> int:
    """A quick estimate, for the progress bar alone."""
    count = 0
    for file in path.rglob("*.*") if path.is_dir() else [path]:
        count += 1
        if file.suffix.lower() == ".zip":
            with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
                count += len(archive.infolist()) - 1
    return count

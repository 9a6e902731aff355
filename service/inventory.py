"""The files that the catalog names."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from forewarn.db.store import Store
from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.imports import PendingRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.precursors.model import load_model
from forewarn.service.workspace import Workspace


def named_files(workspace: Workspace, session: Session) -> Iterator[Path]:
    """A model's is a folder."""
    files = workspace.store
    for path_of, keys in (
        (files.original, union(select(FlightRow.original), select(PendingRow.original))),
        (files.signals, select(FlightRow.signals)),
        (files.scores, select(AnalysisRow.scores)),
        (files.model, select(ModelRow.files)),
    ):
        yield from map(path_of, filter(None, session.scalars(keys)))


def model_loads(files: Store, key: str) -> bool:
    try:
        load_model(files.model(key))
    except ForewarnError:
        return False
    return True

"""Stored fits and results, each under a digest of what it was made from."""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final, TypeVar

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import delete, func, select

from forewarn.db.tables.risk import FitRow, RiskResultRow
from forewarn.engine.arrays import Floats
from forewarn.engine.risk.contest import VERSION, Fit, Shelf
from forewarn.service.workspace import Workspace

Result = TypeVar("Result")
_FITS_KEPT: Final = 600  # 40 kB each


def digest_of(*parts: Floats | str) -> str:
    digest = hashlib.sha256(str(VERSION).encode())
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else part.tobytes())
    return digest.hexdigest()


@contextmanager
def stored_fits(workspace: Workspace) -> Iterator[Shelf]:
    """Keeps each origin's fit, also where the work is cut short, so that a new month costs one."""
    made: dict[str, bytes] = {}

    def shelf(key: str, make: Callable[[], Fit]) -> Fit:
        with workspace.catalog.reading() as session:
            stored = session.scalar(select(FitRow.arrays).filter_by(key=key))
        if stored:
            return Fit(**np.load(io.BytesIO(stored)))
        np.savez(file := io.BytesIO(), **vars(fit := make()))
        made[key] = file.getvalue()
        return fit

    try:
        yield shelf
    finally:
        if made:
            with workspace.catalog.writing(counted=False) as session:
                session.execute(delete(FitRow).where(FitRow.key.in_(made)))
                session.add_all(FitRow(key=key, arrays=arrays) for key, arrays in made.items())
                newest = session.scalar(select(func.max(FitRow.id))) or 0
                session.execute(delete(FitRow).where(FitRow.id <= newest - _FITS_KEPT))


def load_result(
    workspace: Workspace, kind: TypeAdapter[Result], name: str, simulated: bool, digest: str
) -> Result | None:
    """None also where it was made from other data than today's."""
    query = select(RiskResultRow.result).filter_by(name=name, simulated=simulated, digest=digest)
    with workspace.catalog.reading() as session:
        return kind.validate_json(text) if (text := session.scalar(query)) else None


def save_result(
    workspace: Workspace,
    kind: TypeAdapter[Result],
    name: str,
    simulated: bool,
    digest: str,
    result: Result,
) -> None:
    text = kind.dump_json(result).decode()
    with workspace.catalog.writing() as session:
        session.merge(RiskResultRow(name=name, simulated=simulated, digest=digest, result=text))

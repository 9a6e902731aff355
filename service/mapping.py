"""Files that wait for someone to say what their columns mean, and the saved answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import undefer

from forewarn.db.tables.imports import PendingRow, ProfileRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.mapping import Choice, Preview, Profile
from forewarn.service.access import needs
from forewarn.service.editing import release_originals
from forewarn.service.groups import clean_name
from forewarn.service.views import NotFoundError, require, view_of
from forewarn.service.workspace import Workspace


@dataclass(frozen=True)
class PendingFile:
    id: int
    source: str
    received_at: datetime
    preview: Preview


@needs("flights")
def list_pending(workspace: Workspace) -> list[PendingFile]:
    query = select(PendingRow).options(undefer(PendingRow.preview)).order_by(PendingRow.id)
    with workspace.catalog.reading() as session:
        return [_pending(row) for row in session.scalars(query)]


@needs("curate")
def get_pending(workspace: Workspace, pending_id: int) -> PendingFile:
    with workspace.catalog.reading() as session:
        return _pending(require(session, PendingRow, pending_id, "waiting file"))


@needs("curate")
def find_pending(workspace: Workspace, source: str) -> PendingFile:
    """The newest of that name."""
    waiting = list_pending(workspace)
    if found := [pending for pending in waiting if pending.source == source]:
        return found[-1]
    others = f" These are: {', '.join(p.source for p in waiting)}." if waiting else ""
    raise NotFoundError(f"{source} is not waiting for a mapping: import it first.{others}")


def answer(preview: Preview, name: str, answers: Sequence[str], rate_hz: float | None) -> Profile:
    """From answers like `Spd=airspeed:kt`. No suggestion that is in doubt is taken unasked."""
    columns = preview.suggestions
    unanswered = {column.name: column.doubt for column in preview.columns if column.doubt}
    for text in answers:
        column, equals, meaning = text.rpartition("=")
        if not equals or column not in (known.name for known in preview.columns):
            raise ForewarnError(
                f'"{text}" is not NAME=VARIABLE:UNIT for a column of {preview.source}.'
            )
        variable, _, unit = meaning.partition(":")
        unanswered.pop(column, None)
        columns.pop(column, None)
        if variable.strip():
            columns[column] = Choice(variable=variable.strip().lower(), unit=unit.strip())
    for column, doubt in unanswered.items():
        raise ForewarnError(f'{preview.source}: "{column}" still needs an answer. {doubt}')
    return preview.profile(name, columns, rate_hz)


@needs("curate")
def discard_pending(workspace: Workspace, pending_id: int) -> None:
    with workspace.catalog.writing() as session:
        row = require(session, PendingRow, pending_id, "waiting file")
        session.delete(row)
    release_originals(workspace, {row.original})


@needs("flights")
def list_profiles(workspace: Workspace) -> list[Profile]:
    """The newest first, which is the order in which they are tried."""
    query = select(ProfileRow.profile).order_by(ProfileRow.id.desc())
    with workspace.catalog.reading() as session:
        return [Profile.model_validate(profile) for profile in session.scalars(query)]


@needs("curate")
def save_profile(workspace: Workspace, profile: Profile) -> None:
    """It replaces one of the same name and columns. Import with `pending` to apply it to files
    that wait."""
    name = clean_name(profile.name)
    with workspace.catalog.writing() as session:
        if old := session.scalar(select(ProfileRow).filter_by(name=name)):
            if not Profile.model_validate(old.profile).fits(profile.shape, profile.stated_units):
                raise ForewarnError(
                    f'The profile "{name}" is for other columns. Choose another name.'
                )
            session.delete(old)
            session.flush()
        session.add(ProfileRow(name=name, profile=profile.model_dump(mode="json") | {"name": name}))


@needs("curate")
def load_profiles(workspace: Workspace, path: Path) -> None:
    """Saves those in a JSON file: one, or a list with the newest first."""
    try:
        loaded: Profile | list[Profile] = TypeAdapter(Profile | list[Profile]).validate_json(
            path.read_bytes()
        )
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise ForewarnError(
            f"{path} holds no profile from `forewarn profiles --json`: {cause}."
        ) from error
    for profile in reversed(loaded) if isinstance(loaded, list) else [loaded]:
        save_profile(workspace, profile)


@needs("curate")
def delete_profile(workspace: Workspace, name: str) -> None:
    """Flights that were read with it stay as they are."""
    with workspace.catalog.writing() as session:
        if (row := session.scalar(select(ProfileRow).filter_by(name=name))) is None:
            raise NotFoundError(f'There is no profile "{name}" in this workspace.')
        session.delete(row)


def _pending(row: PendingRow) -> PendingFile:
    return view_of(PendingFile, row, preview=Preview.model_validate(row.preview))

"""Files that wait for someone to say what their columns mean, and the saved answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from forewarn.db.tables.imports import ImportEntryRow, PendingRow, ProfileRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.mapping import Choice, ColumnPreview, Preview, Profile
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.editing import release_originals
from forewarn.service.groups import clean_name
from forewarn.service.import_reports import waiting_alias
from forewarn.service.telling_channels import has_telling_name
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
        veil = Veil(session)
        return [_pending(veil, row) for row in session.scalars(query).all()]


@needs("curate")
def get_pending(workspace: Workspace, pending_id: int) -> PendingFile:
    with workspace.catalog.reading() as session:
        return _pending(Veil(session), require(session, PendingRow, pending_id, "waiting file"))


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
    with workspace.catalog.reading() as session:
        named = _profiles(session).items()
        return [Profile.model_validate(row.profile | {"name": name}) for name, row in named]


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
        if (row := _profiles(session).get(name)) is None:
            raise NotFoundError(f'There is no profile "{name}" in this workspace.')
        session.delete(row)


def _profiles(session: Session) -> dict[str, ProfileRow]:
    """By name as the asker may read it, since one is often called after its first file."""
    rows = session.scalars(select(ProfileRow).order_by(ProfileRow.id.desc())).all()
    if not rows or not (veil := Veil(session)).hides():
        return {row.name: row for row in rows}
    mapped = select(ImportEntryRow.source).filter_by(outcome="needs_mapping")
    stems = {Path(source).stem for source in session.scalars(mapped)}
    return {
        f"Profile {row.id}" if row.name in stems or veil.tells(row.name) else row.name: row
        for row in rows
    }


def _pending(veil: Veil, row: PendingRow) -> PendingFile:
    preview = Preview.model_validate(row.preview)
    if not veil.hides():
        return view_of(PendingFile, row, preview=preview)
    preview = Preview(
        source=waiting_alias(row.id),
        questions=tuple(map(veil.text, preview.questions)),
        columns=tuple(_column(veil, column) for column in preview.columns),
    )
    return view_of(PendingFile, row, source=preview.source, preview=preview)


def _column(veil: Veil, column: ColumnPreview) -> ColumnPreview:
    """Values that could tell the flight keep only their shape, as in ##/##/####."""
    # Its name says little, or the file would not be waiting: only plain, small numbers are safe.
    samples, small = column.samples, r"[-+]?\d{1,5}([.,]\d+)?(e-\d+)?"
    from_zero = bool(samples and re.fullmatch(r"0([.,]\d+)?", samples[0]))
    safe = all(re.fullmatch(small, sample) for sample in samples) and not (
        has_telling_name(column.name) or (len(set(samples)) == 1 and veil.tells(samples[0]))
    )
    if not (safe or (from_zero and all(re.fullmatch(r"[\d.,]+", one) for one in samples))):
        samples = tuple(re.sub(r"[^\W_]", "#", sample) for sample in samples)
    doubt = column.doubt and veil.text(column.doubt)
    return column.model_copy(update={"samples": samples, "doubt": doubt})

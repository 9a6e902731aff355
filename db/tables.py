"""The catalog's tables. A change here needs a migration, and a test says when one is missing.

Dates are naive: UTC, or for a recording whose zone is unknown, its own clock.
"""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

# Ids stand in URLs and scripts, so that of a deleted row must never come to mean another.
_LASTING_IDS = {"sqlite_autoincrement": True}


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


def _owner(column: str, **options: Any) -> Any:
    """A row with this column goes when its owner does."""
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), **options)


class RevisionRow(Table):
    """One row, which counts the catalog's changes so that pages know when to draw again."""

    __tablename__ = "revision"

    id: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int]


class TypeRow(Table):
    __tablename__ = "types"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    aircraft_class: Mapped[str]
    simulated: Mapped[bool]
    provisional: Mapped[bool]  # until someone names it
    rules: Mapped[dict[str, Any] | None]  # None: the defaults of its class and name

    @property
    def rules_edited(self) -> bool:
        return self.rules is not None


class ShapeRow(Table):
    """What files that name no type look like, so that the next one finds its fellows."""

    __tablename__ = "shapes"

    id: Mapped[int] = mapped_column(primary_key=True)
    format: Mapped[str]
    aircraft_class: Mapped[str]
    channels: Mapped[list[Any]]
    liftoff_kt: Mapped[float | None]


class FlightRow(Table):
    __tablename__ = "flights"
    __table_args__ = (
        Index(None, "simulated", "concern"),
        Index(None, "simulated", "flown_at"),
        Index(None, "type_id", "plan"),
        Index(None, "aircraft", "flown_at"),
        _LASTING_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    type_id: Mapped[int] = mapped_column(ForeignKey("types.id"))
    # What its file says of its type: a name, folded, or failing that a shape.
    named_type: Mapped[str | None] = mapped_column(index=True)
    shape_id: Mapped[int | None] = mapped_column(ForeignKey("shapes.id"), index=True)
    simulated: Mapped[bool]
    imported_at: Mapped[datetime] = mapped_column(default=now)

    source: Mapped[str]
    format: Mapped[str]
    original: Mapped[str | None] = mapped_column(index=True)  # SHA-256; None when simulated
    flights_in_original: Mapped[int]
    signals: Mapped[str]  # the key of its Parquet file
    aircraft: Mapped[str | None]
    started: Mapped[str | None]  # of the file's first sample: ISO 8601, with its zone if known
    date_doubtful: Mapped[bool]
    recorder_start_s: Mapped[float | None]

    flown_at: Mapped[datetime | None]  # its first moment in the air
    start_s: Mapped[float]
    end_s: Mapped[float]
    liftoff_s: Mapped[float | None]
    touchdown_s: Mapped[float | None]
    first_airborne_s: Mapped[float] = mapped_column(index=True)
    airborne_s: Mapped[float] = mapped_column(index=True)
    aircraft_class: Mapped[str]
    origin: Mapped[str | None]
    destination: Mapped[str | None]
    plan: Mapped[str | None]
    airborne: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="details")
    phases: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="details")
    notes: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="details")

    # Summed up from the default method's analysis, so that the fleet is ranked in one table.
    status: Mapped[str] = mapped_column(default="not_analysed", index=True)
    concern: Mapped[float | None]
    severity: Mapped[str | None]
    headline: Mapped[str | None]
    finding_count: Mapped[int | None]
    episode_count: Mapped[int | None]
    precursors_assessed: Mapped[bool] = mapped_column(default=False)

    type: Mapped[TypeRow] = relationship(lazy="joined", innerjoin=True)


class ModelRow(Table):
    """Never changed once written: training again adds a version."""

    __tablename__ = "models"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    scope: Mapped[str]  # plan, type, or shared between the types of a class
    type_id: Mapped[int | None] = _owner("types.id", index=True)
    plan: Mapped[str | None]
    aircraft_class: Mapped[str]
    simulated: Mapped[bool]
    method: Mapped[str]
    version: Mapped[int]
    seed: Mapped[int]
    automatic: Mapped[bool]  # the server trained it unasked
    trained_at: Mapped[datetime] = mapped_column(default=now)
    files: Mapped[str]  # the key of its folder
    flight_ids: Mapped[list[Any]] = mapped_column(deferred=True)  # as the card counts them
    flight_count: Mapped[int]
    variables: Mapped[list[Any]]
    validation_rmse: Mapped[float]

    type: Mapped[TypeRow | None] = relationship(lazy="joined")


class ComparisonRow(Table):
    """A plan's model against its type's, on flights of the plan that neither learnt from."""

    __tablename__ = "comparisons"

    plan_model_id: Mapped[int] = _owner("models.id", primary_key=True)
    type_model_id: Mapped[int] = _owner("models.id", primary_key=True)
    flights: Mapped[int]
    error_ratio: Mapped[float]  # under 1, the plan's is better


class AnalysisRow(Table):
    __tablename__ = "analyses"

    flight_id: Mapped[int] = _owner("flights.id", primary_key=True)
    method: Mapped[str] = mapped_column(primary_key=True)
    basis: Mapped[str]  # a digest of the model, the rules and the algorithms that made it
    analysed_at: Mapped[datetime] = mapped_column(default=now)
    model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"), index=True)
    why: Mapped[str]  # this model, or none
    scores: Mapped[str | None]  # the key of its Parquet file


class FindingRow(Table):
    __tablename__ = "findings"
    __table_args__ = (Index(None, "flight_id", "method"), _LASTING_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    flight_id: Mapped[int] = _owner("flights.id")
    method: Mapped[str]
    episode: Mapped[int]  # counted within the flight
    kind: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float]
    raised_s: Mapped[float]
    severity: Mapped[str]
    variables: Mapped[list[Any]]
    first_variable: Mapped[str | None]
    summary: Mapped[str]
    rule: Mapped[str | None] = mapped_column(index=True)
    intentional: Mapped[bool]
    onsets: Mapped[list[Any]]
    phase: Mapped[str | None]
    verdict: Mapped[str | None]  # that of the annotation which it overlaps


class CoverageRow(Table):
    __tablename__ = "coverage"

    flight_id: Mapped[int] = _owner("flights.id", primary_key=True)
    method: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    check: Mapped[str]
    label: Mapped[str]
    assessed: Mapped[bool]
    reason: Mapped[str]
    missing: Mapped[list[Any]]


class MeasurementRow(Table):
    """One routine figure of one take-off or landing."""

    __tablename__ = "measurements"

    id: Mapped[int] = mapped_column(primary_key=True)
    flight_id: Mapped[int] = _owner("flights.id", index=True)
    name: Mapped[str] = mapped_column(index=True)
    value: Mapped[float]
    time_s: Mapped[float]
    operation: Mapped[str]
    airport: Mapped[str | None]
    touch_and_go: Mapped[bool]


class AnnotationRow(Table):
    """A person's verdict on a span of a flight. It outlives the finding that it was given on."""

    __tablename__ = "annotations"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    flight_id: Mapped[int] = _owner("flights.id", index=True)
    start_s: Mapped[float]
    end_s: Mapped[float]
    kind: Mapped[str]
    rule: Mapped[str | None]
    verdict: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class AssessmentRow(Table):
    """An architecture study or an evaluation of a group's flights."""

    __tablename__ = "assessments"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    type_id: Mapped[int] = _owner("types.id", index=True)
    plan: Mapped[str | None]
    method: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    result: Mapped[str]  # JSON

    type: Mapped[TypeRow] = relationship(lazy="joined", innerjoin=True)


class ImportRow(Table):
    __tablename__ = "imports"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str]
    started_at: Mapped[datetime] = mapped_column(default=now)
    finished: Mapped[bool] = mapped_column(default=False)


class ImportEntryRow(Table):
    """What became of one file."""

    __tablename__ = "import_entries"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    import_id: Mapped[int] = _owner("imports.id", index=True)
    source: Mapped[str]
    location: Mapped[str]
    outcome: Mapped[str]
    message: Mapped[str]
    flight_ids: Mapped[list[Any]]


class PendingRow(Table):
    """A file that is kept until someone says what its columns mean."""

    __tablename__ = "pending_files"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    original: Mapped[str] = mapped_column(unique=True)
    source: Mapped[str]
    type_name: Mapped[str | None]
    preview: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    received_at: Mapped[datetime] = mapped_column(default=now)


class ProfileRow(Table):
    __tablename__ = "profiles"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    profile: Mapped[dict[str, Any]]


class WatchedFileRow(Table):
    """A file of the watched folder, as it was when it was handed to the import."""

    __tablename__ = "watched_files"

    path: Mapped[str] = mapped_column(primary_key=True)
    size: Mapped[int] = mapped_column(BigInteger)
    modified_ns: Mapped[int] = mapped_column(BigInteger)


class JobRow(Table):
    __tablename__ = "jobs"
    __table_args__ = _LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    lane: Mapped[str]
    title: Mapped[str]
    type_id: Mapped[int | None] = _owner("types.id")
    plan: Mapped[str | None]
    arguments: Mapped[str]  # canonical JSON, so that equal jobs compare equal
    status: Mapped[str] = mapped_column(default="queued", index=True)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    attempts: Mapped[int] = mapped_column(default=0)
    fraction: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="Waiting")
    training_loss: Mapped[list[Any]] = mapped_column(default=list)
    validation_loss: Mapped[list[Any]] = mapped_column(default=list)
    result_ids: Mapped[list[Any]] = mapped_column(default=list)
    created_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]

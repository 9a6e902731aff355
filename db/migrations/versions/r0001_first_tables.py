"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_imports")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "pending_files",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("original", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("type_name", sa.String(), nullable=True),
        sa.Column("preview", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pending_files")),
        sa.UniqueConstraint("original", name=op.f("uq_pending_files_original")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "profiles",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("profile", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_profiles")),
        sa.UniqueConstraint("name", name=op.f("uq_profiles_name")),
    )
    op.create_table(
        "revision",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_revision")),
    )
    op.create_table(
        "shapes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("format", sa.String(), nullable=False),
        sa.Column("aircraft_class", sa.String(), nullable=False),
        sa.Column("channels", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("liftoff_kt", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_shapes")),
    )
    op.create_table(
        "types",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("folded_name", sa.String(), nullable=False),
        sa.Column("aircraft_class", sa.String(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.Column("rules", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_types")),
        sa.UniqueConstraint("folded_name", name=op.f("uq_types_folded_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "watched_files",
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("path", name=op.f("pk_watched_files")),
    )
    op.create_table(
        "assessments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("type_id", sa.Integer(), nullable=False),
        sa.Column("plan", sa.String(), nullable=True),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("result", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["type_id"], ["types.id"], name=op.f("fk_assessments_type_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assessments")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_assessments_type_id"), "assessments", ["type_id"], unique=False)
    op.create_table(
        "flights",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("type_id", sa.Integer(), nullable=False),
        sa.Column("named_type", sa.String(), nullable=True),
        sa.Column("shape_id", sa.Integer(), nullable=True),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("imported_at", sa.DateTime(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("format", sa.String(), nullable=False),
        sa.Column("original", sa.String(), nullable=True),
        sa.Column("flights_in_original", sa.Integer(), nullable=False),
        sa.Column("signals", sa.String(), nullable=False),
        sa.Column("aircraft", sa.String(), nullable=True),
        sa.Column("started", sa.String(), nullable=True),
        sa.Column("date_doubtful", sa.Boolean(), nullable=False),
        sa.Column("recorder_start_s", sa.Double(), nullable=True),
        sa.Column("flown_at", sa.DateTime(), nullable=True),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("liftoff_s", sa.Double(), nullable=True),
        sa.Column("touchdown_s", sa.Double(), nullable=True),
        sa.Column("first_airborne_s", sa.Double(), nullable=False),
        sa.Column("airborne_s", sa.Double(), nullable=False),
        sa.Column("aircraft_class", sa.String(), nullable=False),
        sa.Column("origin", sa.String(), nullable=True),
        sa.Column("destination", sa.String(), nullable=True),
        sa.Column("plan", sa.String(), nullable=True),
        sa.Column("airborne", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("phases", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("notes", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("concern", sa.Double(), nullable=True),
        sa.Column("severity", sa.String(), nullable=True),
        sa.Column("headline", sa.String(), nullable=True),
        sa.Column("finding_count", sa.Integer(), nullable=True),
        sa.Column("episode_count", sa.Integer(), nullable=True),
        sa.Column("precursors_assessed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["shape_id"], ["shapes.id"], name=op.f("fk_flights_shape_id")),
        sa.ForeignKeyConstraint(["type_id"], ["types.id"], name=op.f("fk_flights_type_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_flights")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_flights_airborne_s"), "flights", ["airborne_s"], unique=False)
    op.create_index(
        op.f("ix_flights_aircraft_flown_at"), "flights", ["aircraft", "flown_at"], unique=False
    )
    op.create_index(
        op.f("ix_flights_first_airborne_s"), "flights", ["first_airborne_s"], unique=False
    )
    op.create_index(op.f("ix_flights_named_type"), "flights", ["named_type"], unique=False)
    op.create_index(op.f("ix_flights_original"), "flights", ["original"], unique=False)
    op.create_index(op.f("ix_flights_shape_id"), "flights", ["shape_id"], unique=False)
    op.create_index(
        op.f("ix_flights_simulated_concern"), "flights", ["simulated", "concern"], unique=False
    )
    op.create_index(
        op.f("ix_flights_simulated_flown_at"), "flights", ["simulated", "flown_at"], unique=False
    )
    op.create_index(op.f("ix_flights_status"), "flights", ["status"], unique=False)
    op.create_index(op.f("ix_flights_type_id_plan"), "flights", ["type_id", "plan"], unique=False)
    op.create_table(
        "import_entries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("import_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("location", sa.String(), nullable=False),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("flight_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["import_id"],
            ["imports.id"],
            name=op.f("fk_import_entries_import_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_entries")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_import_entries_import_id"), "import_entries", ["import_id"], unique=False
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("lane", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("type_id", sa.Integer(), nullable=True),
        sa.Column("plan", sa.String(), nullable=True),
        sa.Column("arguments", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("cancel_requested", sa.Boolean(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("fraction", sa.Double(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("training_loss", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("validation_loss", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("result_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["type_id"], ["types.id"], name=op.f("fk_jobs_type_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_jobs_status"), "jobs", ["status"], unique=False)
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("type_id", sa.Integer(), nullable=True),
        sa.Column("plan", sa.String(), nullable=True),
        sa.Column("aircraft_class", sa.String(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("automatic", sa.Boolean(), nullable=False),
        sa.Column("trained_at", sa.DateTime(), nullable=False),
        sa.Column("files", sa.String(), nullable=False),
        sa.Column("flight_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("flight_count", sa.Integer(), nullable=False),
        sa.Column("variables", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("validation_rmse", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["type_id"], ["types.id"], name=op.f("fk_models_type_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_models")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_models_type_id"), "models", ["type_id"], unique=False)
    op.create_table(
        "analyses",
        sa.Column("flight_id", sa.Integer(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("basis", sa.String(), nullable=False),
        sa.Column("analysed_at", sa.DateTime(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=True),
        sa.Column("why", sa.String(), nullable=False),
        sa.Column("scores", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["flight_id"], ["flights.id"], name=op.f("fk_analyses_flight_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("fk_analyses_model_id")),
        sa.PrimaryKeyConstraint("flight_id", "method", name=op.f("pk_analyses")),
    )
    op.create_index(op.f("ix_analyses_model_id"), "analyses", ["model_id"], unique=False)
    op.create_table(
        "annotations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("flight_id", sa.Integer(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("rule", sa.String(), nullable=True),
        sa.Column("verdict", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["flight_id"], ["flights.id"], name=op.f("fk_annotations_flight_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_annotations")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_annotations_flight_id"), "annotations", ["flight_id"], unique=False)
    op.create_table(
        "comparisons",
        sa.Column("plan_model_id", sa.Integer(), nullable=False),
        sa.Column("type_model_id", sa.Integer(), nullable=False),
        sa.Column("flights", sa.Integer(), nullable=False),
        sa.Column("error_ratio", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["plan_model_id"],
            ["models.id"],
            name=op.f("fk_comparisons_plan_model_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["type_model_id"],
            ["models.id"],
            name=op.f("fk_comparisons_type_model_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("plan_model_id", "type_model_id", name=op.f("pk_comparisons")),
    )
    op.create_table(
        "coverage",
        sa.Column("flight_id", sa.Integer(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("check", sa.String(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("assessed", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("missing", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["flight_id"], ["flights.id"], name=op.f("fk_coverage_flight_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("flight_id", "method", "position", name=op.f("pk_coverage")),
    )
    op.create_table(
        "findings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("flight_id", sa.Integer(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("episode", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("raised_s", sa.Double(), nullable=False),
        sa.Column("severity", sa.String(), nullable=False),
        sa.Column("variables", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("first_variable", sa.String(), nullable=True),
        sa.Column("summary", sa.String(), nullable=False),
        sa.Column("rule", sa.String(), nullable=True),
        sa.Column("intentional", sa.Boolean(), nullable=False),
        sa.Column("onsets", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("phase", sa.String(), nullable=True),
        sa.Column("verdict", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["flight_id"], ["flights.id"], name=op.f("fk_findings_flight_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_findings")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_findings_flight_id_method"), "findings", ["flight_id", "method"], unique=False
    )
    op.create_index(op.f("ix_findings_rule"), "findings", ["rule"], unique=False)
    op.create_table(
        "measurements",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("flight_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("time_s", sa.Double(), nullable=False),
        sa.Column("operation", sa.String(), nullable=False),
        sa.Column("airport", sa.String(), nullable=True),
        sa.Column("touch_and_go", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["flight_id"],
            ["flights.id"],
            name=op.f("fk_measurements_flight_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_measurements")),
    )
    op.create_index(op.f("ix_measurements_flight_id"), "measurements", ["flight_id"], unique=False)
    op.create_index(op.f("ix_measurements_name"), "measurements", ["name"], unique=False)
    op.execute("INSERT INTO revision (id, number) VALUES (1, 0)")

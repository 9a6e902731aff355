"""Indexes for large fleets."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    sums = ["status", "severity", "precursors_assessed", "airborne_s", "episode_count"]
    sums += ["concern", "flown_at", "aircraft", "source"]
    op.create_index("ix_flights_sums", "flights", ["simulated", "type_id", "plan", *sums])
    op.create_index(
        "ix_flights_deliveries",
        "flights",
        ["simulated", "aircraft", "type_id", "flown_at", "imported_at"],
    )
    op.create_index(
        "ix_import_entries_import_id_outcome", "import_entries", ["import_id", "outcome"]
    )

"""Annotations with their authors, history and actions, and the order of the review queue."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# A verdict stood on a finding of its own kind and rule that it overlapped.
_ATTACHED = """
    a.flight_id = findings.flight_id AND a.kind = findings.kind AND a.verdict = findings.verdict
    AND COALESCE(a.rule, '') = COALESCE(findings.rule, '')
    AND a.start_s < findings.end_s + 0.01 AND findings.start_s < a.end_s + 0.01
"""
_NEIGHBOUR_S = 10


def upgrade() -> None:
    _widen_annotations()
    _create_tables()
    _widen_findings()
    _carry_verdicts_over()
    _count_confirmed_once()


def _widen_annotations() -> None:
    filled: dict[str, tuple[Any, Any]] = {
        "note": (sa.String(), "''"),
        "withdrawn": (sa.Boolean(), "false"),
        "occurrence": (sa.Boolean(), "false"),
        "version": (sa.Integer(), "1"),
        "author": (sa.String(), "'Owner'"),
        "changed_by": (sa.String(), "'Owner'"),
        "changed_at": (sa.DateTime(), "created_at"),
    }
    for name in ("variable", "finding_severity", "finding_summary", "category", "severity"):
        op.add_column("annotations", sa.Column(name, sa.String()))
    op.add_column("annotations", sa.Column("likelihood", sa.Integer()))
    for name, (kind, value) in filled.items():
        op.add_column("annotations", sa.Column(name, kind))
        op.execute(f"UPDATE annotations SET {name} = {value}")
    with op.batch_alter_table("annotations", table_kwargs={"sqlite_autoincrement": True}) as table:
        for name in ("kind", "verdict"):
            table.alter_column(name, nullable=True)
        for name in filled:
            table.alter_column(name, nullable=False)
    _index("annotations", "occurrence", "flight_id")


def _create_tables() -> None:
    _create(
        "annotation_changes",
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("what", sa.String(), nullable=False),
        sa.Column("before", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("after", sa.JSON(none_as_null=True), nullable=False),
        sqlite_autoincrement=True,
    )
    _create(
        "actions",
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("due", sa.Date(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sqlite_autoincrement=True,
    )
    _index("actions", "done", "due")
    _create(
        "judgements",
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("model_id", sa.Integer()),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("rule", sa.String()),
        sa.Column("verdict", sa.String()),
        _belongs_to("judgements", "model_id", "models.id"),
    )
    _index("judgements", "simulated", "model_id", "kind", "rule", "verdict")


def _widen_findings() -> None:
    op.add_column("findings", sa.Column("priority", sa.Integer()))
    op.add_column("findings", sa.Column("annotation_id", sa.Integer()))
    op.execute("""
        UPDATE findings SET priority = (
            SELECT MAX(
                CASE f.severity WHEN 'high' THEN 300 WHEN 'medium' THEN 200 ELSE 100 END
                + CASE WHEN f.intentional THEN 0 ELSE 50 END
                + CASE f.kind WHEN 'stall' THEN 15 WHEN 'upset' THEN 15 WHEN 'precursor' THEN 5
                  ELSE 0 END
            ) FROM findings f
            WHERE f.flight_id = findings.flight_id AND f.method = 'default'
                AND f.episode = findings.episode
        ) WHERE method = 'default'
    """)
    queued = sa.text("priority IS NOT NULL")
    for first in ((), ("kind",), ("rule",)):
        op.create_index(
            "_".join(("ix_findings_queue", *first)),
            "findings",
            [*first, "verdict", "priority", "flight_id", "episode"],
            sqlite_where=queued,
            postgresql_where=queued,
        )
    op.drop_index("ix_findings_flight_id_method")
    op.create_index(
        "ix_findings_of_flight", "findings", ["flight_id", "method", "kind", "severity", "verdict"]
    )
    op.create_index("ix_findings_alike", "findings", ["kind", "first_variable", "phase", "id"])
    reviewed = sa.text("verdict IS NOT NULL")
    op.create_index(
        "ix_findings_alike_reviewed",
        "findings",
        ["kind", "first_variable", "id"],
        sqlite_where=reviewed,
        postgresql_where=reviewed,
    )
    op.add_column("flights", sa.Column("awaiting_count", sa.Integer()))
    op.execute("""
        UPDATE flights SET awaiting_count = (
            SELECT
                COUNT(DISTINCT CASE WHEN COALESCE(verdict, '') != 'false_alarm' THEN episode END)
                - COUNT(DISTINCT CASE WHEN verdict = 'confirmed' THEN episode END)
            FROM findings WHERE flight_id = flights.id AND method = 'default'
        ) WHERE episode_count IS NOT NULL
    """)


def _carry_verdicts_over() -> None:
    op.execute(f"""
        UPDATE findings SET annotation_id = (SELECT MAX(a.id) FROM annotations a WHERE {_ATTACHED})
        WHERE verdict IS NOT NULL
    """)
    for column in ("severity", "summary"):
        op.execute(f"""
            UPDATE annotations SET finding_{column} = (
                SELECT f.{column} FROM findings f
                WHERE f.flight_id = annotations.flight_id AND f.annotation_id = annotations.id
                ORDER BY f.method, f.id LIMIT 1
            )
        """)
    for verdict in ("confirmed", "false_alarm"):
        op.execute(f"""
            INSERT INTO annotation_changes (annotation_id, author, made_at, what, before, after)
            SELECT id, author, created_at, 'edit', '{{"verdict": null}}',
                '{{"verdict": "{verdict}"}}'
            FROM annotations WHERE verdict = '{verdict}'
        """)
    op.execute("""
        INSERT INTO judgements (annotation_id, simulated, model_id, kind, rule, verdict)
        SELECT DISTINCT f.annotation_id, flights.simulated,
            CASE WHEN f.kind = 'precursor' THEN analyses.model_id END, f.kind, f.rule, f.verdict
        FROM findings f
        JOIN flights ON flights.id = f.flight_id
        JOIN analyses ON analyses.flight_id = f.flight_id AND analyses.method = f.method
        WHERE f.annotation_id IS NOT NULL
    """)


def _count_confirmed_once() -> None:
    """Of the confirmed annotations that one episode joins, the gravest counts."""
    connection = op.get_bind()
    spans = sa.text("""
        SELECT a.id, a.flight_id, a.finding_severity,
            COALESCE(MIN(e.start_s), a.start_s) AS first_s, COALESCE(MAX(e.end_s), a.end_s)
        FROM annotations a
        LEFT JOIN findings f
            ON f.flight_id = a.flight_id AND f.method = 'default' AND f.annotation_id = a.id
        LEFT JOIN findings e
            ON e.flight_id = f.flight_id AND e.method = 'default' AND e.episode = f.episode
        WHERE a.verdict = 'confirmed'
        GROUP BY a.id ORDER BY a.flight_id, first_s
    """)
    groups: list[list[tuple[int, int]]] = []
    flight, until_s = None, 0.0
    for annotation_id, flight_id, severity, start_s, end_s in connection.execute(spans).all():
        if flight_id != flight or start_s > until_s + _NEIGHBOUR_S:
            groups.append([])
            flight, until_s = flight_id, end_s
        until_s = max(until_s, end_s)
        groups[-1].append(([None, "low", "medium", "high"].index(severity), -annotation_id))
    if counted := [{"id": -max(group)[1]} for group in groups]:
        connection.execute(
            sa.text("UPDATE annotations SET occurrence = true WHERE id = :id"), counted
        )


def _create(table: str, *parts: Any, **options: Any) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("annotation_id", sa.Integer(), nullable=False),
        *parts,
        _belongs_to(table, "annotation_id", "annotations.id"),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        **options,
    )
    _index(table, "annotation_id")


def _belongs_to(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [owner], name=name, ondelete="CASCADE")


def _index(table: str, *columns: str) -> None:
    op.create_index(op.f("_".join(("ix", table, *columns))), table, list(columns))

"""Copies a whole catalog into an empty one, of either database."""

from sqlalchemy import Integer, func, insert, select
from sqlalchemy.orm import Session

from forewarn.db.catalog import Catalog
from forewarn.db.tables.base import Table
from forewarn.engine.errors import ForewarnError

_ROWS_AT_ONCE = 2000


def copy_catalog(source: Session, target: Catalog) -> None:
    if target.changes():
        raise ForewarnError(f"The catalog {target.name} is in use. Give an empty database.")
    with target.writing() as session:
        for table in reversed(Table.metadata.sorted_tables):
            session.execute(table.delete())  # what the migrations put in
        for table in Table.metadata.sorted_tables:
            query = select(table).order_by(*table.primary_key)
            rows = source.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE})
            for some in rows.mappings().partitions():
                session.execute(insert(table), [dict(row) for row in some])
            column = table.autoincrement_column
            if column is not None and isinstance(column.type, Integer):
                last = session.scalar(select(func.max(column))) or 0
                _continue_after(session, table.name, max(last, _last_id(source, table.name)))


def _last_id(session: Session, table: str) -> int:
    """Of a row that may have been deleted since."""
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table, "id")
        return session.scalar(select(func.pg_sequence_last_value(sequence))) or 0
    query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
    return connection.exec_driver_sql(query, (table,)).scalar() or 0


def _continue_after(session: Session, table: str, last_id: int) -> None:
    connection = session.connection()
    if not last_id:
        return
    if connection.dialect.name == "postgresql":
        session.execute(select(func.setval(func.pg_get_serial_sequence(table, "id"), last_id)))
    else:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last_id))

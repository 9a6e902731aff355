"""Copies a catalog's rows into another of the same revision, of either database."""

from typing import Any

from sqlalchemy import JSON, Connection, MetaData, Table, event, func, insert, select
from sqlalchemy.exc import DataError, IntegrityError, OperationalError

from forewarn.engine.errors import ForewarnError

WAIT_MS = 5000  # for a command that is about to end
_ROWS_AT_ONCE = 2000


def copy_rows(source: Connection, target: Connection) -> None:
    """In place of the target's own, and within the transactions that the two have open."""
    tables = _tables(target)
    for table in reversed(tables):
        target.execute(table.delete())  # what the migrations put in
    for table in tables:
        query = select(table).order_by(*table.primary_key)
        rows = source.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE})
        try:
            for some in rows.mappings().partitions():
                target.execute(insert(table), [dict(row) for row in some])
        except (DataError, IntegrityError) as error:
            cause = str(error.orig).partition("\n")[0]
            raise ForewarnError(f"The table {table.name} cannot be copied: {cause}.") from error
        if (column := table.autoincrement_column) is not None:
            highest = target.scalar(select(func.max(column))) or 0
            if last := max(highest, _last_id(source, table.name, column.name)):
                _continue_after(target, table.name, column.name, last)


def shut_others_out(connection: Connection, name: str) -> None:
    """Until this connection to SQLite closes. Refused while any other has the catalog open."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_MS}")
    connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
    try:
        connection.exec_driver_sql("BEGIN EXCLUSIVE")
    except OperationalError as error:
        if "locked" not in str(error.orig):
            raise
        raise ForewarnError(
            f"The catalog {name} is open in another process, and this needs it alone. Stop the "
            "server and any other Forewarn that uses it, and try again."
        ) from error
    connection.commit()


def _tables(connection: Connection) -> list[Table]:
    """As the database has them, so that an older revision is copied whole too. Parents first."""
    metadata = MetaData()

    @event.listens_for(metadata, "column_reflect")
    def in_any_dialect(_inspector: Any, _table: Table, column: dict[str, Any]) -> None:
        kind = column["type"].as_generic()
        column["type"] = JSON(none_as_null=True) if isinstance(kind, JSON) else kind

    metadata.reflect(connection, only=lambda name, _: name != "alembic_version")
    return metadata.sorted_tables


def _last_id(connection: Connection, table: str, column: str) -> int:
    """Of a row that may have been deleted since."""
    if connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table, column)
        return connection.scalar(select(func.pg_sequence_last_value(sequence))) or 0
    query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
    return connection.exec_driver_sql(query, (table,)).scalar() or 0


def _continue_after(connection: Connection, table: str, column: str, last_id: int) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table, column), last_id)))
    else:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last_id))
